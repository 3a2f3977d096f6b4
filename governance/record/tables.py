"""What a table held, and how it was read."""

from datetime import date, datetime

from pydantic import Field

from governance.record.base import Stored
from governance.record.inputs import Joined


class ColumnFacts(Stored):
    name: str
    type: str
    used_by: list[str]
    rules: list[str]
    """Each rule that was checked, in words."""
    nulls: int = 0


class Breach(Stored):
    """A rule that the rows set aside had broken."""

    column: str
    rule: str
    rows: int


class Window(Stored):
    """The days whose rows were read. The other rows are in no count of the table's."""

    as_of: date
    first_day: date | None = None
    last_day: date
    earlier_rows: int
    later_rows: int


class TableFacts(Stored):
    reading: dict[str, str]
    """How the file was read: format, encoding, separator and so on, in words."""
    rows_read: int
    rows_used: int
    empty_rows: int = 0
    """Rows with no value at all, which are skipped and not among the rows read."""
    in_default_rows: int = 0
    """Obligors that began in the master scale's default grade. They are not among the rows read either."""
    in_default_events: int = 0
    columns: list[ColumnFacts]
    event_label: str | None = None
    set_aside_rows: int = 0
    set_aside_events: int = 0
    set_aside_unlabelled: int = 0
    breaches: list[Breach] = Field(default_factory=list)
    unlabelled_rows: int = 0
    """The rows used that have no label."""
    declined_rows: int = 0
    """Those of them that were declined."""
    immature_rows: int = 0
    immature_events: int = 0
    immature_breaches: int = 0
    """The immature rows that break a rule, and so count in no metric."""
    mature_until: date | None = None
    """The last day whose rows count."""
    first_time: datetime | None = None
    last_time: datetime | None = None
    """Of the rows used, in local time."""
    latest_time: datetime | None = None
    """Of all the rows read."""
    joined: Joined | None = None
    window: Window | None = None
