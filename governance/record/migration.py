"""Open a record of format 1. No stored key changes: this only works out what format 2 adds."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from governance.record.record import Record


def from_format_1(record: "Record") -> dict[str, Any]:
    """Return the fields to replace."""
    glossary = {
        name: info.model_copy(update={"timed": info.unit in ("ms", "rows_per_second")})
        for name, info in record.glossary.items()
    }
    return {"glossary": glossary}
