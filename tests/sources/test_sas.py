"""fixtures/loans.sas7bdat holds LOANS. ReadStat 1.1.8 converted it from a Stata file."""

from datetime import UTC, date, datetime, time
from pathlib import Path

import polars as pl
import pyreadstat
import pytest

from governance import InputError
from governance.tables.formats import sas

DATA_SET = Path(__file__).parent / "fixtures" / "loans.sas7bdat"
LOANS = pl.DataFrame(
    {
        "ID": [1.0, 2, 3, 4, 5],
        "PD": [0.1, 0.25, None, 0.5, 0.75],
        "GRADE": ["A", "B", None, "Ü", "C"],
    }
)


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_gives_the_values_of_the_parquet_file(rows, run, same_values, expected, version):
    pyreadstat.write_xport(rows, "t.xpt", file_format_version=version)
    record = run(path="t.xpt")
    same_values(record)
    assert record.holdout.reading["format"] == "xpt"
    assert record.input("holdout").size == Path("t.xpt").stat().st_size


@pytest.mark.parametrize("chunk_rows", [1, 2, 5, 6])
def test_every_row_is_read_once(read, monkeypatch, chunk_rows):
    monkeypatch.setattr(sas, "CHUNK_CELLS", LOANS.width * chunk_rows)
    pyreadstat.write_xport(LOANS, "export")
    assert read(path="export").equals(LOANS)
    assert read(path=str(DATA_SET)).equals(LOANS)


def test_where_and_globs_apply(read):
    for name in "ab":
        Path(f"{name}.sas7bdat").write_bytes(DATA_SET.read_bytes())
    assert read(path="*.sas7bdat", where="id > 2 and pd < 0.6")["ID"].to_list() == [4, 4]


@pytest.mark.parametrize("lost", [1, 80, 500])
def test_a_file_that_is_cut_short_is_refused(read, lost):
    pyreadstat.write_xport(LOANS, "whole.xpt")
    for whole in (Path("whole.xpt"), DATA_SET):
        Path(f"cut{whole.suffix}").write_bytes(whole.read_bytes()[:-lost])
        with pytest.raises(InputError, match=r"^cut"):
            read(path=f"cut{whole.suffix}")


def test_a_transport_file_with_two_data_sets_is_refused(read):
    pyreadstat.write_xport(LOANS, "t.xpt", file_format_version=5)
    data = Path("t.xpt").read_bytes()
    Path("t.xpt").write_bytes(data + data[240:])
    with pytest.raises(InputError, match="several data sets"):
        read(path="t.xpt")


def test_a_transport_file_needs_its_encoding_named(read):
    pyreadstat.write_xport(LOANS, "t.xpt")
    Path("t.xpt").write_bytes(Path("t.xpt").read_bytes().replace("Ü".encode(), b"\xdc "))
    with pytest.raises(InputError, match=r"holdout\.encoding"):
        read(path="t.xpt")
    for encoding in ("latin1", "latin-1", "latin_1", "iso8859_15", "cp1252", "Windows-1252", "wlatin1"):
        assert read(path="t.xpt", encoding=encoding).equals(LOANS)


@pytest.mark.parametrize(
    ("formats", "unit", "wanted"),
    [
        ("DATE9 MONYY7 YYMMN6 YYQ6 DDMMYYS10 WEEKDATX29 JULIAN7 E8601DA10 NLDATEYM20 DEUDFDE9", 1, date),
        ("DATETIME22.3 DTDATE9 DTMONYY7 E8601DN10 B8601DT19 MDYAMPM19 NLDATMW40 EURDFDT20", 86_400, datetime),
    ],
)
def test_dates_and_times_are_known_by_the_family_of_their_format(read, formats, unit, wanted):
    days = [date(1959, 12, 31), date(2026, 2, 15), date(9999, 12, 31)]
    numbers = [*((day - date(1960, 1, 1)).days * float(unit) for day in days), None]
    shown = {f"c{n}": name if "." in name else f"{name}." for n, name in enumerate(formats.split())}
    pyreadstat.write_xport(pl.DataFrame(dict.fromkeys(shown, numbers)), "t.xpt", variable_format=shown)
    for column in read(path="t.xpt"):
        assert column.to_list() == [*(wanted(day.year, day.month, day.day) for day in days), None]


def test_instants_times_of_day_and_other_formats(read):
    shown = {"a": "E8601DZ20.", "b": "TOD8.", "c": "DOLLAR12.2", "d": "DTYPE8."}
    pyreadstat.write_xport(pl.DataFrame({name: [3600.5] for name in shown}), "t.xpt", variable_format=shown)
    instant = datetime(1960, 1, 1, 1, 0, 0, 500_000, UTC)
    assert read(path="t.xpt").row(0) == (instant, time(1, 0, 0, 500_000), 3600.5, 3600.5)


def test_blank_rows_at_the_end_of_a_chunk_are_kept(read, monkeypatch):
    monkeypatch.setattr(sas, "CHUNK_CELLS", 2)
    table = pl.DataFrame({"a": ["x" * 50, None, None, None, "y", "z", None, "w"]})
    pyreadstat.write_xport(table, "t.xpt")
    assert read(path="t.xpt").equals(table)


def test_a_transport_file_with_fewer_rows_than_it_states_is_refused(read):
    pyreadstat.write_xport(pl.DataFrame({"a": range(20)}), "t.xpt", file_format_version=8)
    Path("t.xpt").write_bytes(Path("t.xpt").read_bytes()[:-80])
    with pytest.raises(InputError, match="cut short"):
        read(path="t.xpt")


def test_a_cport_file_is_named(read):
    Path("t.xpt").write_bytes(b"**COMPRESSED** " * 16)
    with pytest.raises(InputError, match="PROC CPORT"):
        read(path="t.xpt")
