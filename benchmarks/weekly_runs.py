"""Weekly runs on simulated payments, under the plan and policy that `governance init` writes.

`whole_run` is the product's own. `Weeks.run` takes about a hundredth of its time. It builds only the latest
week and the latest whose labels are due, from the product's tallies and histograms, and passes them through
its metrics, its judge and its checks on the delay. It takes rows as independent, which narrows the intervals.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from ruamel.yaml import YAML

import governance
from benchmarks.payments import MARKETS, Payments, System
from governance.analyses import REGISTRY
from governance.analyses.drift.binning import NumberBins
from governance.analyses.drift.histogram import Histogram, Shift
from governance.analyses.drift.metrics import Drift
from governance.analyses.late_labels.corrections import LEAST_DUE, LabelsSoFar
from governance.analyses.late_labels.delays import Delays
from governance.commands.init import init
from governance.metrics.subject import Subject
from governance.plan import Plan
from governance.policy import Measured, Policy, decide, judge, load_policy
from governance.policy.optional import left_out
from governance.record import Decision, Division, Finding, Record, Segment
from governance.record.review.cells import crossed
from governance.stats.declined import Declined
from governance.stats.delay import AgeSums, DelayCurve
from governance.stats.distribution import Distribution
from governance.stats.rows import Rows
from governance.stats.tally import Tally

FEATURES = ("velocity", "device_age", "distance", "amount")
WINDOW_DAYS = 182
COLUMNS = {"market": list(MARKETS), "channel": ["online", "shop"]}
SEGMENTS = [Segment(column=column, value=value) for column, values in COLUMNS.items() for value in values]


def scoring_log(payments: Payments) -> pl.DataFrame:
    return payments.log().drop("worse", "better").rename({"live": "score"})


def first_plan(system: System, folder: Path) -> tuple[dict[str, Any], Policy]:
    """Run `init` on a log, and add what a log cannot show: the threshold, the labels and the reference."""
    log = scoring_log(System(days=56, per_day=500).draw(np.random.default_rng(0)))
    log.write_parquet(folder / "log.parquet")
    init(folder / "log.parquet", None, folder / "review", force=True)
    keys = YAML(typ="safe").load(folder / "review" / "plan.yaml")
    labels = {"path": str(folder / "chargebacks.parquet"), "absent": 0, "arrived": "arrived_at"}
    keys["model"]["threshold"] = system.threshold()
    keys["holdout"] |= {
        "path": str(folder / "log.parquet"),
        "id": "payment",
        "label": "fraud",
        "labels": labels,
    }
    keys |= {
        "reference": {"path": str(folder / "reference.parquet")},
        "policy": str(folder / "review" / "policy.yaml"),
    }
    return keys, load_policy(Path(keys["policy"]), REGISTRY).content.for_plan(Plan.model_validate(keys))


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    unmet: list[Finding]


class _JudgedOnly(Measured):
    """Skips the copy of each measurement, at the policy's plain confidence, that a record would hold."""

    def of(self, *_: object) -> list[Any]:
        return []


@dataclass(frozen=True)
class Weeks:
    system: System
    payments: Payments
    reference: Payments
    policy: Policy

    def save(self, folder: Path) -> None:
        scoring_log(self.payments).write_parquet(folder / "log.parquet")
        self.payments.chargebacks().write_parquet(folder / "chargebacks.parquet")
        labels = self.reference.labelled().select(fraud="label")
        scoring_log(self.reference).hstack(labels).write_parquet(folder / "reference.parquet")

    def whole_run(self, keys: dict[str, Any], week: int) -> Record:
        """Validate the saved files at the end of a week. Weeks are counted from 0."""
        return governance.validate(keys, as_of=self.system.date_of(7 * week + 6), threads=1)

    def run(self, week: int) -> Verdict:
        today = 7 * week + 6
        events = self._events[self._arrived[self._events] <= today]
        ages, delays = today - self._day[events], (self._arrived[events] - self._day[events]).astype(np.intp)
        curve = DelayCurve.of(ages, delays, int(delays.max()))
        subjects = self._latest(week)
        due = next(
            own
            for own in range(week, 0, -1)
            if curve.shares[7 * (week - own) :][:7].mean() > LEAST_DUE - 0.02
        )
        while not next(iter((outcomes := self._outcomes(due, today, curve)).values()))["so_far"].is_due:
            due -= 1
        divisions = [Division(column=name, kind="values", values=values) for name, values in COLUMNS.items()]
        weeks = Division(column="paid_at", kind="week", values=[self.name(due), self.name(week)])
        measured = _JudgedOnly(
            {None: next(iter(subjects.values())), **outcomes, **subjects}, [*divisions, weeks]
        )
        findings = judge(self.policy, measured)
        unjudged = left_out(self.policy, findings)
        unmet = [finding for finding in findings if not finding.is_clear and finding.id not in unjudged]
        inside = ages < WINDOW_DAYS
        seen = Delays(
            ages, delays, ages[inside], delays[inside], self._score[events][inside], len(curve.shares) - 1, 1
        )
        if seen.change() or seen.by_score():
            return Verdict("go_with_conditions" if not unmet else decide(unmet), unmet)
        return Verdict(decide(unmet), unmet)

    def name(self, week: int) -> str:
        return self.system.date_of(7 * week).strftime("%G-W%V")

    def _places(self, week: int) -> list[tuple[Segment, int | None, Any]]:
        """Return the week and each of its cells, with the segment's number and the rows' positions."""
        start, end = np.searchsorted(self._day, [7 * week, 7 * week + 7])
        period = Segment(column="paid_at", value=self.name(week))
        members = _members(self.payments.truth[start:end])
        cells = ((crossed([segment, period]), at, start + members[at]) for at, segment in enumerate(SEGMENTS))
        return [(period, None, slice(start, end)), *cells]

    def _unlabelled(self, chosen: Any) -> Subject:
        score = self._score[chosen]
        rows = Rows(score, {None: score >= self._threshold}, immature=np.ones(len(score), bool))
        return Subject.of(self._no_labels, Distribution.of(rows))

    def _latest(self, week: int) -> dict[Segment | None, Subject]:
        subjects: dict[Segment | None, Subject] = {}
        places = self._places(week)
        counts = self._histograms(self.payments.truth[places[0][2]])
        for segment, at, chosen in places:
            score, alerts, *features = map(Shift, self._expected[at], counts[at])
            drift = Drift(score, alerts, dict(zip(FEATURES, features, strict=True)))
            subjects[segment] = self._unlabelled(chosen).with_(drift=drift)
        return subjects

    def _outcomes(self, week: int, today: int, curve: DelayCurve) -> dict[Segment | None, Subject]:
        subjects: dict[Segment | None, Subject] = {}
        for segment, _, chosen in self._places(week):
            score, chance, declined = self._score[chosen], self._propensity[chosen], self._declined[chosen]
            alerts, ages = {None: score >= self._threshold}, today - self._day[chosen]
            rows = Rows(score, alerts, 1 / chance, propensities=chance, ages=ages)
            known = rows[~declined]
            tally = Tally.of(self._arrived[chosen][~declined] <= today, known)
            tally = Tally(tally.events, tally.cuts, tally.others, declined=Declined.of(rows[declined]))
            so_far = LabelsSoFar(tally, AgeSums.of(known, len(curve.shares)), curve, 1)
            subjects[segment] = self._unlabelled(chosen).with_(so_far=so_far)
        return subjects

    def _histograms(self, rows: pl.DataFrame) -> dict[int | None, list[Histogram]]:
        """Return those of the score, the alerts and each feature, for all rows and by segment."""
        indexes = [(bins.index(rows[name]), bins.size) for name, bins in self._bins.items()]
        indexes.insert(1, ((rows["live"] >= self._threshold).to_numpy().astype(np.intp), 2))
        histograms = {}
        for at, chosen in ((None, slice(None)), *enumerate(_members(rows))):
            histograms[at] = [Histogram.of(index[chosen], size, None) for index, size in indexes]
        return histograms

    @cached_property
    def _bins(self) -> dict[str, NumberBins]:
        return {
            name: NumberBins.of(self.reference.truth[name], tail=name == "live")
            for name in ("live", *FEATURES)
        }

    @cached_property
    def _expected(self) -> dict[int | None, list[Histogram]]:
        return self._histograms(self.reference.truth)

    @cached_property
    def _no_labels(self) -> Tally:
        return Tally.of(np.zeros(0, bool), Rows(np.zeros(0), {None: np.zeros(0, bool)}))

    @cached_property
    def _threshold(self) -> float:
        return self.system.threshold()

    def _days(self, column: str) -> Any:
        return (self.payments.truth[column] - self.system.start).dt.total_days().to_numpy()

    _day = cached_property(lambda self: self._days("paid_at"))
    _arrived = cached_property(lambda self: self._days("arrived_at"))
    _events = cached_property(lambda self: np.flatnonzero(~np.isnan(self._arrived)))
    _score = cached_property(lambda self: self.payments.truth["live"].to_numpy())
    _propensity = cached_property(lambda self: self.payments.truth["propensity"].to_numpy())
    _declined = cached_property(lambda self: (self.payments.truth["action"] == "decline").to_numpy())


def _members(rows: pl.DataFrame) -> list[Any]:
    """Return the positions of each segment's rows."""
    return [
        (rows[segment.column] == segment.value).arg_true().to_numpy().astype(np.intp) for segment in SEGMENTS
    ]
