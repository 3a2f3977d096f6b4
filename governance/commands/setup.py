"""Read a plan, with any arguments that replace parts of it, and open what it names."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from governance import yamlfile
from governance.analyses import registry
from governance.commands.arguments import Where, is_path
from governance.commands.inputs import Inputs
from governance.errors import InputError
from governance.models import locate_model
from governance.plan import FileOptions, ModelSpec, Plan
from governance.policy import Policy, WaiverFile, load_policy, locate_policy
from governance.record import Role, Waiver
from governance.tables import Table, open_table
from governance.yamlfile import Place, Source

PlanArgument = Where | Mapping[str, Any] | None


class Setup:
    """A plan's own paths are relative to its file; those in arguments, to the working folder."""

    def __init__(self, plan: PlanArgument) -> None:
        self.inputs = Inputs()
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
            self._source = Source("the plan", json.dumps(tree, indent=2, default=str).encode() + b"\n")
        self.plan = yamlfile.check(tree, self._source, Plan)
        self.inputs.add_text("plan", Path(self._source.name).name, self._source.data)
        self.registry = registry()

    def refusal(self, place: Place, why: str) -> InputError:
        return InputError(f"{self._source.locate(place)}: {why}")

    def files(self) -> dict[Role, Path]:
        """Find the data and the models that the plan names, without opening them."""
        plan = self.plan
        tables: dict[Role, FileOptions | None] = {"holdout": plan.holdout, "reference": plan.reference}
        models: dict[Role, ModelSpec | None] = {"model": plan.model, "challenger": plan.challenger}
        return {role: self.base / spec.path for role, spec in tables.items() if spec and spec.path} | {
            role: locate_model(spec.path, self.base) for role, spec in models.items() if spec and spec.path
        }

    def policy(self, given: Where | None) -> Policy:
        if given is not None and not is_path(given):
            raise InputError(
                "policy: must be a file or a ready policy's name, so that it can be hashed and kept."
            )
        name, base = (self.plan.policy, self.base) if given is None else (os.fspath(given), Path())
        if name is None:
            raise self.refusal(
                ("policy",), "is missing. Name a file or a ready policy, here or with --policy."
            )
        path = locate_policy(name, base)
        document = load_policy(path, self.registry)
        self.inputs.add_text("policy", name, document.source.data)
        return document.content.model_copy(update={"name": document.content.name or path.stem})

    def waivers(self) -> tuple[Waiver, ...]:
        if self.plan.waivers is None:
            return ()
        document = yamlfile.load(self.base / self.plan.waivers, WaiverFile)
        self.inputs.add_text("waivers", self.plan.waivers, document.source.data)
        return document.content.waivers

    def table(self, role: Literal["holdout", "reference"], given: object = None) -> Table:
        options = getattr(self.plan, role)
        if given is not None and not is_path(given):
            return open_table(self.inputs.add_frame(role, given), options, section=role)
        name, base = (options.path, self.base) if given is None else (os.fspath(given), Path())
        if name is None:
            flag = " or with --holdout" if role == "holdout" else ""
            raise self.refusal((role, "path"), f"is missing. Name the {role}'s file here{flag}.")
        self.inputs.add_file(role, name, base / name)
        return open_table(base / name, options, section=role)
