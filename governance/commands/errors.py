"""Write the missed events, the false alerts and the scores that differ from the log to a file, by id."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from governance.analyses.replication.comparing import LOGGED, Comparison, Precision
from governance.analyses.weak_segments.analysis import column_need
from governance.analyses.weak_segments.columns import meets
from governance.columns import as_text
from governance.commands.render import unaltered_record
from governance.engine.aliases import AMOUNT, LABEL, WEIGHT
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.outputs import staged_file
from governance.progress import Progress, silent
from governance.record import read_record
from governance.record.weak_segments import Condition, WeakSegment
from governance.run.arguments import Where
from governance.run.columns_to_read import holdout_reader
from governance.run.named_files import named_files
from governance.run.row_export import check_rows, export_rows, id_column
from governance.run.row_files import check_suffix
from governance.run.scorers import adopt_training, open_scorer
from governance.run.setup import Setup
from governance.tables import ROW

MISSED, FALSE_ALERT, MISMATCH = "missed event", "false alert", "mismatched score"
_OUTPUT_COLUMNS = ("error", "score", "logged_score", "decision_flipped", AMOUNT, WEIGHT, "weak_segment")
_ALIASES = {"logged_score": LOGGED}


def errors(
    plan: Path,
    out: Path,
    *,
    run: Path | None = None,
    holdout: Where | None = None,
    model: Where | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Counter[str]:
    """Write the file, and count each kind of error. The rows are those that a validation uses."""
    check_suffix(out, "errors")
    segments, searched_sha256 = _weak_segments(run) if run else ([], None)
    with (
        Setup(plan) as setup,
        staged_file(out, force=force, inputs=named_files(setup, plan, holdout, model)) as staged,
    ):
        table = setup.table("holdout", holdout)
        scorer = open_scorer(setup, "model", table, model)
        adopt_training(setup, scorer)
        spec = setup.plan.holdout
        comparison = Comparison(scorer) if scorer.spec.logged_score else None
        if spec.label is None and not comparison:
            raise setup.refusal(("holdout", "label"), "is missing. Without labels, no error is known.")
        if None not in scorer.thresholds and not comparison:
            raise setup.refusal(("model", "threshold"), "is missing. Without one, no row is an alert.")
        searched = {
            condition.column: column_need(condition.column, table, scorer, "a weak segment of the run")
            for segment in segments
            for condition in segment.conditions
        }
        wanted = dict(searched.values()) | (comparison.columns if comparison else {})
        reader = holdout_reader(setup, table, [scorer], wanted)
        has_decisions = spec.label is not None and None in scorer.thresholds
        withheld = [
            row for segment in segments for part in segment.conditions for row in part.values_of_rows or ()
        ]
        if withheld and setup.inputs.by_role["holdout"].sha256 != searched_sha256:
            raise InputError(
                f"{run}: gives a weak segment by the rows of another holdout than {table.name}. "
                "Use that run's holdout, or leave out --run."
            )
        examples: list[pl.DataFrame] = []
        precisions: list[Precision] = []

        def inspect(rows: pl.DataFrame) -> None:
            examples.append(rows.filter(pl.col(ROW).is_in(withheld)))
            if comparison:
                precisions.append(Precision.of(rows[LOGGED]))

        check_rows(reader, progress, inspect)
        comparison = comparison and comparison.rounded_to(sum(precisions, Precision()))
        key, name = id_column(spec.id, reserved=_OUTPUT_COLUMNS)
        aliases = {column: alias for column, (alias, _) in searched.items()}
        segments = [
            _with_values(segment, pl.concat(examples, how="vertical_relaxed"), aliases)
            for segment in segments
        ]

        def lines(rows: pl.DataFrame) -> pl.DataFrame:
            rows = rows.with_columns(scorer.score(rows))
            errors = [_misclassified(rows, scorer)] if has_decisions else []
            if comparison:
                errors.append(_mismatched(rows, comparison))
            rows = pl.concat(errors, how="diagonal_relaxed").sort(ROW, maintain_order=True)
            columns = {name: rows[key]} | {
                column: rows[_ALIASES.get(column, column)]
                for column in _OUTPUT_COLUMNS
                if _ALIASES.get(column, column) in rows
            }
            return pl.DataFrame(
                columns | ({"weak_segment": _worst_segments(rows, segments, aliases)} if run else {})
            )

        kinds = [*((MISSED, FALSE_ALERT) if has_decisions else ()), *([MISMATCH] if comparison else ())]
        counts = Counter(dict.fromkeys(kinds, 0))

        def count(rows: pl.DataFrame) -> None:
            counts.update(dict(rows["error"].value_counts().rows()))
            progress("Scoring", 0, None)

        export_rows(reader, scorer, lines, staged, threads=threads, each_batch=count)
        setup.inputs.confirm()
    return counts


def _misclassified(rows: pl.DataFrame, scorer: Scorer) -> pl.DataFrame:
    return rows.filter(pl.col(LABEL) != pl.col(scorer.alert())).with_columns(
        error=pl.when(LABEL).then(pl.lit(MISSED)).otherwise(pl.lit(FALSE_ALERT)), score=pl.col(scorer.own)
    )


def _mismatched(rows: pl.DataFrame, comparison: Comparison) -> pl.DataFrame:
    own, logged = comparison.scores(rows)
    return rows.with_columns(
        error=pl.lit(MISMATCH),
        score=pl.Series(own),
        decision_flipped=pl.Series(comparison.flipped(rows, logged)),
    ).filter(comparison.differ(own, logged))


def _weak_segments(run: Path) -> tuple[list[WeakSegment], str | None]:
    """Return a run's weak segments, and the hash of the holdout that they were found in."""
    data, name = read_record(run)
    record = unaltered_record(data, Path(name))
    if record.diagnosis is None:
        raise InputError(
            f"{run}: had no search for weak segments. Add 'diagnose: {{}}' to the plan and validate again, "
            "or leave out --run."
        )
    holdout = record.input("holdout")
    return record.weak_segments, holdout.sha256 if holdout else None


def _with_values(segment: WeakSegment, rows: pl.DataFrame, aliases: dict[str, str]) -> WeakSegment:
    """Look up the values that the record gives only by their rows."""

    def looked_up(condition: Condition) -> Condition:
        if condition.values_of_rows is None:
            return condition
        values = rows[aliases[condition.column]].filter(rows[ROW].is_in(condition.values_of_rows))
        return Condition(column=condition.column, values=as_text(values).to_list())

    return segment.model_copy(update={"conditions": [*map(looked_up, segment.conditions)]})


def _worst_segments(
    rows: pl.DataFrame, segments: Sequence[WeakSegment], aliases: dict[str, str]
) -> pl.Series:
    """Return the name of the worst weak segment that each row is in."""
    names = pl.Series(dtype=pl.String).clear(rows.height)
    for segment in reversed(segments):
        met = pl.all_horizontal(
            meets(condition, rows[aliases[condition.column]]) for condition in segment.conditions
        )
        names = names.set(pl.select(met).to_series(), segment.where)
    return names
