"""Draft the plan's model section: a file, or the holdout's own scores, points or grades."""

from pathlib import Path

from governance.commands.init.draft import Draft
from governance.commands.init.grades import write_grades
from governance.commands.init.yaml_text import leaf, relative
from governance.errors import InputError
from governance.models import Model, load_model, locate_model
from governance.models.source import find_source
from governance.plan import ModelSpec
from governance.tables import roles
from governance.tables.summary import Summary


def write_scores(draft: Draft, name: str, folder: Path | None) -> None:
    """Draft a model section from the holdout's own scores, points or grades.

    `folder` holds the holdout, and perhaps its master scale.
    """
    draft.put("model.name", name, "the name in the report")
    points = roles.points(draft.columns)
    if write_grades(draft, folder):
        if len(points) == 1:
            _points(draft, points[0])
        else:
            draft.offer("model.threshold", 0.1, "the PD from which a grade is declined")
        return
    likely = roles.scores(draft.columns)
    if len(likely) == 1 and likely[0] in points:
        _points(draft, likely[0])
        return
    draft.choose("model.score", "score", likely, "the model's scores")
    if not draft.needs:
        draft.offer("model.path", "model.json", "or, in place of score, a model to score the rows")
        draft.offer("model.scale", {"higher_is": "safer"}, "or riskier, if the score is not a probability")
    draft.has.add("probability")
    _threshold(draft)


def _points(draft: Draft, column: Summary) -> None:
    """Draft the score and scale for a column of points.

    The direction is never taken from the outcomes, or a model that ranks the wrong way would pass.
    """
    span = f"{column.low:g} to {column.high:g}"
    draft.assign("model.score", column.name, "rank", f"its name suggests a score, and it runs from {span}")
    safer = roles.higher_is_safer(column, roles.labels(draft.columns))
    why = "points usually run so" if safer else "risk scores usually run so"
    draft.guess("model.scale", {"higher_is": "safer" if safer else "riskier"}, why)
    if safer and "probability" not in draft.has:
        odds = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
        draft.offer("model.scale", odds, "in place of the line above, to test calibration too")
    side = "below" if safer else "at or above"
    draft.offer(
        "model.threshold", round((column.low + column.high) / 2), f"your cut-off: rows {side} it are stopped"
    )


def write_model(draft: Draft, path: str) -> Model | None:
    here = Path.cwd()
    file = locate_model(path, here)
    written = relative(file, draft.out)
    if source := find_source(path, here):
        written = f"{written}:{source.attribute}" if source.root else path
    draft.put("model.name", file.resolve().stem or "model", "the name in the report")
    draft.put("model.path", written)
    draft.has |= {"timing", "probability"}
    labels = roles.labels(draft.columns)
    try:
        event = roles.event(labels[0]) if len(labels) == 1 else None
        model = load_model(ModelSpec(path=path), here, event, header=draft.table.columns)
    except InputError as error:
        if leaf(error.problems[0].key or "") not in (
            "features",
            "output",
            "scale",
            "event_class",
            "categories",
            "positive",
        ):
            raise
        draft.ask(str(error))
        _threshold(draft)
        return None
    draft.needs |= {str(index): need for index, need in enumerate(model.features)}
    if model.variables:
        _points_table(draft)
    elif model.threshold is None and model.own_threshold is None:
        _threshold(draft)
    else:
        draft.has.add("threshold")
    return model


def _points_table(draft: Draft) -> None:
    draft.has.discard("probability")
    draft.awaits_threshold = True
    odds = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
    draft.offer("model.scale", odds, "what the points mean, to test calibration. Without it, higher is safer")
    draft.offer("model.threshold", "CUT_OFF", "the points below which a row is stopped, once that is decided")
    logged = next(iter(roles.points(draft.columns)), None)
    draft.offer("model.logged_score", logged.name if logged else "COLUMN", "the points that production gave")


def _threshold(draft: Draft) -> None:
    """Leave the threshold for the user to fill in, because a holdout does not show it."""
    draft.awaits_threshold = True
    draft.offer("model.threshold", "CUT_OFF", "the score from which a row is stopped, once that is decided")
    draft.offer("model.negative_sampling_rate", 0.1, "if training kept only this share of the non-events")
