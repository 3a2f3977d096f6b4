"""A validator's Markdown, as HTML that can load, run and restyle nothing."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from governance.formatting import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SCHEMES = ("https://", "http://", "mailto:")


def markdown(text: str | None) -> Markup:
    """Render it without raw HTML or images. Its headings rank below the report's own."""
    parser = _parser()
    tokens = parser.parse(text or "")
    for token in tokens:
        for image in (part for part in token.children or () if part.type == "image"):
            image.type = "text"  # its description stands in for it
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def opening(text: str | None) -> str:
    """Return its words on one line, up to the first heading or table that follows any."""
    words: list[str] = []
    for token in _parser().parse(text or ""):
        if words and token.type in ("heading_open", "table_open"):
            words.append("…")
            break
        words += "".join(_words(token)).split()
        if words and token.type == "heading_close" and words[-1][-1].isalnum():
            words[-1] += "."
    return " ".join(words)


def escaped(text: str) -> str:
    """Return Markdown that shows `text` as it is, with as few backslashes as will do."""
    text = " ".join(printable(text).split())
    text = re.sub(r"[\\`*\[<]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+#>~]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)


def _words(token: "Token") -> Iterator[str]:
    for part in token.children or [token]:
        if part.type == "list_item_open":
            yield "•"
        yield " " if part.type in ("softbreak", "hardbreak") else part.content


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Strict(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(_SCHEMES)

    return Strict("commonmark", {"html": False, "xhtmlOut": False}).enable("table")
