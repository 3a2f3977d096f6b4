"""Read a table in typed batches, and check each against the plan and the model."""

from governance.tables.dating.calendar import AGE, DELAY
from governance.tables.formats.opening import open_table
from governance.tables.reader import Reader
from governance.tables.rules.audit import Audit
from governance.tables.table import DECLINED, IMMATURE, ROW, Part, Table

__all__ = ["AGE", "DECLINED", "DELAY", "IMMATURE", "ROW", "Audit", "Part", "Reader", "Table", "open_table"]
