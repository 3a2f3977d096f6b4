"""Many runs, as a view of every model for people and as one file for programs."""

from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, time

from governance.report.history.board import board_rows
from governance.report.history.data import history_json
from governance.report.history.page import history_page
from governance.report.history.reuse import holdouts_of
from governance.report.history.runs import RunSummary, by_model, limited

PAGE, DATA = "history.html", "history.json"
FILES = {"html": PAGE, "pdf": "history.pdf", "xlsx": "history.xlsx", "json": DATA}

__all__ = ["DATA", "FILES", "PAGE", "RunSummary", "by_model", "draw_history", "limited"]


def draw_history(
    runs: Sequence[RunSummary], formats: Collection[str] = ("html",), as_of: date | None = None
) -> dict[str, bytes]:
    """Return each file's bytes by its name. What is overdue is judged on `as_of`, by default today."""
    as_of = as_of or datetime.now(UTC).date()
    models, holdouts = by_model(runs), holdouts_of(runs)
    board = board_rows(models, as_of)
    files = {}
    if "html" in formats:
        files[PAGE] = history_page(board, models, holdouts).encode()
    if "pdf" in formats:
        from governance.report.formats.pdf import draw_plain_pdf

        files[FILES["pdf"]] = draw_plain_pdf(history_page(board, models, holdouts, on_paper=True))
    if "xlsx" in formats:
        from governance.report.formats.workbook import draw_tables
        from governance.report.history.sheets import history_sheets

        created = datetime.combine(as_of, time(), UTC)
        files[FILES["xlsx"]] = draw_tables("Model history", created, history_sheets(board, models))
    return files | {DATA: history_json(board, models, holdouts)}
