"""A plan's rules for its holdout, as a schema for the user's own pipeline."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from governance.columns import Need
from governance.plan import HoldoutSpec
from governance.run.columns_to_read import holdout_reader, role_needs
from governance.run.scorers import adopt_training, open_scorer
from governance.run.setup import PlanArgument, Setup
from governance.tables import Reader, Table
from governance.tables.formats.frames import FrameTable
from governance.tables.rules.schema import check_of, pandera

if TYPE_CHECKING:
    from pandera.polars import DataFrameSchema, PolarsData


class _EmptyTable(FrameTable):
    """An empty table that has whatever columns are asked of it."""

    def find(self, name: str) -> str:
        self.schema[name] = pl.Null()
        return name


def table_schema(plan: PlanArgument) -> "DataFrameSchema":
    setup, pa = Setup(plan), pandera()
    holdout = setup.plan.holdout
    if holdout.declined:  # which rows need a label depends on other columns, so only the whole table can show
        without = holdout.model_copy(update={"declined": None, "propensity": None, "unlabelled": "keep"})
        setup.plan = setup.plan.model_copy(update={"holdout": without})
    reader = _reader(setup, _EmptyTable(pl.DataFrame(), setup.plan.holdout, "holdout"))
    roles = {need.column for need in reader.needs.values() if need.kind in ("label", "time")}
    columns = {name: pa.Column(nullable=True) for name in reader.columns}

    def typed(name: str, rows: pl.LazyFrame) -> pl.LazyFrame:
        return reader.typed(rows.select(pl.selectors.by_name({name, *roles})).collect()).lazy()

    def whole_table(data: "PolarsData") -> bool:
        table = FrameTable(data.lazyframe.collect(), reader.spec, "holdout")
        if holdout.declined:
            needs = reader.needs | role_needs(holdout)
            strict = holdout.model_copy(update={"max_bad_share": 0})
            return bool(
                Reader(table, needs, strict, keep_unlabelled=holdout.unlabelled == "keep").check_all()
            )
        lenient = reader.spec.model_copy(update={"max_bad_share": 1})
        return bool(_like(reader, table, lenient).check_all())

    for rule in reader.rules:
        columns[rule.column.stored].checks.append(check_of([rule], partial(typed, rule.column.stored)))
    schema: DataFrameSchema = pa.DataFrameSchema(columns, [pa.Check(whole_table)], name="holdout")
    return schema


def _reader(setup: Setup, table: Table) -> Reader:
    scorers = [open_scorer(setup, "model", table)]
    adopt_training(setup, scorers[0])
    if setup.plan.challenger or setup.plan.baseline:
        scorers.append(open_scorer(setup, "baseline" if setup.plan.baseline else "challenger", table))
    segments = setup.plan.holdout.segments
    wanted = {f"by {s.column}": Need(s.column, "number" if s.bands else "category") for s in segments}
    reader = holdout_reader(setup, table, scorers, wanted)
    return _like(reader, table, reader.spec)


def _like(reader: Reader, table: Table, spec: HoldoutSpec) -> Reader:
    """Return a reader with the same needs. A schema judges every row, so it leaves out no default grade."""
    return Reader(
        table, reader.needs, spec, keep_unlabelled=reader.keep_unlabelled, keep_immature=reader.keep_immature
    )
