import json
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from governance import InputError
from governance.run.setup import Setup
from governance.tables.labels import spool


def opened(cells, replaying=(), **holdout):
    with Setup({"holdout": holdout}, replaying=replaying) as setup:
        return cells(setup.table("holdout")), setup.inputs.by_role["holdout"]


@pytest.mark.parametrize("partition_by", [None, "region"])
def test_only_the_live_rows_count(rows, run, same_values, partition_by):
    wrong = rows.with_columns(label=1 - pl.col("label"), id="gone" + pl.col("id"))
    write_deltalake("t", wrong, partition_by=partition_by)
    write_deltalake("t", pl.concat([rows, wrong]), mode="overwrite")
    DeltaTable("t").delete("id like 'gone%'")
    record = run(path="t")
    same_values(record)
    read = record.input("holdout")
    assert (read.path, read.version, read.snapshot) == ("t", 2, True)


def test_a_version_is_pinned_by_the_plan_or_by_a_replay(cells):
    write_deltalake("t", pl.DataFrame({"n": [2, 1]}))
    first, then = opened(cells, path="t")
    write_deltalake("t", pl.DataFrame({"n": [3]}), mode="append")
    assert first["n"].to_list() == [2, 1]
    assert opened(cells, path="t")[0]["n"].to_list() == [1, 2, 3]
    assert opened(cells, path="t", version=0)[1] == then
    assert opened(cells, [then], path="t")[1] == then
    with pytest.raises(InputError, match=r"holdout\.version 7"):
        opened(cells, path="t", version=7)


def test_the_snapshot_of_many_files_depends_only_on_their_rows(cells, rows, monkeypatch):
    monkeypatch.setattr(spool, "RUN_BYTES", 20_000)
    monkeypatch.setattr("governance.tables.table.CHECK_CELLS", 10_000)
    rows = rows.with_columns(tags=pl.concat_list("region"))
    write_deltalake("a", rows, partition_by="region")
    for piece in rows.reverse().iter_slices(800):
        write_deltalake("b", piece, mode="append")
    (table, one), (_, other) = (opened(cells, path=path, id="id") for path in "ab")
    assert one.sha256 == other.sha256
    assert table.equals(rows.sort("id"))


def test_where_chooses_the_rows_of_the_snapshot():
    write_deltalake("t", pl.DataFrame({"n": [1, 2, 3], "m": ["DE", "FR", "DE"]}), partition_by="m")
    with Setup({"holdout": {"path": "t", "where": "m = 'DE'"}}, snapshots="kept") as setup:
        setup.table("holdout")
    (kept,) = Path("kept").iterdir()
    assert pl.read_parquet(kept).rows() == [(1, "DE"), (3, "DE")]
    assert sha256(kept.read_bytes()).hexdigest() == setup.inputs.by_role["holdout"].sha256


def test_mapped_columns_are_read_by_their_names(read):
    write_deltalake("t", pl.DataFrame({"n": [2, 1, 3]}), configuration={"delta.columnMapping.mode": "name"})
    assert read(path="t", where="n < 3")["n"].to_list() == [1, 2]


@pytest.mark.parametrize("path", ["t/m=DE", "t/**/*.parquet", "t/*", "."])
def test_a_delta_tables_files_are_never_read_as_plain_parquet(read, path):
    write_deltalake("t", pl.DataFrame({"n": [1], "m": ["DE"]}), partition_by="m")
    with pytest.raises(InputError, match="Delta table"):
        read(path=path)


def test_a_table_that_is_not_whole_or_has_no_rows_is_refused(read):
    write_deltalake("t", pl.DataFrame({"n": [1, 2], "m": ["DE", "FR"]}), partition_by="m")
    with pytest.raises(InputError, match="no row meets"):
        read(path="t", where="m = 'BR'")
    DeltaTable("t").delete()
    with pytest.raises(InputError, match="version 1 has no rows"):
        read(path="t")
    next(Path("t/m=FR").iterdir()).unlink()
    with pytest.raises(InputError, match="No row of it was used"):
        read(path="t", version=0)


def test_only_delta_has_versions(read):
    Path("t.csv").write_text("n\n1\n")
    with pytest.raises(InputError, match="not a Delta table"):
        read(path="t.csv", version=0)


def test_sparks_times_are_instants_to_the_year_9999(read):
    table = pl.DataFrame({"closed": [datetime(year, 12, 31, tzinfo=UTC) for year in (9999, 1, 2026)]})
    write_deltalake("t", table)
    (part,), (log,) = Path("t").glob("*.parquet"), Path("t/_delta_log").glob("*.json")
    pq.write_table(table.to_arrow(), part, use_deprecated_int96_timestamps=True, store_schema=False)
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    next(action["add"] for action in actions if "add" in action)["size"] = part.stat().st_size
    log.write_text("\n".join(map(json.dumps, actions)))
    assert read(path="t").equals(table)


def test_a_partition_that_where_rules_out_is_not_read(read):
    days = ["15/01/2026", "14/02/2026", "15/02/2026"]
    write_deltalake("t", pl.DataFrame({"n": [1, 2, 3], "Day": days}), partition_by="Day")
    next(Path("t").glob("Day=15*01*2026/*")).unlink()
    assert read(path="t", where="day >= '2026-02-01' and n < 3")["n"].to_list() == [2]


def test_a_table_of_nested_columns_only(read):
    for _ in range(2):
        write_deltalake("t", pl.DataFrame({"row": [{"n": 1}]}), mode="append")
    assert read(path="t")["row"].to_list() == [{"n": 1}] * 2
