"""Write each row's id and final score to a file. No label is needed."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import polars as pl

from governance.commands.arguments import Where
from governance.commands.needs import role_needs
from governance.commands.protection import named_files
from governance.commands.scorers import open_scorer
from governance.commands.setup import Setup
from governance.engine.aliases import ID
from governance.engine.executor import cores
from governance.engine.passes import MODEL_BATCH_ROWS
from governance.engine.threads import local_executor
from governance.errors import InputError
from governance.outputs import staged_file
from governance.progress import Progress, silent
from governance.tables import ROW, Audit, Reader

_FORMULA = r"^([=@\t\r]|[+-].*[^0-9.])"
"""What a spreadsheet would run. Signed numbers are not among them."""


def score(
    plan: Path,
    out: Path,
    *,
    holdout: Where | None = None,
    model: Where | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> int:
    """Return the number of rows. Every row is scored, or none: nothing is set aside or left out."""
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{out}: scores are written as Parquet or CSV. End the name with .parquet or .csv.")
    with (
        Setup(plan) as setup,
        staged_file(out, force=force, inputs=named_files(setup, plan, holdout, model)) as staged,
    ):
        spec = setup.plan.holdout
        table = setup.table("holdout", holdout, labelled=False)
        scorer = open_scorer(setup, "model", table, model)
        outcome = {name.casefold() for name in (spec.label, spec.weight) if name}
        rules = {name: rule for name, rule in spec.columns.items() if name.casefold() not in outcome}
        strict = spec.model_copy(update={"columns": rules, "max_bad_share": 0, "maturity_days": None})
        reader = Reader(table, role_needs(spec, [ID]) | (scorer.needs or scorer.columns), strict)
        audit = Audit()
        for part in reader.parts:
            for _, found in reader.check(part):
                audit += found
                progress("Checking", audit.rows, table.rows)
        total = reader.conclude(audit).rows_used
        key, name = (ID, spec.id if spec.id != "score" else ID) if spec.id else (ROW, "row")

        def scored(rows: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({name: rows[key], "score": scorer.final(rows)})

        batches = (
            one
            for part in reader.parts
            for rows in reader.read(part)
            for one in rows.iter_slices(MODEL_BATCH_ROWS)
        )
        with local_executor([scorer.model] if scorer.model else [], threads or cores()) as executor:
            write = _write_csv if out.suffix.lower() == ".csv" else _write_parquet
            done = 0
            for rows in write(executor.results(scored, batches), staged):
                done += rows
                progress("Scoring", done, total)
        setup.inputs.confirm()
    return total


def _write_csv(batches: Iterator[pl.DataFrame], path: Path) -> Iterator[int]:
    with path.open("wb") as file:
        for index, rows in enumerate(batches):
            if not index:
                file.write(_inert(pl.DataFrame([[name] for name in rows.columns])))
            file.write(_inert(rows))
            yield rows.height


def _inert(rows: pl.DataFrame) -> bytes:
    """Return CSV lines in which text that looks like a formula starts with an apostrophe."""
    return (
        rows.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
        .write_csv(include_header=False)
        .encode()
    )


def _write_parquet(batches: Iterator[pl.DataFrame], path: Path) -> Iterator[int]:
    from pyarrow.parquet import ParquetWriter

    first = next(batches)
    with ParquetWriter(path, first.to_arrow().schema) as writer:
        for rows in chain([first], batches):
            writer.write_table(rows.to_arrow())
            yield rows.height
