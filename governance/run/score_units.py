"""Tell whether the scores that stand beside a column of grades are PDs or points, and which way they run."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from governance.columns import Need
from governance.errors import InputError
from governance.plan import HoldoutSpec, ModelSpec
from governance.record.scoring import Grade, ScoreScale
from governance.tables import Reader, Table


def scale_beside_grades(spec: ModelSpec, grades: Sequence[Grade], table: Table) -> ScoreScale | None:
    """Return the scale of points, or None for PDs. The grades show the direction, so no label is used."""
    cut_in_points = not all(0 <= cut <= 1 for cut in spec.cuts)
    rows = _scores_and_pds(spec, grades, table)
    # A few stray values are bad PDs, which the holdout's rules report.
    outside = (~rows["score"].is_between(0, 1)).sum()
    if outside <= rows.height / 2 and not (cut_in_points and rows.is_empty()):
        if cut_in_points:
            raise InputError(
                f"{table.name}: '{spec.score}' holds PDs, but a threshold is not from 0 to 1.",
                "Give it as a PD. If the scores are points, add 'scale'.",
            )
        return None
    agreement = rows.select(pl.corr("score", "pd", method="spearman")).item() if rows.height else None
    return ScoreScale(higher_is="riskier" if agreement is not None and agreement > 0 else "safer")


def _scores_and_pds(spec: ModelSpec, grades: Sequence[Grade], table: Table) -> pl.DataFrame:
    """Return the performing obligors. Whatever is wrong with the table is left for the run to report."""
    pds = {grade.name: grade.pd for grade in grades if not grade.is_default}
    batches = [pl.DataFrame(schema={"score": pl.Float64, "pd": pl.Float64})]
    if spec.score and spec.grade:
        needs = {
            "score": Need(spec.score, "number", any_units=True),
            "grade": Need(spec.grade, "category", known=tuple(pds)),
        }
        pd = pl.col("grade").replace_strict(pds, default=None, return_dtype=pl.Float64)
        with suppress(InputError):
            reader = Reader(table, needs, HoldoutSpec())
            checked = (rows for part in reader.parts for rows, _ in reader.check(part))
            batches += [rows.select(pl.col("score").cast(pl.Float64), pd=pd) for rows in checked]
    return pl.concat(batches).drop_nulls()
