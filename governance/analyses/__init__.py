"""The parts of a validation. Each feature is one folder, with its collectors, statistics and metrics."""

from collections.abc import Iterable

from governance.analyses.base import Analysis
from governance.analyses.challenger import metrics as challenger_metrics
from governance.analyses.challenger.analysis import ChallengerAnalysis
from governance.analyses.challenger.swap_set import SwapSetAnalysis
from governance.analyses.characteristics import metrics as characteristics_metrics
from governance.analyses.characteristics.analysis import CharacteristicsAnalysis
from governance.analyses.characteristics.samples import SamplesAnalysis
from governance.analyses.cut_offs.analysis import CutOffsAnalysis
from governance.analyses.data.analysis import DataAnalysis
from governance.analyses.data.plausibility import PlausibilityAnalysis
from governance.analyses.data.reference_weights import ReferenceWeightsAnalysis
from governance.analyses.data.unnamed_columns import UnnamedColumnsAnalysis
from governance.analyses.declined.analysis import DeclinedAnalysis
from governance.analyses.declined.truncation import TruncationAnalysis
from governance.analyses.declined.unnamed import UnnamedDeclinesAnalysis
from governance.analyses.drift import metrics as drift_metrics
from governance.analyses.drift.analysis import DriftAnalysis
from governance.analyses.estimates import metrics as estimates_metrics
from governance.analyses.estimates.analysis import EstimatesAnalysis
from governance.analyses.explain import metrics as explain_metrics
from governance.analyses.explain.analysis import ExplainAnalysis
from governance.analyses.explain.contributions import ContributionsAnalysis
from governance.analyses.labels import metrics as labels_metrics
from governance.analyses.labels.analysis import LabelsAnalysis
from governance.analyses.labels.timeline import TimelineAnalysis
from governance.analyses.late_labels.analysis import LateLabelsAnalysis
from governance.analyses.latency import metrics as latency_metrics
from governance.analyses.latency.analysis import LatencyAnalysis
from governance.analyses.leakage import metrics as leakage_metrics
from governance.analyses.leakage.analysis import LeakageAnalysis
from governance.analyses.leakage.training_overlap import TrainingOverlapAnalysis
from governance.analyses.model.analysis import ModelAnalysis
from governance.analyses.model.views import ViewsAnalysis
from governance.analyses.operations import metrics as operations_metrics
from governance.analyses.operations.daily_alerts import DailyAlertsAnalysis
from governance.analyses.operations.daily_top import DailyTopAnalysis
from governance.analyses.own_metrics.analysis import OwnMetricsAnalysis
from governance.analyses.performance.analysis import PerformanceAnalysis
from governance.analyses.performance.bands import BandsAnalysis
from governance.analyses.ratings import back_test_metrics, overrides
from governance.analyses.ratings import metrics as ratings_metrics
from governance.analyses.ratings.analysis import RatingsAnalysis
from governance.analyses.ratings.back_tests import BackTestsAnalysis
from governance.analyses.ratings.development import DevelopmentAnalysis
from governance.analyses.ratings.exposure import ExposureAnalysis
from governance.analyses.ratings.migration import MigrationAnalysis
from governance.analyses.ratings.overrides import OverridesAnalysis
from governance.analyses.remedies.analysis import RemediesAnalysis
from governance.analyses.replication import metrics as replication_metrics
from governance.analyses.replication.analysis import ReplicationAnalysis
from governance.analyses.segments import fairness_metrics
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.analyses.weak_segments.analysis import WeakSegmentsAnalysis
from governance.metrics import OF_A_TALLY
from governance.metrics.registry import Metric, Registry, declared_in

ANALYSES: list[type[Analysis]] = [
    DataAnalysis,
    ModelAnalysis,
    PlausibilityAnalysis,
    UnnamedColumnsAnalysis,
    ReferenceWeightsAnalysis,
    UnnamedDeclinesAnalysis,
    DeclinedAnalysis,
    TimelineAnalysis,
    PerformanceAnalysis,
    BandsAnalysis,
    CutOffsAnalysis,
    ViewsAnalysis,
    SegmentsAnalysis,
    ExposureAnalysis,
    RatingsAnalysis,
    BackTestsAnalysis,
    OverridesAnalysis,
    MigrationAnalysis,
    DevelopmentAnalysis,
    DailyAlertsAnalysis,
    DailyTopAnalysis,
    ChallengerAnalysis,
    TruncationAnalysis,
    SwapSetAnalysis,
    DriftAnalysis,
    LabelsAnalysis,
    LateLabelsAnalysis,
    EstimatesAnalysis,
    LeakageAnalysis,
    TrainingOverlapAnalysis,
    ExplainAnalysis,
    ContributionsAnalysis,
    ReplicationAnalysis,
    SamplesAnalysis,
    CharacteristicsAnalysis,
    WeakSegmentsAnalysis,
    RemediesAnalysis,
    OwnMetricsAnalysis,
    LatencyAnalysis,
]
"""Each comes after those that it `builds_on`."""

_METRIC_MODULES = (
    operations_metrics,
    latency_metrics,
    fairness_metrics,
    drift_metrics,
    estimates_metrics,
    leakage_metrics,
    challenger_metrics,
    explain_metrics,
    replication_metrics,
    characteristics_metrics,
    labels_metrics,
    ratings_metrics,
    back_test_metrics,
    overrides,
)
BUILT_IN = (*OF_A_TALLY, *(metric for module in _METRIC_MODULES for metric in declared_in(module)))
"""In the order in which a record lists them."""
REGISTRY = Registry(BUILT_IN)


def registry(own: Iterable[Metric] = ()) -> Registry:
    """Return a run's metrics: ours, and then a firm's own."""
    return Registry([*BUILT_IN, *own])
