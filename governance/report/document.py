"""The report as HTML, which is also what the PDF is laid out from."""

from collections.abc import Sequence

from markupsafe import Markup

from governance.record import CheckedSignoff, Record
from governance.report import verdict
from governance.report.assessment import Review
from governance.report.charts import Charts
from governance.report.engine import Engine, has_section
from governance.report.front import ON_SCREEN, Room, front_page
from governance.report.gauges import Gauges
from governance.report.lookup import Lookup
from governance.report.monitoring import Monitoring
from governance.report.outline import Outline
from governance.report.palette import palette
from governance.report.readings import Readings
from governance.report.wording import Wording, in_utc

# Functions are handed over one by one: through a module, a template could reach that module's imports.
_HANDED = ("grounds", "is_fragile", "judgement", "measured", "signature", "status_counts", "worst_first")
VERDICT_NAMES = {"decisions": verdict.DECISIONS} | {name: getattr(verdict, name) for name in _HANDED}
# A firm's own sections.html may leave these out on purpose. It cannot know the ones that came later.
_RELEASE_1 = (
    "findings",
    "model",
    "calibration",
    "segments",
    "drift",
    "leakage",
    "challenger",
    "sensitivity",
    "latency",
    "methods",
    "glossary",
)


class Document:
    def __init__(
        self, record: Record, sha256: str, signoffs: Sequence[CheckedSignoff], review: Review | None = None
    ) -> None:
        self.record = record
        say, find, colours = Wording(record), Lookup(record), palette(record.look.colour)
        charts = Charts(record, say, find, colours)
        names = {
            "record": record,
            "look": record.look,
            "sha256": sha256,
            "created": in_utc(record.created).isoformat(timespec="seconds"),
            "signoffs": sorted(signoffs, key=lambda checked: (in_utc(checked.signoff.dated), checked.file)),
            "say": say,
            "find": find,
            "colours": colours,
            "charts": charts,
            "read": Readings(record, say, find, charts),
            "review": review,
            "watch": Monitoring(record, say, find, colours),
            "further": self._further,
            "gauges": Gauges(colours),
            "outline": Outline(),
        }
        self._engine = Engine(record.look.templates, VERDICT_NAMES | names)
        # The sections come first, because page one and the contents refer to their numbers.
        parts = [self._engine.render("sections/assessment.html")] if review else []
        parts += [self._engine.render("sections.html"), self._engine.render("further.html")]
        self._sections = Markup("".join(parts))

    def _further(self) -> list[str]:
        """Name the record's parts that hold something and have a template, but have not been drawn."""
        held = (name for name, part in self.record if part and name not in _RELEASE_1 and has_section(name))
        return [name for name in held if f"sections/{name}.html" not in self._engine.included]

    def html(self, room: Room = ON_SCREEN, *, front_only: bool = False) -> str:
        sections = None if front_only else self._sections
        return self._engine.page("report.html", front=front_page(self.record, room), sections=sections)
