"""The keys that say where a table's rows come from."""

from governance.plan.reading import FileOptions


class TableSource(FileOptions):
    """Where a table is."""


class HoldoutSource(TableSource):
    """Where the holdout is."""
