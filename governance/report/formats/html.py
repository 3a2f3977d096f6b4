"""The report as HTML, which is also what the PDF is laid out from."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from governance.errors import InputError
from governance.formatting import printable
from governance.record import CheckedSignoff, Record, Signoff
from governance.record.migration import earlier_templates
from governance.record.vocabulary import DECISIONS
from governance.report import verdict
from governance.report.conclusion import next_step, peoples_decision
from governance.report.layout.gauges import Gauges
from governance.report.layout.outline import Outline
from governance.report.layout.palette import palette
from governance.report.layout.templating import Engine, has_section
from governance.report.lookup import Lookup
from governance.report.presenters import PRESENTERS
from governance.report.sections.assessment import Review
from governance.report.sections.front import ON_SCREEN, Room, front_page, has_short_form
from governance.report.wording import Wording, in_utc
from governance.report.words import reworded

# Functions are handed over one by one: through a module, a template could reach that module's imports.
_HANDED = (
    "changed_checks",
    "changes",
    "decision",
    "grounds",
    "headings",
    "other_caveats",
    "is_fragile",
    "judgement",
    "measured",
    "signature",
    "state",
    "status_counts",
    "worst_first",
)
VERDICT_NAMES = {name: getattr(verdict, name) for name in _HANDED}
# Only sections.html places these parts of the record, so a firm's own may leave them out.
_PLACED_BY_LIST = (
    *("findings", "model", "calibration", "segments", "drift", "leakage", "challenger"),
    *("sensitivity", "latency", "methods", "glossary"),
)


class HtmlReport:
    def __init__(
        self,
        record: Record,
        sha256: str,
        signoffs: Sequence[CheckedSignoff],
        review: Review | None = None,
        earlier_rejections: Sequence[Signoff] = (),
    ) -> None:
        self.record = record = reworded(record)
        self.review = review
        say, find, colours = Wording(record), Lookup(record), palette(record.look.colour)
        self._find, self._outline = find, Outline()
        people = peoples_decision(record, signoffs, earlier_rejections)
        names = {
            "record": record,
            "decisions": DECISIONS[record.policy.purpose],
            "look": record.look,
            "sha256": sha256,
            "created": in_utc(record.created).isoformat(timespec="seconds"),
            "signoffs": sorted(signoffs, key=lambda checked: (in_utc(checked.signoff.dated), checked.file)),
            "review": review,
            "people": people,
            "next_step": next_step(record, people),
            "say": say,
            "find": find,
            "present": {name: presenter(record, say, find) for name, presenter in PRESENTERS.items()},
            "colours": colours,
            "gauges": Gauges(colours),
            "outline": self._outline,
            "further": self._further,
        }
        self._names = VERDICT_NAMES | names
        self._unused_templates: list[str] = []
        if earlier := earlier_templates(record.format, record.look.templates):
            self._use_those_that_draw(earlier)
        else:
            self._use(record.look.templates)

    def html(self, room: Room = ON_SCREEN, *, front_only: bool = False) -> str:
        front = front_page(self.record, room)
        sections = None
        # The sections come first, because page one and the contents refer to their numbers.
        if not (front_only and self._outline.headings):
            for state in (self._outline, self._find, self._engine.included):
                state.clear()
            # A firm's own page one may leave out anything.
            is_ours = not self._templates.keys() & {"front.html", "report.html"}
            parts = ["sections.html", "further.html"]
            if (
                is_short := room is not ON_SCREEN
                and has_short_form(self.record)
                and "sections.html" not in self._templates
            ):
                parts = ["sections-short.html"]
            if self.review:
                parts.insert(0, "sections/assessment.html")
            drawn = (
                self._engine.render(part, page_one=front if is_ours else None, is_short=is_short)
                for part in parts
            )
            sections = self._unused_notice() + Markup("".join(drawn))
        return self._engine.page("report.html", front=front, sections=None if front_only else sections)

    def _use(self, templates: Mapping[str, str]) -> None:
        self._templates = templates
        self._engine = Engine(templates, self._names, self.record.look.words)

    def _use_those_that_draw(self, templates: Mapping[str, str]) -> None:
        """Use a stored record's templates. Nobody can correct them, so shipped ones replace any that fail."""
        if self._draws(templates):
            return
        kept: dict[str, str] = {}
        # The other templates may call the firm's macros.
        for name in sorted(templates, key=lambda name: (name != "macros.html", name)):
            if self._draws(kept | {name: templates[name]}):
                kept[name] = templates[name]
        self._unused_templates = sorted(templates.keys() - kept.keys())
        self._use(kept)

    def _draws(self, templates: Mapping[str, str]) -> bool:
        try:
            self._use(templates)
            self.html()
        except InputError:
            return False
        finally:
            self._outline.clear()
        return True

    def _unused_notice(self) -> Markup:
        if not self._unused_templates:
            return Markup()
        return Markup(
            '<p class="note">This record carries templates that were written for an earlier release. '
            "These no longer draw, so the shipped ones stand in for them: {}.</p>"
        ).format(printable(", ".join(self._unused_templates)))

    def _further(self) -> list[str]:
        """Name the record's parts that hold something and have a template, but have not been drawn."""
        held = (
            name for name, part in self.record if part and name not in _PLACED_BY_LIST and has_section(name)
        )
        return [name for name in held if f"sections/{name}.html" not in self._engine.included]
