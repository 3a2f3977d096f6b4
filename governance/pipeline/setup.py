"""Read a plan, with any arguments that replace parts of it, and open what it names."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from governance import yamlfile
from governance.digests import digest
from governance.errors import InputError
from governance.holdout import Table, open_table
from governance.models import load_model, locate_model, wrap_model
from governance.pipeline.arguments import Where, function_name, is_path
from governance.pipeline.sources import Sources
from governance.plan import FileOptions, ModelSpec, Plan
from governance.policy import Policy, WaiverFile, load_policy, locate_policy
from governance.record import Costs, Role, Waiver
from governance.scoring.scorer import Origin, Scorer
from governance.yamlfile import Place, Source

PlanArgument = Where | Mapping[str, Any] | None


class Setup:
    """A plan's own paths are relative to its file; those in arguments, to the working folder."""

    def __init__(self, plan: PlanArgument) -> None:
        self.sources = Sources()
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
        self.sources.add_text("plan", Path(self._source.name).name, self._source.data)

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
        document = load_policy(path)
        self.sources.add_text("policy", name, document.source.data)
        return document.content.model_copy(update={"name": document.content.name or path.stem})

    def waivers(self) -> tuple[Waiver, ...]:
        if self.plan.waivers is None:
            return ()
        document = yamlfile.load(self.base / self.plan.waivers, WaiverFile)
        self.sources.add_text("waivers", self.plan.waivers, document.source.data)
        return document.content.waivers

    def table(self, role: Literal["holdout", "reference"], given: object = None) -> Table:
        options = getattr(self.plan, role)
        if given is not None and not is_path(given):
            return open_table(self.sources.add_frame(role, given), options, section=role)
        name, base = (options.path, self.base) if given is None else (os.fspath(given), Path())
        if name is None:
            flag = " or with --holdout" if role == "holdout" else ""
            raise self.refusal((role, "path"), f"is missing. Name the {role}'s file here{flag}.")
        self.sources.add_file(role, name, base / name)
        return open_table(base / name, options, section=role)

    def scorer(
        self, role: Literal["model", "challenger"], table: Table, given: object = None, *, alerts: bool = True
    ) -> Scorer:
        """Load a model. Without `alerts`, it may lack a threshold."""
        spec: ModelSpec = getattr(self.plan, role)
        base, model, origin = self.base, None, None
        if given is not None:
            path = os.fspath(given) if is_path(given) else None
            # The version, and so any waiver, belongs to the model that the plan names, if it names one.
            named = spec.path or spec.score
            version = spec.version if not named or self._is_same_model(spec.path, path) else None
            spec, base = spec.model_copy(update={"path": path, "score": None, "version": version}), Path()
        positive = self.plan.holdout.positive
        if spec.path:
            sha256 = self.sources.add_file(role, spec.path, locate_model(spec.path, base))
            model = load_model(spec, base, positive, section=role, header=table.columns)
            origin = Origin(base.absolute(), positive, sha256)
        elif given is not None:
            self.sources.add_object(role, given)
            model = wrap_model(given, spec, positive, section=role, header=table.columns)
        elif spec.score is None:
            raise self.refusal(
                (role,),
                "needs 'path' (a model) or 'score' (a column of scores). "
                "`governance init HOLDOUT` writes a plan.",
            )
        elif idle := sorted(spec.model_fields_set - _FOR_A_COLUMN):
            raise self.refusal((role, idle[0]), "has no effect on a column of probabilities. Remove it.")
        threshold = spec.threshold if spec.threshold is not None else model.threshold if model else None
        if threshold is None and alerts:
            raise self.refusal(
                (role, "threshold"), "is missing. Give the score from which a row is an alert."
            )
        return Scorer(role, spec, 1 if threshold is None else threshold, model, origin)

    def _is_same_model(self, planned: str | None, given: str | None) -> bool:
        if planned is None or given is None or function_name(planned) != function_name(given):
            return False
        try:
            return digest(locate_model(planned, self.base)) == digest(locate_model(given, Path()))
        except InputError:
            return False

    def adopt_training(self, scorer: Scorer) -> None:
        """With no holdout.label in the plan, take the label, amount and costs that a bundle was
        trained with.
        """
        training, holdout = scorer.model and scorer.model.training, self.plan.holdout
        if training and holdout.label is None:
            known = {"label": training.label, "positive": training.positive, "amount": training.amount}
            holdout = holdout.model_copy(
                update={key: getattr(holdout, key) or own for key, own in known.items()}
            )
            costs = self.plan.costs or (Costs.model_validate(training.costs) if training.costs else None)
            self.plan = self.plan.model_copy(update={"holdout": holdout, "costs": costs})


_FOR_A_COLUMN = {"name", "version", "score", "threshold", "negative_sampling_rate", "features"}
