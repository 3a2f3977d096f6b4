"""Many runs, as one page for people and one file for programs."""

from collections.abc import Sequence

from governance.report.history.data import history_json
from governance.report.history.page import history_page
from governance.report.history.reuse import holdouts_of
from governance.report.history.runs import RunSummary, by_model, limited

PAGE, DATA = "history.html", "history.json"

__all__ = ["DATA", "PAGE", "RunSummary", "by_model", "draw_history", "limited"]


def draw_history(runs: Sequence[RunSummary]) -> dict[str, bytes]:
    """Return each file's bytes by its name."""
    models, holdouts = by_model(runs), holdouts_of(runs)
    return {PAGE: history_page(models, holdouts).encode(), DATA: history_json(models, holdouts)}
