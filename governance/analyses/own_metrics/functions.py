"""Make a metric of a firm's function: its value on the rows, and an interval from resampling them."""

import inspect
import math
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from governance.declaring import Declared
from governance.engine.aliases import CLUSTER
from governance.formatting import printable
from governance.metrics.registry import Metric, metric
from governance.record import MetricInfo
from governance.stats.intervals import Estimate, Undefined
from governance.stats.resampling import bootstrap_ends, cluster_numbers, resamples
from governance.stats.sums import Flags, Indexes

GIVEN = LABEL, ALERT, SCORE = "label", "alert", "score"
RISK = "own:risk"
FOREIGN_FAULTS = (Exception, SystemExit, pl.exceptions.PanicException)
"""A `sys.exit(0)` in a firm's code must not read as a go."""
LEAST_CLUSTERS = 10
"""With events. Fewer give no interval."""
RESAMPLES, FEWER_RESAMPLES, MANY_ROWS = 500, 200, 100_000
DONORS = 5


def own_alias(column: str) -> str:
    return f"own column:{column}"


def gist(error: BaseException) -> str:
    message = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return printable(f"{type(error).__name__}: {message}" if message else type(error).__name__)


def without_cells(error: BaseException) -> str:
    """Describe an error that was raised on customers' rows.

    Its message may quote them, so it is kept only if it stands word for word in the code that raised it.
    """
    frames = list(traceback.walk_tb(error.__traceback__))[1:]
    if not frames:
        return type(error).__name__
    first_file = frames[0][0].f_code.co_filename
    line = [line for frame, line in frames if frame.f_code.co_filename == first_file][-1]
    place = printable(f"at line {line} of {Path(first_file).name}")
    if not str(error) or str(error) in frames[-1][0].f_code.co_consts:
        return f"{gist(error)}, {place}"
    return f"{type(error).__name__} {place}. Its message is left out, because it may quote the rows"


@dataclass(frozen=True)
class OwnRows:
    """The labelled rows of the holdout, or of one segment."""

    table: pl.DataFrame
    names: frozenset[str]
    """The columns that name a row or a cluster, so that a copy of one needs a new name."""
    weights: Mapping[str, str]
    """With sampling weights: the metrics that do not ask for them, each with the column that it lacks."""
    segment: tuple[str, str | None] | None = None

    def rows(self) -> pl.DataFrame:
        return (
            self.table.filter(pl.col(self.segment[0]).eq_missing(self.segment[1]))
            if self.segment
            else self.table
        )


@dataclass(frozen=True, kw_only=True)
class FirmsMetric(Metric):
    source: str
    columns: tuple[str, ...]

    @property
    def info(self) -> MetricInfo:
        return super().info.model_copy(update={"custom": True})


def firms_metric(
    name: str,
    source: str,
    function: Callable[..., object],
    declared: Declared,
    parameters: list[inspect.Parameter],
    running: Callable[[], AbstractContextManager[None]],
) -> FirmsMetric:
    """Make a metric of a firm's function.

    The context `running` is entered whenever the function is called.
    """
    columns = tuple(column for column in declared.columns if column not in GIVEN)

    def estimate(own_rows: OwnRows, confidence: float, seed: int, /, **given: Any) -> Estimate:
        if weight := own_rows.weights.get(name):
            raise Undefined(
                "The rows are a weighted sample, so a value that ignores them would not stand for the "
                f"population. Add '{weight}' to the columns of {name}, and weigh by it."
            )
        with running():
            trial = _Trial(partial(function, **given), name, declared, own_rows, columns, seed)
            return trial.estimate(confidence)

    inputs = list(inspect.signature(estimate).parameters.values())[:-1]
    estimate.__signature__ = inspect.Signature([*inputs, *parameters])  # type: ignore[attr-defined]
    made = metric(
        declared.title,
        declared.unit,
        declared.better,
        name=name,
        definition=" ".join((inspect.getdoc(function) or "").split()),
        bounds=declared.bounds,
        scope="any",
        main=True,
        requires="metrics",
        at_a_cut=True,
    )(estimate)
    return FirmsMetric(**vars(made), source=source, columns=columns)


@dataclass(frozen=True)
class _Trial:
    function: Callable[[pl.DataFrame], object]
    name: str
    declared: Declared
    own: OwnRows
    columns: tuple[str, ...]
    seed: int

    @cached_property
    def _held(self) -> pl.DataFrame:
        return self.own.rows()

    @cached_property
    def _rows(self) -> pl.DataFrame:
        given = (name for name in GIVEN if name in self._held)
        return self._held.select(*given, **{name: self._held[own_alias(name)] for name in self.columns})

    @cached_property
    def _clusters(self) -> Indexes:
        rows = self._held
        return cluster_numbers(rows[CLUSTER].to_numpy()) if CLUSTER in rows else np.arange(rows.height)

    def estimate(self, confidence: float) -> Estimate:
        if not self._rows.height:
            raise Undefined("None of these rows has a label.")
        value = self._value(self._rows)
        if not math.isclose(value, self._value(self._rows), rel_tol=1e-10, abs_tol=1e-12):
            raise Undefined(
                f"{self.name} gave two different values for the same rows, so it would not replay. "
                "Seed what is random in it, and break ties by a column."
            )
        clusters = len(np.unique(self._clusters[self._rows[LABEL].to_numpy()]))
        if clusters < LEAST_CLUSTERS:
            unit = "clusters with events" if CLUSTER in self._held else "events"
            return Estimate(value, reason=f"Fewer than {LEAST_CLUSTERS} {unit} are too few to resample.")
        count = FEWER_RESAMPLES if self.own.segment or self._rows.height > MANY_ROWS else RESAMPLES
        try:
            drawn = (
                self._renamed(self._rows[rows], copy)
                for rows, copy in resamples(self._clusters, count, self.seed)
            )
            values = np.array([self._value(rows) for rows in drawn])
            moves = [self._value(rows) - value for rows in self._with_one_more()]
        except Undefined as why:
            return Estimate(value, reason=f"There is no interval, because on resampled rows {why}")
        if np.ptp(values) <= 1e-10 * abs(value):
            return Estimate(
                value, reason="Every resample gave the same value, so they cannot show how sure it is."
            )
        return Estimate(value, *bootstrap_ends(value, values, moves, clusters, confidence), "bootstrap")

    def _value(self, rows: pl.DataFrame) -> float:
        try:
            result = self.function(rows.clone())
        except FOREIGN_FAULTS as error:
            unasked = isinstance(error, pl.exceptions.ColumnNotFoundError)
            hint = " List the columns that it reads in its decorator's columns." if unasked else ""
            raise Undefined(f"{self.name} raised {without_cells(error)}.{hint}") from None
        if isinstance(result, bool) or not isinstance(result, Real | Decimal):
            what = "None" if result is None else f"a {type(result).__name__}"
            raise Undefined(f"{self.name} returned {what}, not a number.")
        value, (low, high) = float(result), self.declared.bounds
        if not math.isfinite(value):
            raise Undefined(f"{self.name} returned {'NaN' if math.isnan(value) else value}.")
        if not low - 1e-9 <= value <= high + 1e-9:
            raise Undefined(f"{self.name} returned {value:g}, which no {self.declared.unit} can be.")
        return min(max(value, low), high)

    def _renamed(self, rows: pl.DataFrame, copy: Indexes) -> pl.DataFrame:
        """Give each resampled cluster its own id.

        Otherwise a function that groups by card would merge two draws of one card.
        """
        copies = pl.lit(pl.Series(copy))
        for name in self.own.names.intersection(self.columns):
            stored, column = self._rows[name], pl.col(name)
            if stored.dtype.is_numeric() and stored.count():
                wide = (
                    pl.Float64
                    if stored.dtype.is_float()
                    else pl.Int64
                    if self._is_small(stored)
                    else pl.Int128
                )
                span = int(stored.max()) - int(stored.min()) + 2  # type: ignore[arg-type]
                renamed = column.cast(wide) + copies.cast(wide) * pl.lit(span, wide)
            else:
                text = column.cast(pl.String)
                renamed = pl.when(copies > 0).then(text + "#" + copies.cast(pl.String)).otherwise(text)
            rows = rows.with_columns(renamed.alias(name))
        return rows

    @staticmethod
    def _is_small(whole: pl.Series) -> bool:
        return bool(
            (whole.gather([whole.arg_min() or 0, whole.arg_max() or 0]).cast(pl.Float64).abs() < 1e17).all()
        )

    def _with_one_more(self) -> Iterator[pl.DataFrame]:
        """Yield the rows with one more cluster: events scored lowest or highest, or alerts of a class."""
        rows, risks = self._rows, self._held[RISK].to_numpy()
        events, random = rows[LABEL].to_numpy(), np.random.default_rng([self.seed, 1])
        alerts = rows[ALERT].to_numpy() if ALERT in rows else risks >= np.sort(risks)[-events.sum()]
        extremes = (
            rows.select(pl.col("^(score|alert)$")).row(int(at), named=True)
            for at in (risks.argmin(), risks.argmax())
        )
        changes: list[tuple[Flags, dict[str, object]]] = [(events, scored) for scored in extremes]
        changes += [(alerts, {LABEL: label}) for label in (False, True)]
        for donors, change in changes:
            for donor in random.permutation(np.flatnonzero(donors))[:DONORS]:
                more = rows.filter(donors & (self._clusters == self._clusters[donor]))
                changed = more.with_columns(
                    pl.lit(to, rows[name].dtype).alias(name) for name, to in change.items()
                )
                yield self._renamed(pl.concat([rows, changed]), np.repeat([0, 1], [rows.height, more.height]))
