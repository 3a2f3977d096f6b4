"""Everything that is drawn from a record. The heavy libraries load only for the formats that need them."""

from governance.report.formats import FILES, check_formats, draw
from governance.report.layout.look import load_look
from governance.report.sections.assessment import Review

__all__ = ["FILES", "Review", "check_formats", "draw", "load_look"]
