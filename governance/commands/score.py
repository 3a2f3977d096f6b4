"""Write each row's id and final score to a file. No label is needed."""

from pathlib import Path

import polars as pl

from governance.outputs import staged_file
from governance.progress import Progress, silent
from governance.run.arguments import Where
from governance.run.columns_to_read import id_needs
from governance.run.named_files import named_files
from governance.run.row_export import check_rows, export_rows, id_column
from governance.run.row_files import check_suffix
from governance.run.scorers import open_scorer
from governance.run.setup import Setup
from governance.tables import Reader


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
    """Write the scores, and return the number of rows. Every row is scored, or none is."""
    check_suffix(out, "scores")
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
        reader = Reader(table, id_needs(spec, scorer) | (scorer.needs or scorer.columns), strict)
        total, done = check_rows(reader, progress), 0
        key, name = id_column(spec.id, reserved=["score"])

        def scored(rows: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({name: rows[key], "score": scorer.final(rows)})

        def count(rows: pl.DataFrame) -> None:
            nonlocal done
            done += rows.height
            progress("Scoring", done, total)

        export_rows(reader, scorer, scored, staged, threads=threads, each_batch=count)
        setup.inputs.confirm()
    return total
