"""Write each row's id and final score to a file, with reasons or contributions. No label is needed."""

from pathlib import Path

import polars as pl

from governance.engine.passes import MODEL_BATCH_ROWS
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
    reasons: int = 0,
    contributions: bool = False,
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
        explaining = None
        if reasons or contributions:
            from governance.run.explaining_rows import RowExplaining

            explaining = RowExplaining(setup, scorer, reasons, contributions=contributions)
        outcome = {name.casefold() for name in (spec.label, spec.weight) if name}
        rules = {name: rule for name, rule in spec.columns.items() if name.casefold() not in outcome}
        strict = spec.model_copy(update={"columns": rules, "max_bad_share": 0, "maturity_days": None})
        needs = scorer.columns if reasons else scorer.needs or scorer.columns
        reader = Reader(table, id_needs(spec, scorer) | needs, strict)
        total, done = check_rows(reader, progress, explaining.see if explaining else lambda rows: None), 0
        explanations = explaining.ready(reader, threads, progress) if explaining else None
        key, name = id_column(spec.id, reserved=["score", *(explanations.names if explanations else ())])

        def scored(rows: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({name: rows[key], "score": scorer.final(rows)}).hstack(
                explanations.columns(rows) if explanations else []
            )

        def count(rows: pl.DataFrame) -> None:
            nonlocal done
            done += rows.height
            progress("Scoring", done, total)

        batch_rows = explanations.batch_rows if explanations else MODEL_BATCH_ROWS
        export_rows(reader, scorer, scored, staged, threads=threads, each_batch=count, batch_rows=batch_rows)
        setup.inputs.confirm()
    return total
