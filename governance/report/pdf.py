"""The report as PDF/A-3b, with the record attached."""

import contextlib
import io
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from governance.errors import InputError
from governance.record import RECORD_FILE
from governance.report.front import ON_PAPER, Room
from governance.report.wording import in_utc

if TYPE_CHECKING:
    from governance.report.document import Document

_EPOCH = "SOURCE_DATE_EPOCH"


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


def draw_pdf(document: "Document", record_json: bytes) -> bytes:
    """A character that no font has would be a blank box, which PDF/A forbids, so it is spelled out."""
    content, missing = _write(document, record_json, {})
    if missing:
        spelled = {code: chr(code).encode("unicode_escape").decode() for code in missing}
        content, _ = _write(document, record_json, spelled)
    return content


def _write(document: "Document", record_json: bytes, spelled: dict[int, str]) -> tuple[bytes, set[int]]:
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
    options = {"pdf_variant": "pdf/a-3b", "attachments": [attachment]}
    pages = lay_out(fitted_html(document, spelled), **options)
    with _fixed_font_dates():
        content = bytes(pages.write_pdf(**options))
    return content, {code for font in pages.fonts.values() for code in font.missing}


@contextlib.contextmanager
def _fixed_font_dates() -> Iterator[None]:
    """Without HarfBuzz's subsetter, fontTools embeds the fonts, and dates them by this or by the clock."""
    before = os.environ.get(_EPOCH)
    os.environ[_EPOCH] = "0"
    try:
        yield
    finally:
        del os.environ[_EPOCH]
        if before is not None:
            os.environ[_EPOCH] = before


def lay_out(html: str, **options: object) -> Any:
    """Return WeasyPrint's pages. It may open no file or address that the HTML names."""
    from weasyprint import HTML, URLFetcher

    return HTML(string=html, url_fetcher=URLFetcher(allowed_protocols={"data"})).render(**options)


def fitted_html(document: "Document", spelled: dict[int, str]) -> str:
    """Find by trial the most that page one can hold, since that depends on the fonts and the names."""

    def fits(room: Room) -> bool:
        return len(lay_out(document.html(room, front_only=True).translate(spelled)).pages) == 1

    def first_that_fits(rooms: Sequence[Room]) -> Room:
        return rooms[bisect_left(rooms, True, hi=len(rooms) - 1, key=fits)]

    # Most reports fit one of the first two, which saves the search.
    room = next(filter(fits, ON_PAPER[:2]), None) or first_that_fits(ON_PAPER[2:])
    if len(document.record.findings) > room.rows:
        longer = [replace(room, rows=room.rows + extra) for extra in range(7, -1, -1)]
        room = first_that_fits(longer)
    return document.html(room).translate(spelled)
