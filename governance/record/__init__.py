"""The versioned JSON document that a run produces."""

from governance.record.assessment import Assessment, Issue
from governance.record.declared import Costs, Inventory, Waiver
from governance.record.environment import Environment, Look
from governance.record.exhibits import (
    Band,
    Calibration,
    Challenger,
    DeLong,
    Division,
    Hindsight,
    Latency,
    PrecisionRecall,
    Reference,
    RocCurve,
    Sample,
    ThresholdCurve,
    View,
)
from governance.record.inputs import Input, Role
from governance.record.models import ModelFacts, Training
from governance.record.record import FORMAT, RECORD_FILE, Record, read_record
from governance.record.results import (
    Caveat,
    Decision,
    Finding,
    Judgement,
    Measurement,
    MetricInfo,
    Outcome,
    Parameters,
    PolicyFacts,
    Segment,
    Status,
    WaiverUse,
)
from governance.record.signoff import CheckedSignoff, Signoff
from governance.record.tables import Breach, ColumnFacts, TableFacts

__all__ = [
    "FORMAT",
    "RECORD_FILE",
    "Assessment",
    "Band",
    "Breach",
    "Calibration",
    "Caveat",
    "Challenger",
    "CheckedSignoff",
    "ColumnFacts",
    "Costs",
    "DeLong",
    "Decision",
    "Division",
    "Environment",
    "Finding",
    "Hindsight",
    "Input",
    "Inventory",
    "Issue",
    "Judgement",
    "Latency",
    "Look",
    "Measurement",
    "MetricInfo",
    "ModelFacts",
    "Outcome",
    "Parameters",
    "PolicyFacts",
    "PrecisionRecall",
    "Record",
    "Reference",
    "RocCurve",
    "Role",
    "Sample",
    "Segment",
    "Signoff",
    "Status",
    "TableFacts",
    "ThresholdCurve",
    "Training",
    "View",
    "Waiver",
    "WaiverUse",
    "read_record",
]
