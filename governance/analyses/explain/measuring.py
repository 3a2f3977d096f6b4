"""Explain the sampled rows, and sum them up for the record and the metrics."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from governance.analyses.base import Observed, Result
from governance.analyses.explain import effects
from governance.analyses.explain.collecting import Samples
from governance.analyses.explain.directions import measure_direction
from governance.analyses.explain.explainer import Explainer
from governance.analyses.explain.reasons import NO_REASON, benchmark_of, falls_in_risk, ranked_reasons
from governance.analyses.explain.samples import WeightedSample
from governance.metrics.subject import Absent
from governance.models.contributions import Contributions
from governance.plan import Explain
from governance.record.explain import ExpectedDirection, Explanation, FeatureEffect, ReasonCount
from governance.stats.intervals import Estimate
from governance.stats.sums import Floats, Indexes

REASONS = 4
SCORINGS_PER_PLANNED_ROW = 15
"""With the default `explain.rows`, sampled contributions score 300,000 made-up rows for each sample."""
FEWEST_EXPLAINED = 50
ROWS_AT_ONCE = 250
RISKIEST_SHARE = 0.1
"""Without a threshold, the reasons are tested on this share of the rows."""


class Measuring:
    def __init__(
        self,
        observed: Observed,
        settings: Explain,
        groups: Mapping[str, str],
        samples: Samples,
        reference: Samples | None,
    ) -> None:
        run = observed.run
        assert run.scorer.model is not None
        self._observed, self._settings, self._groups = observed, settings, groups
        self._samples, self._reference = samples, reference
        self._scorer, self._seed, self._confidence = run.scorer, run.plan.seed, run.policy.confidence
        self._names = [need.column for need in run.scorer.model.features]
        self._sample = WeightedSample.drawn(samples.every_row, self._seed)
        typical = self._scorer.features(self._sample.unweighted(self._seed))
        self._explainer = Explainer(run.scorer, run.scorer.model, typical, self._seed)

    def result(self) -> Result:
        if self._sample.rows.height < 2:
            absent = Absent("One row is too few to explain.")
            return Result(inputs=dict.fromkeys(("feature_shares", "wrong_way_shares", "fidelity"), absent))
        self._explainer.prepare()
        about_effects, shares = self._effects(self._sample.head(self._affordable_rows))
        directions, wrong_way_shares = self._directions()
        about_reasons, fidelity = self._reasons()
        section = Explanation(
            method=self._explainer.method,
            units=self._explainer.units,
            directions=directions,
            **about_effects,
            **about_reasons,
        )
        inputs = {
            "feature_shares": shares,
            "wrong_way_shares": wrong_way_shares or None,
            "fidelity": fidelity,
        }
        return Result(fields={"explain": section}, inputs=inputs)

    @property
    def _affordable_rows(self) -> int:
        planned = self._settings.rows
        affordable = planned * SCORINGS_PER_PLANNED_ROW // self._explainer.scorings_per_row
        return max(min(affordable, planned // 10), FEWEST_EXPLAINED)

    def _explain(self, rows: pl.DataFrame) -> Contributions:
        chunks, parts = self._scorer.features(rows).iter_slices(ROWS_AT_ONCE), []
        for part in self._observed.executor.results(self._explainer.contributions, chunks):
            parts.append(part)
            self._observed.run.progress(
                "Explaining", min(len(parts) * ROWS_AT_ONCE, rows.height), rows.height
            )
        return Contributions.joined(parts)

    def _effects(self, sample: WeightedSample) -> tuple[dict[str, Any], dict[str, Estimate]]:
        """Return the record's fields on contributions, and each feature's share."""
        contributions, features = self._explain(sample.rows), self._scorer.features(sample.rows)
        values, errors = contributions.values, contributions.errors
        distances = effects.sizes(values, sample)
        sizes, shares = sample.mean(distances), effects.shares(distances, sample, self._confidence)
        shifts, shift_errors = self._shifts(values, sample)
        summaries = [
            FeatureEffect(
                name=name,
                share=shares[at].value or 0,
                size=sizes[at],
                standard_error=None if errors is None else float(np.sqrt(sample.mean(errors[:, at] ** 2))),
                shift=shifts[at],
                shift_standard_error=shift_errors[at],
                shape=effects.shape(features[name], values[:, at], sample),
            )
            for at, name in enumerate(self._names)
        ]
        summaries.sort(key=lambda feature: -feature.share)
        fields = {"rows": features.height, "features": summaries, "shift_standard_error": shift_errors[-1]}
        return fields, dict(zip(self._names, shares, strict=True))

    def _shifts(
        self, values: Floats, sample: WeightedSample
    ) -> tuple[list[float | None], list[float | None]]:
        """Return the changes in mean contribution since the reference, and their standard errors.

        The features' come first, and then that of their sum.
        """
        if self._reference is None:
            return [None] * (len(self._names) + 1), [None] * (len(self._names) + 1)
        past = WeightedSample.drawn(self._reference.every_row, self._seed).head(self._affordable_rows)
        now, then = (np.c_[terms, terms.sum(axis=1)] for terms in (values, self._explain(past.rows).values))
        variances = sample.variance_of_mean(now) + past.variance_of_mean(then)
        return (sample.mean(now) - past.mean(then)).tolist(), np.sqrt(variances).tolist()

    def _directions(self) -> tuple[list[ExpectedDirection], dict[str, Estimate]]:
        def test(name: str) -> tuple[ExpectedDirection, Estimate]:
            expected = self._settings.expect[name]
            return measure_direction(self._explainer, self._sample, name, expected, self._confidence)

        tested = list(self._observed.executor.results(test, iter(self._settings.expect)))
        return [direction for direction, _ in tested], {direction.name: share for direction, share in tested}

    def _reasons(self) -> tuple[dict[str, Any], Estimate | Absent]:
        """Return the record's fields on reasons, and the share of rows whose reasons pass the test."""
        alerts, passed = self._alerts_and_passed()
        if alerts.rows.is_empty() or passed.is_empty():
            return {"reasons": []}, Absent("Reasons need both alerts and rows that are not alerts.")
        passed = self._scorer.features(passed)
        benchmark = benchmark_of(self._explainer, passed)
        reasons = ranked_reasons(
            self._explain(alerts.rows).values, benchmark, self._explainer.riskier, REASONS
        )
        fields: dict[str, Any] = {"reasons": []}
        if self._samples.alerts:
            fields = {"reasons": list(self._counts(alerts, reasons)), "just_passed": passed.height}
        given = (reasons != NO_REASON).sum(axis=1)
        testable = (given > 0) & (given < len(self._names))
        if not testable.any():
            return fields, Absent("No row has both a reason and another feature to compare it with.")
        tested = alerts.where(testable)
        own, other = falls_in_risk(
            self._explainer, self._scorer.features(tested.rows), reasons[testable], passed
        )
        fields |= {"fall_without_reasons": tested.mean(own), "fall_without_others": tested.mean(other)}
        return fields, tested.share(own > other, self._confidence)

    def _alerts_and_passed(self) -> tuple[WeightedSample, pl.DataFrame]:
        if self._samples.alerts and self._samples.just_passed:
            alerts = WeightedSample.drawn(self._samples.alerts, self._seed)
            return alerts.head(self._affordable_rows), self._samples.just_passed.rows
        risks = self._sample.rows[self._scorer.risk]
        riskiest = risks > risks.quantile(1 - RISKIEST_SHARE, "lower")
        passed = self._sample.rows.filter(~riskiest).head(self._affordable_rows)
        return self._sample.where(riskiest).head(self._affordable_rows), passed

    def _counts(self, alerts: WeightedSample, reasons: Indexes) -> Iterator[ReasonCount]:
        yield from self._counts_in(alerts, reasons, None, None)
        for column, mark in self._groups.items():
            for group in alerts.rows[mark].unique().sort(nulls_last=True):
                inside = alerts.rows[mark].eq_missing(group).to_numpy()
                yield from self._counts_in(alerts.where(inside), reasons[inside], column, group)

    def _counts_in(
        self, alerts: WeightedSample, reasons: Indexes, column: str | None, group: str | None
    ) -> list[ReasonCount]:
        if len(reasons) < effects.FEWEST_ROWS:
            return []
        counts = [
            ReasonCount(
                column=column,
                group=group,
                feature=name,
                alerts=len(reasons),
                given=int(given.sum()),
                given_first=int((reasons[:, 0] == at).sum()),
                share=float(alerts.mean(given.astype(np.float64)).round(12)),
            )
            for at, name in enumerate(self._names)
            if (given := (reasons == at).any(axis=1)).any()
        ]
        return sorted(counts, key=lambda count: (-count.share, -count.given_first))
