"""The output formats, and the writer of each."""

from collections.abc import Collection, Sequence

from governance.digests import digest_bytes
from governance.errors import InputError, suggest
from governance.record import RECORD_FILE, CheckedSignoff, Record, Signoff
from governance.report.sections.assessment import Review

FILES = {
    "json": RECORD_FILE,
    "html": "report.html",
    "pdf": "report.pdf",
    "md": "summary.md",
    "junit": "junit.xml",
    "xlsx": "tables.xlsx",
    "prometheus": "metrics.prom",
}


def check_formats(formats: Collection[str]) -> None:
    """Refuse, before any work is done, a format that is unknown or that this machine cannot draw."""
    for name in formats:
        if name not in FILES:
            raise InputError(f"'{name}' is not an output format. {suggest(name, FILES)}")
    if "pdf" in formats:
        from governance.report.formats.pdf import require_engine

        require_engine()


def draw(
    record: Record,
    record_json: bytes,
    formats: Collection[str],
    signoffs: Sequence[CheckedSignoff] = (),
    review: Review | None = None,
    earlier_rejections: Sequence[Signoff] = (),
) -> dict[str, bytes]:
    """Return each file's bytes by its name. They depend on the arguments alone."""
    check_formats(formats)
    sha256 = digest_bytes(record_json).sha256
    files = {FILES["json"]: record_json}
    if "html" in formats or "pdf" in formats:
        from governance.report.formats.html import HtmlReport

        document = HtmlReport(record, sha256, signoffs, review, earlier_rejections)
        if "html" in formats:
            files[FILES["html"]] = document.html().encode()
        if "pdf" in formats:
            from governance.report.formats.pdf import draw_pdf

            files[FILES["pdf"]] = draw_pdf(document, record_json)
    if "md" in formats:
        from governance.report.formats.markdown import draw_markdown

        files[FILES["md"]] = draw_markdown(record, sha256, signoffs, review, earlier_rejections)
    if "junit" in formats:
        from governance.report.formats.junit import draw_junit

        files[FILES["junit"]] = draw_junit(record, sha256)
    if "xlsx" in formats:
        from governance.report.formats.workbook import draw_workbook

        files[FILES["xlsx"]] = draw_workbook(record, sha256, signoffs, review)
    if "prometheus" in formats:
        from governance.report.formats.prometheus import draw_prometheus

        files[FILES["prometheus"]] = draw_prometheus(record)
    return files
