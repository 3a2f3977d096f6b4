"""The files and objects that a run read."""

from typing import Literal

from governance.record.base import Stored

Role = Literal[
    "plan",
    "policy",
    "waivers",
    "holdout",
    "labels",
    "reference",
    "sample",
    "model",
    "challenger",
    "baseline",
    "master_scale",
    "metrics",
]


class Input(Stored):
    role: Role
    path: str
    """As it was typed, or a description of an object that was passed from Python."""
    sha256: str | None
    """Null only for a model that was passed as an object and has no bytes to hash."""
    size: int | None = None
    snapshot: bool = False
    """Whether the hash and size are those of a local copy, taken once, of a remote or changing source."""
    query: str | None = None
    version: int | None = None
    """Of a Delta table."""
    parts: int | None = None
    """How many data files a Delta table's hash covers. Null if it is the hash of a snapshot of its rows."""
    where: str | None = None
    """The condition that chose the rows."""


class Joined(Stored):
    """How a label table met the holdout."""

    rows: int
    """The holdout's rows."""
    matched_rows: int
    """The rows whose id the label table lists."""
    labels: int
    """The different ids that the label table lists."""
    unmatched_labels: int
    """Those of them that matched no row."""
    events_only: bool = False
    """Whether the table has no label column, so that each id in it counts as an event."""
    absent: str | None = None
    absent_rows: int = 0
    """The rows that took the label `absent`, because they are not listed."""
    matched_events: int | None = None
    """The rows that the label table lists as events."""
    unmatched_events: int | None = None
    """The listed events that matched no row."""
    events_in_another_form: int = 0
    """Those of them whose id is written unlike the holdout's, so that its row may be there after all."""
    events_in_gaps: int = 0
    """Those of them that are most of what the holdout's serial numbers lack, so that their rows were lost."""
    first_suspects: str | None = None
    """The shapes and places of the first few of both kinds, in words."""
