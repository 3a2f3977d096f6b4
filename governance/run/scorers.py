"""Open the models that a plan names."""

import os
from pathlib import Path
from typing import Literal

from governance.engine.scorer import Origin, Scorer
from governance.errors import InputError
from governance.models import identify, load_model, with_path, wrap_model
from governance.plan import ModelSpec
from governance.plan.scoring import Scoring
from governance.record import Costs, Input
from governance.record.scoring import Grade, ThresholdBy
from governance.run.arguments import function_name, is_path
from governance.run.master_scale import read_master_scale, read_score_bands
from governance.run.score_units import scale_beside_grades
from governance.run.setup import Setup
from governance.run.spellings import learn_spellings
from governance.tables import Table


def open_scorer(
    setup: Setup,
    role: Literal["model", "challenger", "baseline"],
    table: Table,
    given: object = None,
) -> Scorer:
    spec: ModelSpec = getattr(setup.plan, role)
    base, model, origin, files = setup.base, None, None, []
    if given is not None:
        path = os.fspath(given) if is_path(given) else None
        # The version, and so any waiver, belongs to the model that the plan names, if it names one.
        named = spec.path or spec.score
        version = spec.version if not named or _is_same_model(setup, spec, path) else None
        spec = with_path(spec, base, path).model_copy(update={"score": None, "version": version})
        base = Path()
    positive = setup.plan.holdout.positive
    grades: tuple[Grade, ...] = ()
    if spec.master_scale:
        setup.inputs.add_file("master_scale", spec.master_scale, setup.base / spec.master_scale)
        grades = read_master_scale(setup.base / spec.master_scale, spec, role)
    if spec.grade and spec.scale is None:
        if not (spec.score or spec.path or given is not None) and not all(0 <= cut <= 1 for cut in spec.cuts):
            key = "thresholds" if spec.threshold is None else "threshold"
            raise setup.refusal((role, key), "should be from 0 to 1. With grades it is a PD.")
        if scale := scale_beside_grades(spec, grades, table):
            spec = spec.model_copy(update={"scale": scale})
    if spec.path:
        identity = identify(spec, base)
        setup.inputs.files += identity.watched
        setup.inputs.watched[role], files = identity.watched[0], identity.files
        setup.inputs.add(Input(role=role, path=spec.path, **vars(identity.digest)))
        model = load_model(spec, base, positive, section=role, header=table.columns)
        origin = Origin(base.absolute(), positive, identity.digest.sha256)
    elif given is not None:
        setup.inputs.add_object(role, given)
        model = wrap_model(given, spec, positive, section=role, header=table.columns)
    elif spec.score is None and spec.grade is None:
        raise setup.refusal(
            (role,),
            "needs 'path' (a model) or 'score' (a column of scores). "
            "`governance init HOLDOUT` writes a plan.",
        )
    elif idle := sorted(spec.model_fields_set - _FOR_A_COLUMN):
        raise setup.refusal((role, idle[0]), "has no effect on a column of scores. Remove it.")
    if spec.negative_sampling_rate and (spec.scale or spec.master_scale):
        raise setup.refusal((role, "negative_sampling_rate"), "corrects probabilities only. Remove it.")
    scorer = Scorer(role, spec, {}, model, origin, files, grades)
    if spec.master_scale and spec.grade and scorer.needs and not spec.grade_before_override:
        scorer.score_bands = read_score_bands(setup.base / spec.master_scale, spec, role)
    main = scorer.carried_threshold if spec.threshold is None else spec.threshold
    thresholds: dict[str | None, float | ThresholdBy] = {} if main is None else {None: main}
    scorer.thresholds = thresholds | dict(spec.thresholds.items())
    learn_spellings(scorer, table)
    return scorer


def _is_same_model(setup: Setup, spec: ModelSpec, given: str | None) -> bool:
    if spec.path is None or given is None or function_name(spec.path) != function_name(given):
        return False
    try:
        return (
            identify(spec, setup.base).digest == identify(with_path(spec, setup.base, given), Path()).digest
        )
    except InputError:
        return False


def adopt_training(setup: Setup, scorer: Scorer) -> None:
    """With no holdout.label key, take the label, amount and costs that a bundle was trained with."""
    training, holdout = scorer.model and scorer.model.training, setup.plan.holdout
    if training and holdout.label is None and "label" not in holdout.model_fields_set:
        known = {"label": training.label, "positive": training.positive, "amount": training.amount}
        holdout = holdout.model_copy(
            update={key: getattr(holdout, key) or trained_with for key, trained_with in known.items()}
        )
        costs = setup.plan.costs or (Costs.model_validate(training.costs) if training.costs else None)
        setup.plan = setup.plan.model_copy(update={"holdout": holdout, "costs": costs})


_FOR_A_COLUMN = {
    "name",
    "version",
    "chosen_on",
    "negative_sampling_rate",
    "features",
    "logged_score",
    "tolerance",
    *Scoring.model_fields,
}
