"""The columns of the holdout that have a role."""

import polars as pl

from governance.columns import LABEL_PAIRS, Need
from governance.commands.init.draft import Draft
from governance.commands.init.yaml_text import inline
from governance.models import Model
from governance.tables import Table, roles
from governance.tables.table import quoted

_ROWS_SEARCHED = 5_000_000
"""For a value that repeats."""


def write_roles(draft: Draft, model: Model | None) -> None:
    draft.positive = _label(draft, model)
    _amount(draft, model)
    _cluster(draft)
    _optional_roles(draft)


def _label(draft: Draft, model: Model | None) -> str | None:
    """Write the label and, where it is needed, the label of an event, which is returned."""
    training = model.training if model else None
    if training and draft.table.find(training.label):
        draft.assign("holdout.label", training.label, "label", "the bundle was trained on it")
    elif likely := roles.labels(draft.unassigned()):
        draft.choose("holdout.label", "label", likely, "the outcome")
    else:
        draft.guess("holdout.label", None, "no column looks like an outcome, so this plan only monitors")
        listed = {"path": "outcomes.csv", "absent": 0}
        draft.offer("holdout.labels", listed, "a table of the events, joined on the id")
        draft.offer("holdout.maturity_days", 90, "how long an outcome can take to come")
        draft.has.discard("labels")
    if "holdout.label" not in draft.needs:
        return None
    if training and training.positive and training.positive.lower() not in LABEL_PAIRS:
        draft.guess("holdout.positive", training.positive, "it was the event in training")
        return training.positive
    stored = draft.table.find(draft.needs["holdout.label"].column)
    rarer = next((roles.event(column) for column in draft.columns if column.name == stored), None)
    if rarer:
        draft.guess("holdout.positive", rarer, "the rarer label is usually the event")
    else:
        draft.offer("holdout.positive", "LABEL", "the event, unless labels are 0/1, true/false or yes/no")
    return rarer


def _amount(draft: Draft, model: Model | None) -> None:
    trained = model.training.amount if model and model.training else None
    likely = [trained] if trained else [column.name for column in roles.amounts(draft.columns)]
    exposures = [column.name for column in roles.exposures(draft.columns)]
    if len(exposures) == 1 and draft.fits(Need(exposures[0], "exposure")):
        draft.assign("holdout.exposure", exposures[0], "exposure", "its name suggests an exposure")
        draft.has.add("by_exposure")
    if len(likely) == 1 and draft.fits(Need(likely[0], "amount")):
        draft.has.add("amounts")
        why = "the bundle was trained with it" if trained else "its name suggests the money at stake"
        draft.assign("holdout.amount", likely[0], "amount", why)
    else:
        draft.offer("holdout.amount", next(iter(likely), "COLUMN"), "the money at stake, for net utility")


def _optional_roles(draft: Draft) -> None:
    spare = draft.unassigned()
    ids, dates, weights = roles.ids(spare), roles.dates(spare), roles.weights(spare)
    if len(ids) == 1 and "holdout.id" not in draft.needs and draft.fits(Need(ids[0].name, "id")):
        draft.assign("holdout.id", ids[0].name, "id", "its name suggests an id, and no value repeats")
    if len(dates) == 1:
        draft.assign("holdout.time", dates[0].name, "time", "it is the only column of dates")
    else:
        draft.offer("holdout.time", dates[0].name if dates else "COLUMN", "for results by period")
    if any(column.doubt and column.doubt.key == "holdout.decimal" for column in draft.columns):
        draft.offer("holdout.decimal", ".", 'or ",": some of the numbers could be read with either')
    if any(column.doubt and column.doubt.key == "holdout.date_format" for column in spare):
        draft.offer("holdout.date_format", "day_first", "or month_first: the file's dates could be either")
    draft.sentences += [f"Not used: the column {quoted(c.name)} {c.doubt}" for c in spare if c.doubt][:10]
    if weights:
        draft.offer("holdout.weight", weights[0].name, "if the rows are a weighted sample")
        draft.sentences.append(
            f"If {quoted(weights[0].name)} holds sampling weights, set holdout.weight to it."
        )
    segments = [column.name for column in roles.segments(draft.columns) if column in spare][:5]
    draft.offer("holdout.segments", segments or ["COLUMN"], "for results by group")


def write_costs(draft: Draft, model: Model | None) -> None:
    costs = model.training.costs if model and model.training else None
    if not costs or "holdout.amount" not in draft.needs:
        draft.lines.append(
            "# costs: {currency: USD, false_alert: 50}  # with holdout.amount, for net utility"
        )
        return
    given = {key: value for key, value in costs.items() if value is not None}
    draft.lines.append(f"costs: {inline(given)}  # GUESS: the costs that the bundle was trained with")
    draft.sentences.append("Guessed costs (those that the bundle was trained with).")
    draft.has.add("costs")


def _cluster(draft: Draft) -> None:
    likely = roles.clusters(draft.columns)
    if repeating := next((one.name for one in likely if _repeats(draft.table, one.name)), None):
        why = "its name suggests a card, account or customer, and it repeats, so its rows are not independent"
        draft.guess("holdout.cluster", repeating, why)
        return
    draft.offer(
        "holdout.cluster", likely[0].name if likely else "COLUMN", "if a customer can have several rows"
    )
    if len(likely) == 1 and "concentration" in draft.has and draft.fits(Need(likely[0].name, "id")):
        draft.assign("holdout.id", likely[0].name, "id", "a rating system has one row for each obligor")


def _repeats(table: Table, column: str) -> bool:
    seen = pl.Series(dtype=pl.UInt64)
    for raw in (raw for part in table.parts() for raw in table.batches(part, [column])):
        values = raw.cells[column].drop_nulls()
        seen.append(values.filter(values.cast(pl.String) != "").hash())
        if seen.n_unique() < len(seen):
            return True
        if len(seen) > _ROWS_SEARCHED:
            break
    return False
