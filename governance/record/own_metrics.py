"""A firm's own metrics. Their titles and definitions are in the glossary."""

from governance.record.base import Stored


class OwnMetric(Stored):
    name: str
    source: str
    """As the plan names it."""
    columns: list[str]
    """Those that it asked for."""
