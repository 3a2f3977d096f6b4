"""What this release knows of older records. No stored key changes: a migration only adds."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from governance.record.record import Record

_OVERLAP = ("overlap_rows", "overlap_events", "overlap_share")


def from_format_1(record: "Record") -> dict[str, Any]:
    """Return the fields to replace."""
    glossary = {
        name: info.model_copy(update={"timed": info.unit in ("ms", "rows_per_second")})
        for name, info in record.glossary.items()
    }
    return {"glossary": glossary}


def corrected_values(stored: "Record", fresh: "Record") -> dict[str, str]:
    """Return the metrics that a later release corrected for such a run, each with what it does now."""
    corrected: dict[str, str] = {}
    if stored.format < 2 and fresh.holdout.immature_rows:
        unlabelled = [name for name, info in fresh.glossary.items() if info.needs_labels is False]
        corrected |= dict.fromkeys(unlabelled, "counts immature rows where no label is needed")
    if stored.format < 3 and any(grade.pd == 1 for grade in stored.model.master_scale):
        corrected |= dict.fromkeys(stored.glossary, "leaves out the obligors who began in a default grade")
    if stored.format < 3 and _overlap_rows(fresh) > _overlap_rows(stored):
        overlap = [name for name in stored.glossary if name in _OVERLAP or name.endswith("_without_overlap")]
        corrected |= dict.fromkeys(overlap, "also finds overlapping rows that were rounded")
    texts = {column.name for column in stored.holdout.columns if column.type == "text"}
    if stored.format < 3 and stored.model.kind == "catboost" and not texts.isdisjoint(stored.model.features):
        corrected |= dict.fromkeys(stored.glossary, "gives CatBoost its categories as training spelled them")
    return corrected


def _overlap_rows(record: "Record") -> float:
    measurement = record.measurement("overlap_rows")
    return (measurement.value or 0) if measurement else 0
