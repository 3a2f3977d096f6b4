"""The rules as a Pandera schema, which finds the rows that break them."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any

import polars as pl

from governance.tables.rules.row_rules import Rule

if TYPE_CHECKING:
    from pandera.polars import Check, DataFrameSchema, PolarsData

_FIRST_USE = Lock()


@cache
def pandera() -> Any:
    """Load Pandera and its back end on one thread, and undo what it sets in the environment for Spark."""
    with _FIRST_USE:
        unset = {"SPARK_LOCAL_IP", "PYARROW_IGNORE_TIMEZONE"} - set(os.environ)
        import pandera.polars as pa

        pa.DataFrameSchema(checks=[pa.Check(lambda _: True)]).validate(pl.DataFrame())
        for name in unset:
            os.environ.pop(name, None)
    return pa


def check_of(
    rules: Sequence[Rule], typed: Callable[[pl.LazyFrame], pl.LazyFrame] = pl.LazyFrame.lazy, **options: int
) -> "Check":
    """Return one check for rules that say the same of different columns."""
    broken = pl.any_horizontal(rule.broken for rule in rules)

    def holds(data: "PolarsData") -> pl.LazyFrame | bool:
        rows = typed(data.lazyframe).select(~broken.fill_null(False)).collect(engine="in-memory")
        return rows.to_series().all() or rows.lazy()

    check: Check = pandera().Check(holds, name=rules[0].text, error=f"must be {rules[0].text}", **options)
    return check


class Schema:
    """A Pandera schema that coerces nothing.

    Pandera spends a millisecond on each check, so a batch first meets all the rules in one. If it fails, it
    meets the rules that say the same of different columns, and then each of those.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules: dict[str, list[Rule]] = {}
        for rule in rules:
            self.rules.setdefault(rule.text, []).append(rule)
        self.checks = [check_of(alike, n_failure_cases=1) for alike in self.rules.values()]
        self.pandera: DataFrameSchema = pandera().DataFrameSchema(
            checks=[check_of(rules, n_failure_cases=1)] if rules else []
        )

    def breaches(self, batch: pl.DataFrame) -> list[tuple[Rule, pl.Series]]:
        """Return each broken rule with its rows, whatever Pandera's environment variables say."""
        from pandera.config import ValidationDepth, config_context

        depth = ValidationDepth.SCHEMA_AND_DATA
        with config_context(validation_enabled=True, validation_depth=depth, use_narwhals_backend=False):
            try:
                self.pandera.validate(batch)
            except pandera().errors.SchemaError:
                alike = zip(self.checks, self.rules.values(), strict=True)
                suspects = (
                    rule for check, rules in alike if _failing(check, batch) is not None for rule in rules
                )
                each = ((rule, _failing(check_of([rule]), batch)) for rule in suspects)
                if broken := [(rule, rows) for rule, rows in each if rows is not None]:
                    return broken
                raise
        return []


def _failing(check: "Check", batch: pl.DataFrame) -> pl.Series | None:
    passed: pl.Series = check(batch.lazy()).check_output.collect().to_series()
    return None if passed.all() else ~passed
