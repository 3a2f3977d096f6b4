"""What has changed in a review: the grid of segments by period, and what each remedy would regain."""

from governance.formatting import figure
from governance.record.review.cells import parts
from governance.record.review.changes import GridCell, GridRow, Regain
from governance.report.sections.base import Presenter
from governance.report.sections.front import Front, has_short_form
from governance.report.wording import clipped

_ROWS_ON_PAGE_ONE = 10
_LEAST_REASONS = 3
"""With room for fewer reasons, page one has none for the grid."""
_MARKS = {"green": "·", "amber": "Amber", "red": "Red", "grey": "Grey"}
_REMEDIES = {"recalibrate": "Recalibrate", "move_threshold": "Move the threshold", "retrain": "Retrain"}
_FIGURES = {
    "observed_expected": "Observed / expected",
    "log_loss": "Log loss",
    "recall": "Recall",
    "alert_rate": "Alert rate",
    "roc_auc": "ROC-AUC",
}


class ChangesPresenter(Presenter):
    def grid_is_on(self, front: Front | None) -> bool:
        """Whether page one holds the grid."""
        grid = self._record.grid
        has_room = front is not None and front.room.reasons >= _LEAST_REASONS and has_short_form(self._record)
        return has_room and grid is not None and len(grid.rows) <= _ROWS_ON_PAGE_ONE

    @staticmethod
    def row_name(row: GridRow) -> str:
        if row.segment is None:
            return "All rows"
        values = (f"{clipped(part.column, 16, 4)} {part.value or 'missing'}" for part in parts(row.segment))
        return clipped(", ".join(values), 40, 12)

    @staticmethod
    def period_name(period: str) -> tuple[str, str]:
        """Return the year, and the rest of the name."""
        year, _, rest = period.partition("-")
        return year, rest

    @staticmethod
    def mark(cell: GridCell | None) -> str:
        return _MARKS[cell.light] if cell else ""

    def regain(self, regain: Regain) -> tuple[str, str, str, str]:
        is_share = regain.metric in ("recall", "alert_rate")
        ends = (
            figure(end, "share" if is_share else "number") for end in (regain.without, regain.with_remedy)
        )
        without, with_remedy = ends
        return (
            self._say.words(_REMEDIES[regain.remedy]),
            self._say.words(_FIGURES[regain.metric]),
            without,
            with_remedy,
        )
