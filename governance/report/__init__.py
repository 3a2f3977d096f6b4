"""Everything that is drawn from a record. The heavy libraries load only for the formats that need them."""

from governance.report.assessment import Review
from governance.report.formats import FILES, check_formats, draw
from governance.report.look import load_look

__all__ = ["FILES", "Review", "check_formats", "draw", "load_look"]
