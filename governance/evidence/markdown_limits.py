"""Limits on an assessment's Markdown, so that whatever is signed off can also be drawn, and drawn whole."""

from collections.abc import Iterator
from itertools import accumulate

from governance.record import Assessment
from governance.yamlfile import KeyPath, LoadedFile

MAX_DEPTH = 18
"""The parser drops what lies deeper than 20 levels. A list takes two for each step."""
MAX_COLUMNS = 40
MAX_CELLS = 5_000


def markdown_faults(document: LoadedFile[Assessment]) -> Iterator[str]:
    from markdown_it import MarkdownIt

    parser, cells = MarkdownIt("commonmark", {"html": False}).enable("table"), 0
    for place, text in _texts(document.content):
        tokens, where = parser.parse(text or ""), document.file.locate(place)
        depth = columns = widest = 0
        for token in tokens:
            inline = accumulate(child.nesting for child in token.children or ())
            depth = max(depth, token.level, max(inline, default=0))
            columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
            widest = max(widest, columns)
            cells += token.type in ("th_open", "td_open")
        if depth > MAX_DEPTH:
            yield f"{where}: its Markdown is nested past the limit of {MAX_DEPTH} levels. Flatten it."
        if widest > MAX_COLUMNS:
            yield f"{where}: has a table of {widest:,} columns, and the limit is {MAX_COLUMNS}. Split it."
        elif cells > MAX_CELLS:
            yield f"{where}: the tables so far pass the limit of {MAX_CELLS:,} cells. Shorten them."
        if cells > MAX_CELLS:
            return


def _texts(assessment: Assessment) -> Iterator[tuple[KeyPath, str | None]]:
    yield ("summary",), assessment.summary
    for index, area in enumerate(assessment.areas):
        yield ("areas", index, "text"), area.text
    for index, issue in enumerate(assessment.issues):
        yield ("issues", index, "text"), issue.text
        yield ("issues", index, "evidence"), issue.evidence
