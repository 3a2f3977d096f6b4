import json

import polars as pl
import pyarrow.parquet as pq
import pytest

from governance.errors import InputError
from governance.tables.stores.table_folders import live_matches

X = {"x": "any"}


def part(path, *values):
    pl.DataFrame({"x": values}).write_parquet(path, mkdir=True)
    return path


def note(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("given", ["lake", "lake/t", "lake/t/data/day=1", "link"])
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/00001-ab.metadata.json", "Iceberg"),
        ("snapshot/snapshot-1", "Paimon"),
        ("_spark_metadata/0", "Spark stream"),
    ],
)
def test_a_table_format_is_never_a_pile_of_files(refusal, tmp_path, given, log, name):
    file = part(tmp_path / "lake/t/data/day=1/0.parquet", 1)
    note(tmp_path / "lake/t" / log)
    (tmp_path / "link").symlink_to(file.parent)
    assert name in refusal(tmp_path / given, X)
    with pytest.raises(InputError, match=name):
        live_matches(tmp_path, [file], "*/*")


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["base_0000005/0", "delta_0000004_0000004_0000/0"], "Hive"),
        (["ab-0_0-1-2_20260101120000000.parquet", "ab-0_0-3-4_20260102120000000.parquet"], "Hudi"),
        (["ducklake-0198c1e5-7b1a-7c3e-9d2f-1a2b3c4d5e6f.parquet"], "DuckLake"),
        (["0.parquet", "1.parquet._COPYING_"], "still being written"),
    ],
)
def test_the_names_of_the_parts_can_show_it(refusal, tmp_path, names, words):
    for name in names:
        part(tmp_path / name, 1)
    assert words in refusal(tmp_path, X)


def test_ordinary_names_are_not_taken_for_a_format(read, tmp_path):
    note(tmp_path / "metadata/columns.json")
    for at, name in enumerate(["_kind=a/base_2026/0.parquet", "_kind=b/delta_1_2/snapshot-1.parquet"]):
        part(tmp_path / "t" / name, at)
    assert read(tmp_path / "t", X | {"_kind": "any"})[0].rows() == [(0, "a", 1), (1, "b", 2)]


def test_databricks_commits_choose_the_files(read, refusal, tmp_path):
    folder = tmp_path / "day=1"
    names = [
        "tid-1-old",
        "tid-2-live",
        "tid-2-retried",
        "tid-3-unfinished",
        "tid-4-markers-vacuumed",
        "plain",
    ]
    files = [part(folder / f"part-{at}-{name}.parquet", at) for at, name in enumerate(names)]
    for number in "123":
        note(folder / f"_started_{number}")
    note(folder / "_committed_1", json.dumps({"added": [files[0].name], "removed": []}))
    note(folder / "_committed_2", json.dumps({"added": [files[1].name], "removed": [files[0].name]}))
    assert read(tmp_path, X)[0]["x"].to_list() == [1, 4, 5]
    assert live_matches(tmp_path, files, "*/*") == [files[1], files[4], files[5]]
    note(folder / "_committed_3", '{"added": [')
    assert "commit file 'day=1/_committed_3' cannot be read" in refusal(tmp_path, X)


def test_a_part_that_the_summary_does_not_list(read, refusal, tmp_path):
    footer = pq.read_metadata(part(tmp_path / "part.0.parquet", 1))
    footer.set_file_path("part.0.parquet")
    footer.write_metadata_file(tmp_path / "_metadata")
    assert read(tmp_path, X)[1].rows_used == 1
    part(tmp_path / "part.1.parquet", 2)
    assert "disagree about 'part.1.parquet'" in refusal(tmp_path, X)
