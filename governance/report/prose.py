"""A validator's Markdown, as HTML that can load, run and restyle nothing."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SCHEMES = ("https://", "http://", "mailto:")


def markdown(text: str | None) -> Markup:
    """Render it without raw HTML or images. Its headings rank below the report's own."""
    parser = _parser()
    tokens = parser.parse(text or "")
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def plain(text: str | None) -> str:
    """Return all its words on one line, for a place that has no room for layout."""
    blocks = ("".join(_words(token)) for token in _parser().parse(text or ""))
    return " ".join(" ".join(blocks).split())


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

    return Strict("commonmark", {"html": False, "xhtmlOut": False}).enable("table").disable("image")
