"""What a history keeps of each record. A record may take tens of megabytes, and there may be hundreds."""

import sys
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from typing import Self

from governance.record import Division, Measurement, MetricInfo, ModelFacts, Record, Segment
from governance.record.declared import Words
from governance.record.signoff import Judgements
from governance.report import verdict
from governance.report.wording import Wording, in_utc
from governance.report.words import reworded_entry

HEADLINES = (
    *("events", "recall", "precision", "alert_rate", "pr_auc", "roc_auc", "observed_expected", "ece"),
    *("net_utility", "score_psi", "estimated_roc_auc", "latency_p99_ms"),
)
MOST_CAVEATS = 4
SeriesKey = tuple[str, frozenset[tuple[str, object]], Segment | None]
"""A measurement's metric, parameters and segment."""


def key_of(measurement: Measurement) -> SeriesKey:
    return measurement.metric, frozenset(measurement.parameters.items()), measurement.segment


@dataclass(frozen=True)
class RunSummary:
    name: str
    record: Record
    """Without its exhibits, with only each finding's worst check, and with few of its measurements."""
    say: Wording
    judged: dict[frozenset[Hashable], str]
    """The name of each model that the run measured, by the marks of which any one shows it again."""
    left_out: bool
    """Whether any measurement was dropped."""
    sha256: str = ""
    """The record's."""
    judgements: Judgements = field(default_factory=Judgements)

    @classmethod
    def of(cls, name: str, record: Record, wanted: Collection[SeriesKey] = ()) -> Self:
        """Keep the whole holdout's values at default parameters, and those that are `wanted`."""
        metrics = {metric for metric, _, _ in wanted}
        kept = [
            measurement
            for measurement in record.measurements
            if not (measurement.segment or measurement.parameters)
            or (measurement.metric in metrics and key_of(measurement) in wanted)
        ]
        brief = _brief(record, kept)
        kinds = [
            Division(column=division.column, kind=division.kind, values=[]) for division in record.divisions
        ]
        say = Wording(brief.model_copy(update={"divisions": kinds}))
        return cls(name, brief, say, _judged(record), len(kept) < len(record.measurements))

    @property
    def period_start(self) -> date | None:
        first = self.record.holdout.first_time
        return first and first.date()

    @property
    def last_row(self) -> date | None:
        """The day of the latest row. Immature rows count, as metrics that need no label use them."""
        holdout = self.record.holdout
        last = holdout.latest_time if holdout.immature_rows else holdout.last_time
        return last and last.date()

    @property
    def period_end(self) -> date:
        """The last day of the data, or the day of the run if the rows have no time."""
        return self.last_row or in_utc(self.record.created).date()

    @property
    def order(self) -> tuple[date, datetime, str]:
        return self.period_end, in_utc(self.record.created), self.name

    def lacks(self, wanted: Iterable[SeriesKey]) -> bool:
        """Whether the whole record may hold one of these measurements, which this does not."""
        held = limited([self]) | set(map(key_of, self.record.measurements))
        return self.left_out and any(key not in held and (key[1] or key[2]) for key in wanted)


def by_model(runs: Iterable[RunSummary]) -> dict[str, list[RunSummary]]:
    """Return each model's runs, the earliest data first. Inventory ids tell apart models of one name."""
    ordered = sorted(runs, key=lambda run: (run.record.model.name, run.order))
    ids: dict[str, set[str | None]] = {}
    for run in ordered:
        ids.setdefault(run.record.model.name, set()).add(run.record.inventory.id)
    models: dict[str, list[RunSummary]] = {}
    for run in ordered:
        name, own_id = run.record.model.name, run.record.inventory.id
        is_shared = len(ids[name] - {None}) > 1
        models.setdefault(f"{name} ({own_id or 'no id'})" if is_shared else name, []).append(run)
    return models


def limited(runs: Iterable[RunSummary]) -> set[SeriesKey]:
    """Return what these runs' policies limit, but for the limits on each value of a column."""
    findings = (finding for run in runs for finding in run.record.findings if not finding.each)
    return {key_of(measurement) for measurement in map(verdict.measured, findings) if measurement}


def _brief(record: Record, measurements: list[Measurement]) -> Record:
    """Return a record with only the fields that a history needs, so a new section costs it nothing."""
    look = record.look
    whole = ("format", "decision", "created", "policy", "waivers", "inputs", "weighted", "costs", "inventory")
    return Record.model_construct(
        **{name: getattr(record, name) for name in whole},
        model=record.model.model_copy(update={"features": [], "training": None}),
        findings=[finding.model_copy(update={"checks": finding.checks[:1]}) for finding in record.findings],
        measurements=measurements,
        caveats=verdict.main_caveats(record.caveats, MOST_CAVEATS),
        holdout=record.holdout.model_copy(update={"columns": [], "breaches": []}),
        glossary={
            name: _shared(info.model_dump_json(), look.words) for name, info in record.glossary.items()
        },
        look=look.model_copy(update={"templates": {}, "logo": look.logo and sys.intern(look.logo)}),
    )


@cache
def _shared(stored: str, words: Words) -> MetricInfo:
    return reworded_entry(MetricInfo.model_validate_json(stored), words)


def _judged(record: Record) -> dict[frozenset[Hashable], str]:
    """Identify each model that a run measured: by its file's hash, or its scores' table or ROC-AUC."""
    hashes = {source.role: source.sha256 for source in record.inputs}

    def marks(facts: ModelFacts, sha256: str | None, measurements: list[Measurement]) -> frozenset[Hashable]:
        column = facts.score_column or facts.grade_column
        if sha256 and not column:
            return frozenset([sha256])
        whole = (
            measurement for measurement in measurements if not (measurement.segment or measurement.parameters)
        )
        ranking = next((measurement.value for measurement in whole if measurement.metric == "roc_auc"), None)
        ranked = column or (facts.name, facts.version), ranking and round(ranking, 12)
        return frozenset(
            [ranked, (column, hashes["holdout"])] if column and hashes.get("holdout") else [ranked]
        )

    models = [(record.model, hashes.get("model"), record.measurements)]
    if rival := record.challenger:
        models.append((rival.model, hashes.get("challenger") or hashes.get("baseline"), rival.measurements))
    return {marks(*judged): " ".join(filter(None, [judged[0].name, judged[0].version])) for judged in models}
