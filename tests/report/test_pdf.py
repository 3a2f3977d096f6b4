import hashlib
import io
import shutil
import subprocess
import time

import pytest
from PIL import Image
from pypdf import PdfReader

from governance.report import draw
from governance.report.formats import pdf
from governance.report.formats.html import HtmlReport
from tests.report.reading import pages, with_look


def test_every_page_has_the_hash_and_its_number_and_the_record_is_attached(case, drawn):
    data, content = case("hostile").to_json(), drawn("hostile", "pdf")
    texts = pages(content)
    for number, text in enumerate(texts, 1):
        assert hashlib.sha256(data).hexdigest() in text.replace(" ", "")
        assert f"Page {number} of {len(texts)}" in text
    assert PdfReader(io.BytesIO(content)).attachments["record.json"] == [data]
    assert "<imgsrc=xonerror=1>{{7*7}}" in texts[0].replace(" ", "")


def test_the_contents_and_the_bookmarks_give_the_real_page(drawn):
    content = drawn("hostile", "pdf")
    reader, texts = PdfReader(io.BytesIO(content)), pages(content)
    mark = next(item for item in reader.outline if not isinstance(item, list) and "Calibration" in item.title)
    page = reader.get_destination_page_number(mark)
    assert "5 Calibration" in texts[page]
    listing = next(text for text in texts if "Contents" in text).replace(".", "").replace(" ", "")
    assert f"5Calibration{page + 1}" in listing


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not installed")
def test_verapdf_passes_it_as_pdf_a_3b(drawn, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # a quicker start
    (tmp_path / "report.pdf").write_bytes(drawn("hostile", "pdf"))
    command = ["verapdf", "--flavour", "3b", "--format", "text", "report.pdf"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.startswith("PASS")


def _boxes(box):
    yield box
    for child in getattr(box, "children", ()):
        yield from _boxes(child)


def test_sixty_requirements_fit_page_one_and_no_text_leaves_its_cell(case):
    record = with_look(case("huge"), paper="Letter")
    document = HtmlReport(record, "0" * 64, [])
    laid_out = pdf.lay_out(document, {}).pages
    assert (laid_out[0].width, laid_out[0].height) == (8.5 * 96, 11 * 96)
    assert "findings" in laid_out[1].anchors
    first = " ".join(getattr(box, "text", "") for box in _boxes(laid_out[0]._page_box))
    assert "Next:" in first and "The worst are shown here" in first
    cells = [
        box for page in laid_out for box in _boxes(page._page_box) if type(box).__name__ == "TableCellBox"
    ]
    assert len(cells) > 500
    for cell in cells:
        edge = cell.border_box_x() + cell.border_width() + 1
        assert edge < laid_out[0].width - 40
        for box in _boxes(cell):
            assert not getattr(box, "text", "") or box.position_x + box.width <= edge, box.text


def test_a_template_cannot_pull_in_a_file(case, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    Image.new("RGB", (8, 8)).save(tmp_path / "private.png")
    folder = tmp_path.as_uri()
    page = f'<link rel="attachment" href="{folder}/private.txt"><img src="{folder}/private.png">Hello'
    record = with_look(case("plain"), templates={"report.html": page})
    reader = PdfReader(io.BytesIO(draw(record, b"{}", ["pdf"])["report.pdf"]))
    assert list(reader.attachments) == ["record.json"]
    assert not reader.pages[0].images


def test_fonts_carry_no_date_when_fonttools_embeds_them(case, monkeypatch):
    monkeypatch.setattr("weasyprint.pdf.fonts.harfbuzz_subset", None)
    record = with_look(case("plain"), templates={"report.html": "Hello"})
    first = draw(record, b"{}", ["pdf"])
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert draw(record, b"{}", ["pdf"]) == first


def test_a_character_that_no_font_has_is_spelled_out(case):
    record = with_look(case("plain"), templates={"report.html": "unassigned \U000d0000"})
    assert "unassigned \\U000d0000" in pages(draw(record, b"{}", ["pdf"])["report.pdf"])[0]


def test_five_hundred_segments_take_few_pages_in_the_font_that_we_bring(drawn):
    reader = PdfReader(io.BytesIO(drawn("many", "pdf")))
    assert len(reader.pages) <= 30
    fonts = {
        font.get_object()["/BaseFont"]
        for page in reader.pages
        for font in page["/Resources"]["/Font"].values()
    }
    assert fonts and all("Roboto" in name for name in fonts)
