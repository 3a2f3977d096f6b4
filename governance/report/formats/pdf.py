"""The report as PDF/A-3b, with the record attached."""

import contextlib
import gc
import io
import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from governance.errors import InputError
from governance.record import RECORD_FILE
from governance.report.sections.front import Room, likely_room, rooms_on_paper
from governance.report.wording import in_utc

if TYPE_CHECKING:
    from governance.report.formats.html import HtmlReport

_VARIANT = "pdf/a-3b"
_EPOCH = "SOURCE_DATE_EPOCH"
# typeface.txt names it first. No font of the machine's has this name, so none can take its place.
_FAMILY = "Governance Roboto"
_FONT_FOLDER = Path(__file__).resolve().parent / "fonts"
_FACES = (
    ("Regular", 400, "normal"),
    ("Bold", 700, "normal"),
    ("Italic", 400, "italic"),
    ("BoldItalic", 700, "italic"),
)


def require_engine() -> None:
    try:
        # WeasyPrint prints its own advice before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint  # noqa: F401
    except OSError as error:
        raise InputError(
            "The PDF needs the Pango library, which could not be loaded. Install it with:\n"
            "  Debian, Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0\n"
            "  Fedora:         sudo dnf install pango\n"
            "  macOS:          brew install pango\n"
            "The other formats work without it: --format json,html,md,junit"
        ) from error


def draw_pdf(document: "HtmlReport", record_json: bytes) -> bytes:
    """Return a run's report."""
    return _without_blanks(partial(_write, document, record_json))


def draw_plain_pdf(page: str) -> bytes:
    """Return any other page as PDF/A, with no attachment and no fitting of its first page."""

    def write(spelled: dict[int, str]) -> tuple[bytes, set[int]]:
        pages = _html(page.translate(spelled)).render(font_config=_fonts(), pdf_variant=_VARIANT)
        return _finish(pages, pdf_variant=_VARIANT)

    return _without_blanks(write)


def _without_blanks(write: Callable[[dict[int, str]], tuple[bytes, set[int]]]) -> bytes:
    """Write the PDF. A character that no font has is spelled out, because PDF/A forbids a blank box."""
    with _no_collection():
        content, missing = write({})
        if missing:
            content, _ = write({code: chr(code).encode("unicode_escape").decode() for code in missing})
    return content


def _html(text: str) -> Any:
    from weasyprint import HTML, URLFetcher

    # It may open no file or address that the HTML names.
    return HTML(string=text, url_fetcher=URLFetcher(allowed_protocols={"data"}))


def _write(document: "HtmlReport", record_json: bytes, spelled: dict[int, str]) -> tuple[bytes, set[int]]:
    """Return the PDF, and the characters in it that no font has."""
    from weasyprint import Attachment

    created = in_utc(document.record.created)
    attachment = Attachment(
        file_obj=io.BytesIO(record_json),
        name=RECORD_FILE,
        description="The record that this report was drawn from",
        created=created,
        modified=created,
        relationship="Source",
    )
    options = {"pdf_variant": _VARIANT, "attachments": [attachment]}
    return _finish(lay_out(document, spelled, **options), **options)


def _finish(pages: Any, **options: object) -> tuple[bytes, set[int]]:
    with _fixed_font_dates():
        content = bytes(pages.write_pdf(**options))
    return content, {code for font in pages.fonts.values() for code in font.missing}


@contextlib.contextmanager
def _fixed_font_dates() -> Iterator[None]:
    """Fix the date that fontTools puts on embedded fonts, which would otherwise follow the clock."""
    before = os.environ.get(_EPOCH)
    os.environ[_EPOCH] = "0"
    try:
        yield
    finally:
        del os.environ[_EPOCH]
        if before is not None:
            os.environ[_EPOCH] = before


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Pause garbage collection. A layout makes a million objects that all live to its end."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _fonts() -> Any:
    from weasyprint import CSS, URLFetcher
    from weasyprint.text.fonts import FontConfiguration

    fonts, folder = FontConfiguration(), _FONT_FOLDER.as_uri()
    rules = (
        f'@font-face {{ font-family: "{_FAMILY}"; font-weight: {weight}; font-style: {style}; '
        f'src: url("{folder}/Roboto-{face}.ttf") }}'
        for face, weight, style in _FACES
    )
    CSS(string="".join(rules), font_config=fonts, url_fetcher=URLFetcher(allowed_protocols={"file"}))
    return fonts


def lay_out(document: "HtmlReport", spelled: dict[int, str], **options: object) -> Any:
    """Return WeasyPrint's pages, with the most that page one can hold. That depends on fonts and names."""
    fonts = _fonts()

    def pages(room: Room, *, front_only: bool = False) -> Any:
        text = document.html(room, front_only=front_only).translate(spelled)
        return _html(text).render(font_config=fonts, **({} if front_only else options))

    def fits(room: Room) -> bool:
        return len(pages(room, front_only=True).pages) == 1

    def first_that_fits(rooms: Sequence[Room]) -> Room:
        return rooms[bisect_left(rooms, True, hi=len(rooms) - 1, key=fits)]

    is_usual = not (document.review or document.record.look.templates)
    if is_usual and (room := likely_room(document.record)):
        whole = pages(room)
        if "page-one-ends" in whole.pages[0].anchors:
            return whole
    room = first_that_fits(rooms_on_paper(document.record))
    if len(document.record.findings) > room.rows:
        room = first_that_fits([replace(room, rows=room.rows + extra) for extra in (6, 4, 2, 0)])
    return pages(room)
