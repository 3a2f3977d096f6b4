"""What this release knows of older records. No stored key changes: a migration only adds."""

from collections.abc import Mapping
from typing import Any, Protocol

from governance.record.models import ModelFacts
from governance.record.results import Measurement, MetricInfo
from governance.record.tables import TableFacts

_OVERLAP = ("overlap_rows", "overlap_events", "overlap_share")
_FORMAT_1_WITHOUT_LABELS = {
    *("rows", "alert_rate", "review_reduction", "set_aside_rows", "set_aside_unlabelled", "alert_rate_ratio"),
    *("latency_p50_ms", "latency_p99_ms", "throughput", "score_psi", "alert_rate_shift", "feature_psi"),
    *("missing_share_change", "new_category_share", "overlap_rows", "overlap_share", "shared_ids"),
    "period_overlap_rows",
}
_FORMAT_1_TEMPLATES = {
    "sections/speed.html": "sections/latency.html",
    "sections/drivers.html": "sections/sensitivity.html",
}


class Comparable(Protocol):
    """The parts of a record that show whether a correction applies to it."""

    @property
    def format(self) -> int: ...
    @property
    def model(self) -> ModelFacts: ...
    @property
    def holdout(self) -> TableFacts: ...
    @property
    def glossary(self) -> dict[str, MetricInfo]: ...
    def measurement(self, metric: str) -> Measurement | None: ...


def migrate(tree: dict[str, Any]) -> dict[str, Any]:
    """Return a stored record's JSON with the keys that later formats added and that have no fixed default."""
    glossary = tree.get("glossary")
    if tree["format"] > 1 or not isinstance(glossary, dict):
        return tree

    def completed(name: str, info: dict[str, Any]) -> dict[str, Any]:
        timed = info.get("unit") in ("ms", "rows_per_second")
        return {"timed": timed, "needs_labels": name not in _FORMAT_1_WITHOUT_LABELS} | info

    return tree | {
        "glossary": {
            name: completed(name, info) if isinstance(info, dict) else info for name, info in glossary.items()
        }
    }


def earlier_templates(stored_format: int, templates: Mapping[str, str]) -> dict[str, str]:
    """Return the templates that an earlier release's record carries, under today's names."""
    if stored_format >= 3:
        return {}
    return {_FORMAT_1_TEMPLATES.get(name, name): text for name, text in templates.items()}


def corrected_values(stored: Comparable, fresh: Comparable) -> dict[str, str]:
    """Return the metrics that a later release corrected for such a run, each with what it does now."""
    corrected: dict[str, str] = {}
    if stored.format < 2 and fresh.holdout.immature_rows:
        unlabelled = [name for name, info in fresh.glossary.items() if not info.needs_labels]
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


def _overlap_rows(record: Comparable) -> float:
    measurement = record.measurement("overlap_rows")
    return (measurement.value or 0) if measurement else 0
