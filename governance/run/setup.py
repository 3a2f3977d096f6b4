"""Read a plan, with any arguments that replace parts of it, and open what it names."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from governance import yamlfile
from governance.checks.catalogue import check_settings
from governance.errors import InputError
from governance.metrics.registry import Registry
from governance.models import locate_model
from governance.plan import ModelSpec, Plan
from governance.plan.source import TableSource
from governance.policy import Policy, WaiverFile, load_policy, locate_policy
from governance.policy.policy import check_policy
from governance.record import Input, Role, Waiver
from governance.run.arguments import Where, is_path, parse_as_of
from governance.run.inputs import Inputs
from governance.run.own_metrics import load_registry
from governance.run.sources import Sources
from governance.tables import Table
from governance.tables.stores.locating import is_plain
from governance.yamlfile import KeyPath, YamlFile

if TYPE_CHECKING:
    from governance.engine.dask_executor import ClusterExecutor

PlanArgument = Where | Mapping[str, Any] | None


class Setup:
    """A plan, with the tables, models and policy that it names.

    A plan's own paths are relative to its file; those in arguments, to the working folder.
    """

    def __init__(
        self, plan: PlanArgument, *, snapshots: Where | None = None, replaying: Sequence[Input] = ()
    ) -> None:
        """A run keeps its snapshots in `snapshots`. A replay of the inputs `replaying` reads them there."""
        self.inputs = Inputs()
        self._sources = Sources(self.inputs, None if snapshots is None else Path(snapshots), replaying)
        if is_path(plan):
            self.base = Path(plan).parent
            tree, self._source = yamlfile.read(Path(plan))
        else:
            if not isinstance(plan, Mapping | None):
                raise InputError(
                    f"plan: is a {type(plan).__name__}. Give a plan's file, or its keys as a mapping."
                )
            self.base = Path()
            tree = dict(plan or {})
            self._source = YamlFile("the plan", json.dumps(tree, indent=2, default=str).encode() + b"\n")
        self.plan = yamlfile.check(tree, self._source, Plan)
        self.inputs.add_text("plan", Path(self._source.name).name, self._source.data)
        self._replaying = replaying
        if (holdout := self.plan.holdout).labels and holdout.label is None:
            named = holdout.model_copy(update={"label": holdout.labels.label or "label"})
            self.plan = self.plan.model_copy(update={"holdout": named})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Remove the working copies of the tables, and leave any cluster."""
        self._sources.close()

    def connect(self, scheduler: str) -> None:
        """Run on a Dask cluster. Call it before any table is opened."""
        self._sources.connect(scheduler)

    @property
    def cluster(self) -> "ClusterExecutor | None":
        return self._sources.cluster

    @cached_property
    def registry(self) -> Registry:
        """The run's metrics. A firm's own are imported only when this is first used."""
        return load_registry(self.plan, self.base, self.inputs, self._replaying, self.refusal)

    @property
    def plan_name(self) -> str:
        return self._source.name

    @property
    def is_replay(self) -> bool:
        return bool(self._replaying)

    def refusal(self, place: KeyPath, why: str) -> InputError:
        return InputError(f"{self._source.locate(place)}: {why}")

    def files(self) -> dict[Role, Path]:
        """Find the models and the plain local tables that the plan names, without opening them."""
        plan = self.plan
        tables: dict[Role, TableSource | None] = {
            "holdout": plan.holdout,
            "labels": plan.holdout.labels,
            "reference": plan.reference,
        }
        models: dict[Role, ModelSpec | None] = {
            "model": plan.model,
            "challenger": plan.challenger,
            "baseline": plan.baseline,
        }
        return {
            role: self.base / spec.path
            for role, spec in tables.items()
            if spec and spec.path and is_plain(spec, self.base)
        } | {role: locate_model(spec.path, self.base) for role, spec in models.items() if spec and spec.path}

    def policy(self, given: Where | Mapping[str, Any] | None) -> Policy:
        if isinstance(given, Mapping):
            name, title, data = "a mapping", "policy", policy_bytes(given)
            document = check_policy(json.loads(data), YamlFile("the policy", data), self.registry)
        else:
            name, path = self._policy_file(given)
            title, document = path.stem, load_policy(path, self.registry)
        check_settings(document.content, document.file)
        self.inputs.add_text("policy", name, document.file.data)
        return document.content.model_copy(update={"name": document.content.name or title}).for_plan(
            self.plan
        )

    def _policy_file(self, given: object) -> tuple[str, Path]:
        if given is not None and not is_path(given):
            raise InputError(
                f"policy: is a {type(given).__name__}. "
                "Give a file, a ready policy's name, or its keys as a mapping."
            )
        name, base = (self.plan.policy, self.base) if given is None else (os.fspath(given), Path())
        if name is None:
            raise self.refusal(
                ("policy",), "is missing. Name a file or a ready policy, here or with --policy."
            )
        return name, locate_policy(name, base)

    def waivers(self) -> tuple[Waiver, ...]:
        if self.plan.waivers is None:
            return ()
        document = yamlfile.load(self.base / self.plan.waivers, WaiverFile)
        self.inputs.add_text("waivers", self.plan.waivers, document.file.data)
        return document.content.waivers

    def table(
        self, role: Literal["holdout", "reference"], given: object = None, *, labelled: bool = True
    ) -> Table:
        """Open a table. If it is to be `labelled`, the holdout is joined to the plan's table of labels."""
        source, holdout = getattr(self.plan, role), self.plan.holdout
        labels = holdout.labels if labelled and role == "holdout" else None
        if given is None and not (source.path or source.database):
            flag = " or with --holdout" if role == "holdout" else ""
            raise self.refusal((role, "path"), f"is missing. Name the {role}'s file here{flag}.")
        if labels and not (labels.path or labels.database):
            raise self.refusal(("holdout", "labels", "path"), "is missing. Name the table of labels.")
        if labels and not holdout.id:
            raise self.refusal(
                ("holdout", "id"), "is missing. Name the column that the labels are joined on."
            )
        table = self._sources.open(role, source, holdout, self.base, given)
        table = self._sources.join(table, holdout, self.base) if labels else table
        if labelled and role == "holdout" and holdout.has_window:
            from governance.tables.dating.as_of import as_of_table

            return as_of_table(table, holdout)
        return table

    def sample(self, name: str) -> Table:
        """Open one of the plan's further samples."""
        source = self.plan.samples[name]
        if not (source.path or source.database):
            raise self.refusal(("samples", name, "path"), "is missing. Name the sample's file.")
        return self._sources.open_sample(name, source, self.plan.holdout, self.base)

    def set_as_of(self, day: date | str) -> None:
        """Replace the plan's holdout.as_of."""
        holdout = self.plan.holdout
        if not holdout.time:
            raise self.refusal(
                ("holdout", "time"), "is missing. A run as of a day needs the column that dates each row."
            )
        holdout = holdout.model_copy(update={"as_of": parse_as_of(day)})
        self.plan = self.plan.model_copy(update={"holdout": holdout})


def policy_bytes(policy: Mapping[str, Any]) -> bytes:
    """Serialise the policy as JSON, which is also YAML. These bytes are checked, hashed and sealed."""

    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # numpy's numbers and arrays
            return value.tolist()
        if isinstance(value, date | Decimal | os.PathLike):
            return str(value)
        raise TypeError(f"it holds a {type(value).__name__}")

    try:
        return json.dumps(dict(policy), indent=2, default=plain, ensure_ascii=False).encode() + b"\n"
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the policy: cannot be written as YAML ({error}). Use only text, numbers, lists and mappings."
        ) from error
