"""Write each row's id and final score to a file. No label is needed."""

from pathlib import Path

import polars as pl

from governance.engine.aliases import ID
from governance.engine.executor import cores
from governance.engine.passes import MODEL_BATCH_ROWS
from governance.engine.threads import local_executor
from governance.outputs import staged_file
from governance.progress import Progress, silent
from governance.run.arguments import Where
from governance.run.columns_to_read import role_needs
from governance.run.named_files import named_files
from governance.run.row_files import check_suffix, written
from governance.run.scorers import open_scorer
from governance.run.setup import Setup
from governance.tables import ROW, Audit, Reader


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
        reader = Reader(table, role_needs(spec, [ID]) | (scorer.needs or scorer.columns), strict)
        audit = Audit()
        for part in reader.parts:
            for _, batch_audit in reader.check(part):
                audit += batch_audit
                progress("Checking", audit.rows, table.rows)
        total = reader.conclude(audit).rows_used
        key, name = (ID, spec.id if spec.id != "score" else ID) if spec.id else (ROW, "row")

        def scored(rows: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({name: rows[key], "score": scorer.final(rows)})

        batches = (
            batch
            for part in reader.parts
            for rows in reader.read(part)
            for batch in rows.iter_slices(MODEL_BATCH_ROWS)
        )
        with local_executor([scorer.model] if scorer.model else [], threads or cores()) as executor:
            done = 0
            for rows in written(executor.results(scored, batches), staged):
                done += rows.height
                progress("Scoring", done, total)
        setup.inputs.confirm()
    return total
