"""The segments that some requirements are about."""

from collections.abc import Sequence

from governance.analyses.base import Run
from governance.analyses.segments.segment_columns import segment_columns
from governance.policy import Requirement


def segment_marks(run: Run, requirements: Sequence[Requirement]) -> dict[str, str]:
    """Return the column of scored rows that names those segments, by the column that divides the rows."""
    named = {column for requirement in requirements for column in requirement.columns}
    has_groups = any(requirement.definition.scope == "groups" for requirement in requirements)
    return {
        division.column: division.mark
        for division in segment_columns(run.plan, run.scorer, run.policy)
        if division.column in named
        or (division.kind == "grades" and "grade" in named)
        or (has_groups and division.reference_group is not None)
    }
