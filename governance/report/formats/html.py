"""The report as HTML, which is also what the PDF is laid out from."""

from collections.abc import Sequence

from markupsafe import Markup

from governance.record import CheckedSignoff, Record
from governance.record.vocabulary import DECISIONS
from governance.report import verdict
from governance.report.layout.gauges import Gauges
from governance.report.layout.outline import Outline
from governance.report.layout.palette import palette
from governance.report.layout.templating import Engine, has_section
from governance.report.lookup import Lookup
from governance.report.sections.assessment import Review
from governance.report.sections.charts import Charts
from governance.report.sections.front import ON_SCREEN, Room, front_page
from governance.report.sections.monitoring import Monitoring
from governance.report.sections.ratings import Rating
from governance.report.sections.readings import Readings
from governance.report.sections.selection import Selection
from governance.report.wording import Wording, in_utc
from governance.report.words import reworded

# Functions are handed over one by one: through a module, a template could reach that module's imports.
_HANDED = (
    "changed_checks",
    "decision",
    "grounds",
    "headings",
    "other_caveats",
    "is_fragile",
    "judgement",
    "measured",
    "signature",
    "status_counts",
    "worst_first",
)
VERDICT_NAMES = {name: getattr(verdict, name) for name in _HANDED}
# A firm's own sections.html may leave these out on purpose. It cannot know the ones that came later.
_RELEASE_1 = (
    *("findings", "model", "calibration", "segments", "drift", "leakage", "challenger"),
    *("sensitivity", "latency", "methods", "glossary"),
)


class HtmlReport:
    def __init__(
        self, record: Record, sha256: str, signoffs: Sequence[CheckedSignoff], review: Review | None = None
    ) -> None:
        self.record = record = reworded(record)
        self.review = review
        say, find, colours = Wording(record), Lookup(record), palette(record.look.colour)
        charts = Charts(record, say, find, colours)
        self._find, self._outline = find, Outline()
        names = {
            "record": record,
            "decisions": DECISIONS[record.policy.purpose],
            "look": record.look,
            "sha256": sha256,
            "created": in_utc(record.created).isoformat(timespec="seconds"),
            "signoffs": sorted(signoffs, key=lambda checked: (in_utc(checked.signoff.dated), checked.file)),
            "review": review,
            "say": say,
            "find": find,
            "pick": Selection(record, say, find),
            "read": Readings(record, say, find, charts),
            "watch": Monitoring(record, say, find, colours),
            "rating": Rating(record, say, find, colours),
            "colours": colours,
            "charts": charts,
            "gauges": Gauges(colours),
            "outline": self._outline,
            "further": self._further,
        }
        self._engine = Engine(record.look.templates, VERDICT_NAMES | names, record.look.words)

    def html(self, room: Room = ON_SCREEN, *, front_only: bool = False) -> str:
        front = front_page(self.record, room)
        sections = None
        # The sections come first, because page one and the contents refer to their numbers.
        if not (front_only and self._outline.headings):
            for state in (self._outline, self._find, self._engine.included):
                state.clear()
            # A firm's own page one may leave out anything.
            is_ours = not self.record.look.templates.keys() & {"front.html", "report.html"}
            parts = ["sections/assessment.html"] * bool(self.review) + ["sections.html", "further.html"]
            drawn = (self._engine.render(part, page_one=front if is_ours else None) for part in parts)
            sections = Markup("".join(drawn))
        return self._engine.page("report.html", front=front, sections=None if front_only else sections)

    def _further(self) -> list[str]:
        """Name the record's parts that hold something and have a template, but have not been drawn."""
        held = (name for name, part in self.record if part and name not in _RELEASE_1 and has_section(name))
        return [name for name in held if f"sections/{name}.html" not in self._engine.included]
