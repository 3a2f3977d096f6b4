"""Read a table in typed batches, and check each against the plan and the model."""

from governance.holdout.audit import Audit
from governance.holdout.opening import open_table
from governance.holdout.reader import Reader
from governance.holdout.table import ROW, Part, Table

__all__ = ["ROW", "Audit", "Part", "Reader", "Table", "open_table"]
