"""Guess the roles of the holdout's columns, and write them into the draft plan."""

import polars as pl

from governance.columns import LABEL_PAIRS, Need
from governance.commands.init.arrivals import write_arrivals
from governance.commands.init.declines import write_declines
from governance.commands.init.draft import Draft
from governance.commands.init.monitoring import is_scoring_log, write_monitoring
from governance.commands.init.panel import write_panel
from governance.commands.init.yaml_text import inline
from governance.formatting import figure
from governance.models import Model
from governance.tables import Table, roles
from governance.tables.table import quoted

_ROWS_SEARCHED = 5_000_000
"""For a value that repeats."""


def write_roles(draft: Draft, model: Model | None) -> None:
    draft.positive = _label(draft, model)
    _amount(draft, model)
    write_declines(draft)
    _weight(draft)
    if "cohorts" in draft.has:
        write_panel(draft)
    if "holdout.id" not in draft.needs:
        _cluster(draft)
    _optional_roles(draft)


def _label(draft: Draft, model: Model | None) -> str | None:
    """Write the label and, where it is needed, the label of an event, which is returned."""
    training = model.training if model else None
    if training and draft.table.find(training.label):
        draft.assign("holdout.label", training.label, "label", "the bundle was trained on it")
    elif likely := roles.labels(draft.unassigned()):
        draft.choose("holdout.label", "label", likely, "the outcome")
    elif (possible := roles.possible_labels(draft.unassigned())) and not is_scoring_log(draft, possible):
        draft.leave_open("holdout.label", possible, "the outcome, or to null if there is none yet")
        draft.sentences.append("To watch a model in use, whose outcomes come later, set policy: monitoring.")
    else:
        draft.guess("holdout.label", None, "no column looks like an outcome, so this plan only monitors")
        listed = {"path": "outcomes.csv", "absent": 0, "arrived": "COLUMN"}
        draft.offer(
            "holdout.labels", listed, "a table of the events, joined on the id, with the day that each came"
        )
        draft.offer("holdout.maturity_days", 90, "how long an outcome can take to come")
        draft.has.discard("labels")
    if "holdout.label" not in draft.needs:
        return None
    if training and training.positive and training.positive.lower() not in LABEL_PAIRS:
        draft.guess("holdout.positive", training.positive, "it was the event in training")
        return training.positive
    stored = draft.table.find(draft.needs["holdout.label"].column)
    label = next((column for column in draft.columns if column.name == stored), None)
    rarer = roles.event(label) if label else None
    if rarer:
        draft.guess("holdout.positive", rarer, "it names a bad outcome, or is clearly the rarer label")
    elif label and (common := roles.majority_event(label)):
        share = figure(label.values[common] / label.values.total(), "share")
        draft.ask(
            f"set holdout.positive to the label of an event, such as a fraud or a default. {share} of the "
            f"rows are {quoted(common)}, so that may stand for the good outcome."
        )
        draft.offer("holdout.positive", "LABEL", " or ".join(label.values))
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


def _weight(draft: Draft) -> None:
    """Guess the column of sampling weights.

    Without it, a holdout with downsampled non-events would distort precision and calibration.
    """
    likely = roles.sampling_weights(draft.unassigned())
    if len(likely) == 1 and draft.fits(Need(likely[0].name, "weight")):
        why = "its name suggests sampling weights. If they are not, set it to null"
        draft.assign("holdout.weight", likely[0].name, "weight", why)
    elif likely:
        draft.leave_open("holdout.weight", likely, "the sampling weights, or to null if there are none")
    elif others := roles.weights(draft.unassigned()):
        draft.offer("holdout.weight", others[0].name, "if the rows are a weighted sample")
        draft.sentences.append(
            f"If {quoted(others[0].name)} holds sampling weights, set holdout.weight to it."
        )


def _optional_roles(draft: Draft) -> None:
    spare = draft.unassigned()
    ids, dates = roles.ids(spare), roles.dates(spare)
    if len(ids) == 1 and "holdout.id" not in draft.needs and draft.fits(Need(ids[0].name, "id")):
        draft.assign("holdout.id", ids[0].name, "id", "its name suggests an id, and no value repeats")
    dates = write_arrivals(draft, dates)
    if len(dates) == 1 and "holdout.time" not in draft.needs:
        draft.assign("holdout.time", dates[0].name, "time", "it is the only column of dates")
    elif "holdout.time" not in draft.needs:
        draft.offer("holdout.time", dates[0].name if dates else "COLUMN", "for results by period")
    if any(column.doubt and column.doubt.key == "holdout.decimal" for column in draft.columns):
        draft.offer("holdout.decimal", ".", 'or ",": some of the numbers could be read with either')
    if any(column.doubt and column.doubt.key == "holdout.date_format" for column in spare):
        draft.offer("holdout.date_format", "day_first", "or month_first: the file's dates could be either")
    draft.sentences += [f"Not used: the column {quoted(c.name)} {c.doubt}" for c in spare if c.doubt][:10]
    if "labels" not in draft.has and write_monitoring(draft):
        return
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
    ids = dict.fromkeys(column.name for column in (*likely, *roles.other_ids(draft.unassigned())))
    if repeating := next((name for name in ids if _repeats(draft.table, name)), None):
        why = "its name suggests an id, such as a customer's, and it repeats, so its rows are correlated"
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
