import pytest
from PIL import Image

from governance.errors import InputError
from governance.plan import ReportSettings
from governance.report import load_look
from governance.report.layout.palette import palette
from tests.report.reading import body, html_of, tree, with_look


def _templates(folder, files):
    for name, content in files.items():
        (folder / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "own" / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_look(ReportSettings(templates="own"), folder)


def test_the_firms_marks_are_drawn_from_the_record(drawn):
    html = drawn("waiver", "html").decode()
    assert "Example Bank" in body(html)
    assert "#00695c" in html and "#1f4e79" not in html
    assert tree(html).find(".//img").get("src").startswith("data:image/png;base64,iVBOR")


def test_a_pale_colour_is_darkened_until_it_can_be_read():
    # WCAG's palest grey with a contrast of 4.5 on white is #767676.
    assert palette("#767676").accent == "#767676"
    assert "#707070" < palette("#ffffff").accent <= "#767676"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "cannot be read"),
        (lambda path: path.write_text("<svg/>"), "not a whole PNG or JPEG"),
        (lambda path: Image.new("RGB", (9, 9)).save(path, "GIF"), "not a whole PNG or JPEG"),
        (lambda path: path.write_bytes(bytes(250_001)), "larger than 250 kB"),
        (lambda path: Image.new("1", (4001, 9)).save(path), "more than 4,000 pixels"),
        (lambda path: Image.new("CMYK", (9, 9)).save(path, "JPEG"), "Save it as RGB"),
    ],
)
def test_a_bad_logo_is_refused(tmp_path, make, message):
    make(tmp_path / "logo.png")
    with pytest.raises(InputError, match=f"logo.png: .*{message}"):
        load_look(ReportSettings(logo="logo.png"), tmp_path)


def test_a_firms_section_is_numbered_and_listed(case, tmp_path):
    section = '\ufeff{{ ui.heading("own", "Our controls") }}\r\n<p>{{ record.model.name }} is watched.</p>'
    look = _templates(tmp_path, {"sections/firm.html": section, ".DS_Store": b"\xff"})
    text = body(html_of(case("plain").model_copy(update={"look": look})))
    assert text.count("6 Our controls") == 2
    assert "plain is watched." in text
    assert "Replaced templates sections/firm.html" in text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "is not a folder with templates"),
        ({"sections/modle.html": ""}, "Did you mean 'sections/model.html'"),
        ({"front.html": "fine\n{% if %}"}, r"front.html, line 2"),
        ({"front.html": "{{ [1, 2] | random }}"}, "No filter named 'random'"),
        ({"firm.css": b"\xff\xfe"}, "is not UTF-8"),
    ],
)
def test_a_bad_override_is_refused_before_the_run(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        _templates(tmp_path, files)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{{ record.modle }}", "at line 2: .*no attribute 'modle'"),
        ("{{ nothing }}", "'nothing' is undefined"),
        ("{% if %}", "at line 1"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ record.__class__ }}", "unsafe"),
        ("{{ record.load('record.json') }}", "unsafe"),
        ("{{ record.model.parse_file('record.json') }}", "unsafe"),
        ("{{ record.created.now() }}", "unsafe"),
        ("{{ record.findings.clear() }}", "unsafe"),
        ("{% include '../pyproject.toml' %}", "pyproject.toml"),
        ("{% include 'sections/firm.html' %}", "recursion"),
    ],
)
def test_a_records_template_is_sandboxed_and_its_faults_are_bad_input(case, text, message):
    templates = {"sections.html": "{% include 'sections/firm.html' %}", "sections/firm.html": text}
    with pytest.raises(InputError, match=f"sections/firm.html.*{message}"):
        html_of(with_look(case("plain"), templates=templates))
