from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest

from governance import InputError
from governance.run.setup import Setup


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_matched_files_are_one_table_and_only_they_are_hashed(rows, run, same_values, kind):
    Path("log").mkdir()
    for name, piece in {"2026-01": rows.head(900), "2026-02": rows.slice(900), "2025-12": rows}.items():
        getattr(piece, f"write_{kind}")(f"log/{name}.{kind}")
    record = run(path=f"log/2026-*.{kind}")
    same_values(record)
    files = sorted(Path("log").glob("2026*"))
    listing = "".join(f"{sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    assert record.input("holdout").sha256 == sha256(listing.encode()).hexdigest()


def test_folders_give_columns_and_markers_are_skipped(read):
    write(
        {"t/m=DE/a.csv": "n\n1\n", "t/m=DE/_SUCCESS": "", "t/m=FR/d/.a.crc": "x", "t/m=FR/d/a.csv": "n\n2\n"}
    )
    for pattern in ("t/**/*.csv", "t/m=*", "t/**"):
        assert read(path=pattern).rows() == [("1", "DE"), ("2", "FR")]
    assert read(path="t/*/*.csv").rows() == [("1", "DE")]
    assert read(path="t/*", where="m = 'FR'").rows() == [("2", "FR")]


def test_a_file_whose_name_looks_like_a_pattern_is_that_file(read):
    write({"a[1].csv": "n\n1\n", "a1.csv": "n\n2\n"})
    assert read(path="a[1].csv").rows() == [("1",)]


def test_columns_are_matched_by_name(read):
    write({"a.csv": "x,y\n1,2\n", "b.csv": "y,x\n4,3\n"})
    assert read(path="*.csv").rows() == [("1", "2"), ("3", "4")]


def test_a_fault_is_placed_in_its_file(rows, run):
    rows.head(5).write_csv("a.csv")
    rows.slice(5, 1).with_columns(score=pl.lit(9)).write_csv("b.csv")
    with pytest.raises(InputError, match=r"line 2 of b\.csv"):
        run(path="?.csv")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "matches no file"),
        ({"t/a.csv": "x,y\n1,2\n", "t/b.csv": "x,z\n1,2\n"}, "'y' is String in a.csv but absent in b.csv"),
        ({"t/a.csv": "x,y\n1,2\n", "t/b.csv": "x;y\n1;2\n"}, "separator"),
        ({"t/a.csv": "x\n1\n", "t/_temporary/b.csv": "x\n1\n"}, "_temporary"),
        ({"t/a.csv": "x\n1\n", "t/b.csv": ""}, "b.csv: is empty"),
    ],
)
def test_files_that_are_not_one_table_are_refused(read, files, message):
    write(files)
    with pytest.raises(InputError, match=message):
        read(path="t/**/*.csv")


def test_a_matched_file_may_not_change():
    write({"a.csv": "n\n1\n", "b.csv": "n\n2\n"})
    setup = Setup({"holdout": {"path": "*.csv"}})
    setup.table("holdout")
    write({"b.csv": "n\n3\n"})
    with pytest.raises(InputError, match=r"b\.csv: changed"):
        setup.inputs.confirm()
