"""fixtures/loans.sas7bdat holds LOANS. ReadStat 1.1.8 converted it from a Stata file."""

from pathlib import Path

import polars as pl
import pyreadstat
import pytest

from governance import InputError
from governance.tables.sources import sas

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
    assert read(path="t.xpt", encoding="latin1").equals(LOANS)
    assert read(path="t.xpt", encoding="cp1252").equals(LOANS)
