"""The plan: the YAML file that says what to validate."""

from governance.plan.model import ModelSpec
from governance.plan.plan import Costs, Explain, Fairness, Plan, ReportSettings
from governance.plan.reading import FileOptions
from governance.plan.table import ColumnRule, HoldoutSpec, ReferenceSpec, Segmentation

__all__ = [
    "ColumnRule",
    "Costs",
    "Explain",
    "Fairness",
    "FileOptions",
    "HoldoutSpec",
    "ModelSpec",
    "Plan",
    "ReferenceSpec",
    "ReportSettings",
    "Segmentation",
]
