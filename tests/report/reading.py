"""Read the outputs back with parsers that are not ours."""

import io

import tinyhtml5
from pypdf import PdfReader

from governance.report import draw


def tree(html):
    return tinyhtml5.parse(html if isinstance(html, str) else html.decode(), namespace_html_elements=False)


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def body(html):
    return words(tree(html).find("body"))


def front(html):
    return words(tree(html).find(".//section[@class='front']"))


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def html_of(record, signoffs=()):
    return draw(record, record.to_json(), ["html"], signoffs)["report.html"].decode()


def with_look(record, **changes):
    return record.model_copy(update={"look": record.look.model_copy(update=changes)})
