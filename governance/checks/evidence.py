"""The amount of evidence: what so few events cannot show. The intervals already allow for it."""

from collections.abc import Iterator

import numpy as np

from governance.checks.registry import Sign, check
from governance.checks.wording import Phrase
from governance.metrics.subject import Subject
from governance.record import Record

FEW_EVENTS = 200
LARGEST = 5


@check("note", "The holdout has no {missing}, so nothing shows that the model tells the classes apart.", "")
def one_class(subject: Subject) -> Iterator[Sign]:
    """The labelled rows are all events, or all non-events. A requirement that needs both is inconclusive."""
    tally = subject.tally
    if not subject.get("labels") and not (tally.event_rows and tally.other_rows):
        yield Sign(missing=Phrase("non-events" if tally.event_rows else "events"))


@check("note", "With {events:#event}{clusters}, {doubt}", "")
def few_events(record: Record, subject: Subject) -> Iterator[Sign]:
    """There are under 200 events, or under 200 clusters with one."""
    tally, recall = subject.tally_so_far, record.measurement("recall")
    draws = tally.event_clusters
    if not (tally.event_rows and tally.other_rows) or draws >= FEW_EVENTS:
        return
    if recall and recall.bounds:  # its width is owed to the declined rows
        recall = None
    shown = recall or record.measurement("roc_auc")
    if shown and shown.low is not None:
        span = "recall could be anywhere from {low:share} to {high:share}."
        if not recall:
            span = "ROC-AUC could be anywhere from {low:number} to {high:number}."
        rest = (
            " So few cannot show a difference of a few points between two models, or between two kinds of "
            "event."
        )
        doubt = Phrase(span + rest, low=shown.low, high=shown.high)
    elif draws < 2:
        doubt = Phrase(
            "{name} has no interval, so nothing shows how far off it may be.",
            name="recall" if recall else "ROC-AUC",
        )
    else:
        return
    clusters = Phrase(" in {draws:#cluster}" if record.clusters else "", draws=draws)
    yield Sign(events=tally.event_rows, clusters=clusters, doubt=doubt)


@check(
    "note",
    "The {largest} largest events hold {share:share} of the amount, so the money figures turn on whether "
    "those "
    "few are caught.",
    "",
)
def large_amounts(subject: Subject) -> Iterator[Sign]:
    """The five largest events hold over a third of the events' amount."""
    tally = subject.tally
    if tally.events.amounts is None or tally.event_rows < 4 * LARGEST:
        return
    values = tally.events.amounts * tally.event_weights
    whole, top = float(values.sum()), float(np.partition(values, -LARGEST)[-LARGEST:].sum())
    if top > whole / 3:
        yield Sign(largest=LARGEST, share=top / whole)
