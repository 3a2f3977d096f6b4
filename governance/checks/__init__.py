"""The catalogue of checks. Each module is one subject, and `registry` says how to declare a check."""

from governance.checks import (
    calibration,
    comparison,
    data,
    drift,
    estimates,
    evidence,
    explain,
    fairness,
    leakage,
    model,
    periods,
    policy,
    ratings,
    review,
    scores,
    segments,
    weak_segments,
)
from governance.checks.open_model import characteristics, replication
from governance.checks.outcomes import declined, label_table, labels, late_labels
from governance.checks.registry import declared_in

SUBJECTS = (
    data,
    declined,
    labels,
    late_labels,
    label_table,
    model,
    scores,
    explain,
    replication,
    characteristics,
    leakage,
    comparison,
    periods,
    review,
    calibration,
    ratings,
    fairness,
    segments,
    weak_segments,
    drift,
    estimates,
    evidence,
    policy,
)
"""Within a level, the report lists what the checks saw in this order."""

CHECKS = {check.id: check for module in SUBJECTS for check in declared_in(module)}
