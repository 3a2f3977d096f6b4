import logging
import os
import subprocess
import sys

import polars as pl
import pytest

import governance
from governance.errors import InputError
from governance.report import FILES, check_formats, draw
from tests.report.reading import with_look

_DRAW = """
import sys
from pathlib import Path
from governance.record import Record
from governance.report import draw
data = Path("record.json").read_bytes()
for name, content in draw(Record.from_json(data), data, sys.argv[1:]).items():
    Path(name).write_bytes(content)
print(*sorted({"jinja2", "weasyprint"} & set(sys.modules)))
"""


def _in_another_process(record, folder, formats, **environment):
    (folder / "record.json").write_bytes(record.to_json())
    command = [sys.executable, "-c", _DRAW, *formats]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_record_is_always_returned_as_given(case):
    assert draw(case("plain"), b"these bytes", []) == {"record.json": b"these bytes"}


def test_an_unknown_format_is_refused_with_the_nearest():
    with pytest.raises(InputError, match=r"'htm' is not an output format.*'html'"):
        check_formats(["json", "htm"])


def test_small_formats_load_no_heavy_library(case, tmp_path):
    assert _in_another_process(case("plain"), tmp_path, ["json", "md", "junit"]) == []


def test_without_pango_only_the_pdf_is_refused(case, tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('advice')\nraise OSError('cannot load libpango')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    with pytest.raises(InputError, match=r"(?s)Pango.*apt install.*dnf install.*brew install.*other formats"):
        check_formats(["html", "pdf"])
    assert capsys.readouterr().out == ""
    assert "report.html" in draw(case("plain"), b"{}", ["html"])


def test_the_bytes_do_not_depend_on_the_process_or_its_settings(case, drawn, tmp_path):
    settings = {"PYTHONHASHSEED": "7", "TZ": "Pacific/Kiritimati", "LC_ALL": "C", "LANGUAGE": "zh_CN"}
    _in_another_process(case("hostile"), tmp_path, FILES, SOURCE_DATE_EPOCH="86400", **settings)
    for kind, name in FILES.items():
        assert (tmp_path / name).read_bytes() == drawn("hostile", kind), name


def test_drawing_leaves_the_environment_and_other_loggers_as_they_were(case):
    def state():
        loggers = map(logging.getLogger, (None, "weasyprint", "weasyprint.progress", "fontTools"))
        return dict(os.environ), [
            (one.level, one.handlers[:], one.propagate, one.disabled) for one in loggers
        ]

    check_formats(["pdf"])
    record, before = with_look(case("plain"), templates={"report.html": "Hello"}), state()
    draw(record, b"{}", FILES)
    assert state() == before


def test_the_workbook_keeps_the_spelling_of_a_market(run_plan, make_rows, tmp_path):
    rows = make_rows(300).with_columns(market=pl.Series(["us_east", "us east"] * 150))
    threshold = {"by": "market", "values": {"us_east": 0.2, "us east": 0.4}}
    governance.render(run_plan(rows, model={"threshold": threshold}), tmp_path / "out", formats="xlsx")
    sheets = pl.read_excel(tmp_path / "out/tables.xlsx", sheet_id=0, has_header=False, raise_if_empty=False)
    cells = {cell for sheet in sheets.values() for row in sheet.rows() for cell in row}
    assert {"us_east", "us east"} <= cells
