"""The list of presenters. A template reaches each as `present.NAME`; a simple section needs none."""

from governance.report.sections.back_tests import BackTestsPresenter
from governance.report.sections.base import Presenter
from governance.report.sections.calibration import CalibrationPresenter
from governance.report.sections.challenger import ChallengerPresenter
from governance.report.sections.changes import ChangesPresenter
from governance.report.sections.data import DataPresenter
from governance.report.sections.drift import DriftPresenter
from governance.report.sections.estimates import EstimatesPresenter
from governance.report.sections.explain import ExplainPresenter
from governance.report.sections.findings import FindingsPresenter
from governance.report.sections.labels import LabelsPresenter
from governance.report.sections.late_labels import LateLabelsPresenter
from governance.report.sections.latency import LatencyPresenter
from governance.report.sections.ranking import RankingPresenter
from governance.report.sections.ratings import RatingsPresenter
from governance.report.sections.segments import SegmentsPresenter
from governance.report.sections.utility import UtilityPresenter
from governance.report.sections.weak_segments import WeakSegmentsPresenter

PRESENTERS: dict[str, type[Presenter]] = {
    "back_tests": BackTestsPresenter,
    "calibration": CalibrationPresenter,
    "challenger": ChallengerPresenter,
    "changes": ChangesPresenter,
    "data": DataPresenter,
    "drift": DriftPresenter,
    "estimates": EstimatesPresenter,
    "explain": ExplainPresenter,
    "findings": FindingsPresenter,
    "labels": LabelsPresenter,
    "late_labels": LateLabelsPresenter,
    "latency": LatencyPresenter,
    "ranking": RankingPresenter,
    "ratings": RatingsPresenter,
    "segments": SegmentsPresenter,
    "utility": UtilityPresenter,
    "weak_segments": WeakSegmentsPresenter,
}
