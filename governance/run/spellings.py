"""Find out how training spelled a table's categories, for a model that keeps only their hashes.

The reader tidies a text file's values: it drops the spaces around them, and takes 2.0 for 2. A model that
lists its categories is matched to those. CatBoost lists none, so it is asked about each spelling.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain

import polars as pl

from governance.columns import as_text
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.tables import Part, Table
from governance.tables.values.categories import as_if_typed
from governance.tables.values.fields import is_text

ASKED_VALUES = 200
"""The model is asked about the commonest. Rarer ones take the spelling that it knew most often."""

_SPELLINGS = ("stored", "read", "as_float")


def learn_spellings(scorer: Scorer, table: Table) -> None:
    """Add this table's categories to `scorer.spellings`."""
    model = scorer.model
    if model is None:
        return
    columns = {
        name: stored
        for name in model.hashed_categories
        if (stored := table.find(name)) and (stored in table.untyped or table.schema[stored].is_numeric())
    }

    def count(part: Part) -> list[tuple[str, pl.DataFrame]]:
        return [
            (name, raw.cells[stored].rename("stored").drop_nulls().value_counts())
            for raw in table.batches(part, list(dict.fromkeys(columns.values())))
            for name, stored in columns.items()
        ]

    counts: dict[str, list[pl.DataFrame]] = {name: [] for name in columns}
    for name, counted in chain.from_iterable(table.each_part(count)) if columns else ():
        counts[name].append(counted)
    for name, batches in counts.items():
        if not batches:
            continue
        totals = pl.concat(batches).group_by("stored").sum().sort("count", "stored", descending=True)
        values = _candidates(totals["stored"])
        chosen = _choose(values, partial(model.recognises, name))
        _refuse_twins(chosen, name, table)
        chosen = chosen.sort("known", descending=True, maintain_order=True).unique("read", keep="first")
        changed = chosen.filter(pl.col("read") != pl.col("trained"))
        if changed.height:
            new = dict(changed.select("read", "trained").iter_rows())
            scorer.spellings[name] = new | scorer.spellings.get(name, {})


def _candidates(stored: pl.Series) -> pl.DataFrame:
    """Return each value as the file has it, as the reader gives it, and as text made from a float."""
    if is_text(stored.dtype):
        stored = stored.cast(pl.String)
        read = as_if_typed(stored.str.strip_chars())
    else:
        stored = read = as_text(stored)
    values = pl.DataFrame({"stored": stored, "read": read}).filter(pl.col("read") != "")
    values = values.with_columns(as_float=pl.col("read").str.replace(r"^(-?(?:0|[1-9]\d*))$", "${1}.0"))
    in_doubt = (pl.col("stored") != pl.col("read")) | (pl.col("as_float") != pl.col("read"))
    return values.filter(in_doubt.any().over("read"))


def _choose(values: pl.DataFrame, recognises: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """Add each value's spelling in training, and whether the model was seen to know it."""
    asked = values.head(ASKED_VALUES)
    distinct = pl.concat([asked[spelling] for spelling in _SPELLINGS]).unique(maintain_order=True)
    known = distinct.filter(recognises(distinct)).to_list() if len(distinct) else []
    usual = max(("read", *_SPELLINGS), key=lambda spelling: asked[spelling].is_in(known).sum())
    first_known = pl.coalesce(pl.when(pl.col(name).is_in(known)).then(name) for name in _SPELLINGS)
    return values.select(
        "read", trained=first_known.fill_null(pl.col(usual)), known=first_known.is_not_null()
    )


def _refuse_twins(chosen: pl.DataFrame, name: str, table: Table) -> None:
    if chosen.filter("known").unique(["read", "trained"])["read"].is_duplicated().any():
        raise InputError(
            f"the model tells apart categories of '{name}' that differ only by spaces or a final .0, "
            "which this format does not keep.",
            "Give the table as Parquet.",
            place=table.name,
        )
