"""What every presenter has. A presenter chooses, words and charts what its feature's template lays out.

It may read a figure aloud. Whether the run can be believed is for a check to say, and a template prints
that with `ui.caveats`.
"""

from collections.abc import Callable
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from governance.record import Measurement, Record
from governance.report.layout.canvas import canvas
from governance.report.layout.palette import palette
from governance.report.lookup import Lookup
from governance.report.wording import Wording

_FEWEST_ROWS, _MOST_ROWS = 3, 24
_FEATURES = 15


class Presenter:
    def __init__(self, record: Record, say: Wording, find: Lookup) -> None:
        self._record, self._say, self._find = record, say, find
        self._colours = palette(record.look.colour)
        self._canvas = partial(canvas, colours=self._colours, word=say.words)
        self.periods = next((division for division in record.divisions if division.is_time), None)
        """The holdout's division by time, if it has one."""


_Arguments = ParamSpec("_Arguments")
_Presenter = TypeVar("_Presenter", bound=Presenter)


def in_readers_words(method: Callable[Concatenate[_Presenter, _Arguments], str]) -> Callable[..., str]:
    """Put the text that a method returns into the report's vocabulary, such as fraud or credit."""

    def reworded(self: _Presenter, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> str:
        return self._say.words(method(self, *args, **kwargs))

    return reworded


def by_interval(measurement: Measurement | None, mark: float, below: str, across: str, above: str) -> str:
    """Choose a text by where the whole interval lies against a mark, or none if there is no interval."""
    if measurement is None or measurement.low is None or measurement.high is None:
        return ""
    return below if measurement.high < mark else above if measurement.low > mark else across


def rows_per_table(rows: int, tables: int) -> int:
    """Divide a budget of rows among tables of one kind."""
    return min(max(rows // max(tables, 1), _FEWEST_ROWS), _MOST_ROWS)


def leading_features(first: dict[str, Measurement], *others: dict[str, Measurement]) -> list[str]:
    """Return the leading features of the first ranking, and the few that lead each other one."""
    if len(first) <= _FEATURES + 5:
        return list(first)
    chosen = {*list(first)[:_FEATURES]}
    chosen |= {name for other in others for name, measurement in list(other.items())[:8] if measurement.value}
    return [name for name in first if name in chosen]
