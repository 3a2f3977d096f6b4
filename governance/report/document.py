"""The report as HTML, which is also what the PDF is laid out from."""

from collections.abc import Sequence

from markupsafe import Markup

from governance.record import CheckedSignoff, Record
from governance.report import verdict
from governance.report.charts import Charts
from governance.report.engine import Engine
from governance.report.front import ON_SCREEN, Room, front_page
from governance.report.gauges import Gauges
from governance.report.lookup import Lookup
from governance.report.outline import Outline
from governance.report.palette import palette
from governance.report.wording import Wording, in_utc

# Functions are handed over one by one: through a module, a template could reach that module's imports.
VERDICT_NAMES = {
    "decisions": verdict.DECISIONS,
    "grounds": verdict.grounds,
    "is_fragile": verdict.is_fragile,
    "judgement": verdict.judgement,
    "measured": verdict.measured,
    "signature": verdict.signature,
    "status_counts": verdict.status_counts,
    "worst_first": verdict.worst_first,
}


class Document:
    def __init__(self, record: Record, sha256: str, signoffs: Sequence[CheckedSignoff]) -> None:
        self.record = record
        say, find, colours = Wording(record), Lookup(record), palette(record.look.colour)
        names = {
            "record": record,
            "look": record.look,
            "sha256": sha256,
            "created": in_utc(record.created).isoformat(timespec="seconds"),
            "signoffs": sorted(signoffs, key=lambda checked: (in_utc(checked.signoff.dated), checked.file)),
            "say": say,
            "find": find,
            "colours": colours,
            "charts": Charts(record, say, find, colours),
            "gauges": Gauges(colours),
            "outline": Outline(),
        }
        self._engine = Engine(record.look.templates, VERDICT_NAMES | names)
        # The sections come first, because page one and the contents refer to their numbers.
        self._sections = Markup(self._engine.render("sections.html"))

    def html(self, room: Room = ON_SCREEN, *, front_only: bool = False) -> str:
        sections = None if front_only else self._sections
        return self._engine.page("report.html", front=front_page(self.record, room), sections=sections)
