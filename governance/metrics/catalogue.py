"""The registry in words, for `governance metrics` and the manual."""

import math
from collections.abc import Iterator

from governance.metrics.registry import Metric, Registry

_UNITS = {
    "count": "a count",
    "share": "a share",
    "share_gain": "a difference of shares, printed in points",
    "rare_share": "a share, printed per 10,000",
    "money": "money",
    "ms": "milliseconds",
    "rows_per_second": "rows a second",
}


def catalogue(registry: Registry) -> Iterator[tuple[str, str, str, str]]:
    """Yield each metric's name, definition, values and needs."""
    for name, metric in registry.items():
        parameters = ", ".join(
            f"`{key}`" + ("" if default is None else f" ({default})")
            for key, default in metric.defaults.items()
        )
        definition = metric.info.definition + (f" Parameters: {parameters}." if parameters else "")
        yield name, definition, _values(metric), "; ".join(dict.fromkeys(metric.needs.values()))


def _values(metric: Metric) -> str:
    low, high = metric.bounds
    span = f"{low:g} to {high:g}" if high < math.inf else "0 or more" if low == 0 else "any sign"
    better = {"higher": "higher is better", "lower": "lower is better", "target": f"best at {metric.target}"}
    return ", ".join(filter(None, [_UNITS.get(metric.unit), span, better.get(metric.better)]))
