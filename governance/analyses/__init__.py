"""The parts of a validation. Each feature is one folder, with its collectors, statistics and metrics.

They are listed by name, so that a run imports only those that its plan may use.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from governance.metrics import OF_A_TALLY
from governance.metrics.registry import Family, Metric, Registry

if TYPE_CHECKING:
    from governance.analyses.base import Analysis, Run


def _always(run: "Run") -> bool:
    return True


def _limits(run: "Run", *inputs: str) -> bool:
    """Whether the policy limits a metric that takes one of these inputs."""
    return any(name in rule.definition.needs for rule in run.policy.requirements for name in inputs)


def _has_segments(run: "Run") -> object:
    return run.plan.holdout.segments or run.plan.holdout.time or run.plan.fairness or run.scorer.grades


def _has_bands(run: "Run") -> object:
    model, costs = run.plan.model, run.plan.costs
    return model.thresholds or not isinstance(model.threshold, float | None) or (costs and costs.bands)


ANALYSES: dict[str, Callable[["Run"], object]] = {
    "data.analysis.DataAnalysis": _always,
    "model.analysis.ModelAnalysis": _always,
    "data.plausibility.PlausibilityAnalysis": _always,
    "data.unnamed_columns.UnnamedColumnsAnalysis": _always,
    "data.reference_weights.ReferenceWeightsAnalysis": lambda run: run.reference,
    "declined.unnamed.UnnamedDeclinesAnalysis": _always,
    "declined.analysis.DeclinedAnalysis": lambda run: run.plan.holdout.declined,
    "labels.timeline.TimelineAnalysis": lambda run: (
        run.plan.holdout.time or run.plan.holdout.unlabelled == "keep"
    ),
    "performance.analysis.PerformanceAnalysis": _always,
    "performance.bands.BandsAnalysis": _has_bands,
    "cut_offs.analysis.CutOffsAnalysis": _always,
    "model.views.ViewsAnalysis": _always,
    "segments.analysis.SegmentsAnalysis": _has_segments,
    "ratings.exposure.ExposureAnalysis": lambda run: run.plan.holdout.exposure,
    "ratings.analysis.RatingsAnalysis": lambda run: run.scorer.grades,
    "ratings.back_tests.BackTestsAnalysis": lambda run: run.scorer.grades,
    "ratings.overrides.OverridesAnalysis": lambda run: (
        run.scorer.spec.grade_before_override or run.scorer.score_bands
    ),
    "ratings.migration.MigrationAnalysis": lambda run: run.scorer.grades,
    "ratings.development.DevelopmentAnalysis": lambda run: run.reference,
    "operations.daily_alerts.DailyAlertsAnalysis": lambda run: (
        run.plan.holdout.time or _limits(run, "daily_alerts", "daily_top")
    ),
    "operations.daily_top.DailyTopAnalysis": lambda run: _limits(run, "daily_top"),
    "challenger.analysis.ChallengerAnalysis": lambda run: run.rival,
    "declined.truncation.TruncationAnalysis": _always,
    "challenger.swap_set.SwapSetAnalysis": lambda run: run.rival,
    "drift.analysis.DriftAnalysis": lambda run: run.reference,
    "labels.analysis.LabelsAnalysis": lambda run: run.plan.holdout.time,
    "late_labels.analysis.LateLabelsAnalysis": lambda run: run.table.calendar,
    "estimates.analysis.EstimatesAnalysis": lambda run: run.reference,
    "leakage.analysis.LeakageAnalysis": lambda run: run.reference,
    "leakage.training_overlap.TrainingOverlapAnalysis": _always,
    "explain.analysis.ExplainAnalysis": lambda run: run.plan.explain or run.reference or run.scorer.model,
    "explain.contributions.ContributionsAnalysis": lambda run: run.plan.explain,
    "replication.analysis.ReplicationAnalysis": lambda run: run.scorer.spec.logged_score,
    "characteristics.samples.SamplesAnalysis": lambda run: run.reference or run.plan.samples,
    "characteristics.analysis.CharacteristicsAnalysis": lambda run: run.reference or run.scorer.model,
    "weak_segments.analysis.WeakSegmentsAnalysis": lambda run: run.plan.diagnose,
    "remedies.analysis.RemediesAnalysis": lambda run: run.policy.purpose == "review",
    "own_metrics.analysis.OwnMetricsAnalysis": lambda run: run.plan.metrics,
    "latency.analysis.LatencyAnalysis": lambda run: run.scorer.model,
}
"""Each analysis, after those that it `builds_on`, with what a run must have for it to be imported.

Its own `planned` then decides whether it runs.
"""

_METRIC_MODULES = {
    "operations.metrics": ("daily_alerts", "daily_top"),
    "latency.metrics": (),
    "segments.fairness_metrics": (),
    "drift.metrics": (),
    "estimates.metrics": ("forecast",),
    "leakage.metrics": ("overlap", "without_overlap", "shared_ids", "period_overlap", "single_features"),
    "challenger.metrics": (),
    "explain.metrics": ("probes", "feature_shares", "wrong_way_shares", "fidelity"),
    "replication.metrics": ("mismatches",),
    "characteristics.metrics": ("binned_features",),
    "labels.metrics": (),
    "ratings.metrics": ("concentration", "with_worse_grades", "by_exposure", "labelled_reference", "moves"),
    "ratings.back_test_metrics": ("cohorts", "grades_tested"),
    "ratings.overrides": ("overridden", "before_overrides"),
}
"""Each module of metrics, in the order of a record, with the inputs that have it imported.

One with none is always imported: every run measures its metrics, or a ready policy names them.
"""
BUILT_IN: tuple[Metric | Family, ...] = (
    *OF_A_TALLY,
    *(Family(f"{__name__}.{name}", inputs) for name, inputs in _METRIC_MODULES.items()),
)
REGISTRY = Registry(BUILT_IN)


def registry(own: Iterable[Metric] = ()) -> Registry:
    """Return a run's metrics: ours, and then a firm's own."""
    return Registry([*BUILT_IN, *own])


def load_analysis(name: str) -> type["Analysis"]:
    module, _, attribute = name.rpartition(".")
    kind: type[Analysis] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return kind


def analyses_for(run: "Run") -> list[type["Analysis"]]:
    """Import and return the analyses that a run may use, in order."""
    return [load_analysis(name) for name, may_run in ANALYSES.items() if may_run(run)]
