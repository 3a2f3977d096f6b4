import datetime as dt
import decimal
import uuid

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from governance.tables import ROW

KINDS = {"s": "score", "year": "any", "zone": "category"}


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "t=1" / "parts[1]"
    for name, scores in {
        "year=2025/zone=a%20b": [0.1, 0.2],
        "year=2026/zone=__HIVE_DEFAULT_PARTITION__": [0.3],
    }.items():
        (root / name).mkdir(parents=True)
        pl.DataFrame({"s": scores}).write_parquet(root / name / "0.parquet")
    (root / "_SUCCESS").touch()
    (root / ".0.parquet.crc").write_text("x")
    return root


def test_a_partitioned_folder(read, folder):
    assert read(folder, KINDS)[0].rows() == [
        (0.1, 2025, "a b", 1),
        (0.2, 2025, "a b", 2),
        (0.3, 2026, None, 3),
    ]
    assert read(folder, {"year": "any"})[0].height == 3


def test_a_fault_names_its_file(refusal, folder):
    pl.DataFrame({"s": []}, schema={"s": pl.Float64}).write_parquet(folder / "year=2025/zone=a%20b/1.parquet")
    pl.DataFrame({"s": [0.5, 2]}).write_parquet(folder / "year=2025/zone=a%20b/2.parquet")
    assert "row 2 of year=2025/zone=a%20b/2.parquet" in refusal(folder, KINDS)


def test_a_stray_file(refusal, folder):
    (folder / "more.csv").write_text("s\n0.5\n")
    assert "'more.csv', which is not Parquet" in refusal(folder, KINDS)


def test_an_unfinished_write_is_not_read_as_rows(refusal, tmp_path):
    (tmp_path / "_temporary").mkdir()
    for name in ("0.parquet", "_temporary/0.parquet"):
        pl.DataFrame({"s": [0.5]}).write_parquet(tmp_path / name)
    assert "_temporary" in refusal(tmp_path, {"s": "score"})


@pytest.mark.parametrize("other", [{"s": [1]}, {"s": [0.5], "more": [1]}])
def test_parts_that_differ(refusal, folder, other):
    pl.DataFrame(other).write_parquet(folder / "year=2025/zone=a%20b/1.parquet")
    assert "the same columns and types" in refusal(folder, KINDS)


def test_row_groups_are_merged_and_read_in_order(reader, read, tmp_path, monkeypatch):
    monkeypatch.setattr("governance.tables.formats.parquet.TINY_ROWS", 4)
    pl.DataFrame({"x": range(1, 11)}).write_parquet(
        tmp_path / "a.parquet", row_group_size=2, use_pyarrow=True
    )
    assert [part.rows for part in reader(tmp_path / "a.parquet", {"x": "any"}).parts] == [4, 4, 2]
    rows = read(tmp_path / "a.parquet", {"x": "any"})[0]
    assert rows["x"].to_list() == rows[ROW].to_list() == list(range(1, 11))


def test_damage_behind_a_sound_footer(refusal, tmp_path):
    pl.DataFrame({"x": range(10_000)}).write_parquet(tmp_path / "a.parquet")
    data = (tmp_path / "a.parquet").read_bytes()
    assert "damaged" in refusal(data[:4] + b"\xff" * 200 + data[204:], {"x": "any"}, "a.parquet")


def test_a_linked_partition_is_read(read, folder, tmp_path):
    (folder / "year=2026").rename(tmp_path / "elsewhere")
    (folder / "year=2026").symlink_to(tmp_path / "elsewhere")
    assert read(folder, KINDS)[0]["s"].to_list() == [0.1, 0.2, 0.3]


def test_what_writers_leave_beside_the_rows_is_skipped(read, folder):
    (folder / "year=2025_$folder$").touch()
    (folder / "_logs").mkdir()
    (folder / "_logs/history").write_text("done")
    pl.DataFrame(schema={"s": pl.Float64}).write_parquet(folder / "_common_metadata")
    (folder / "_committed_123").write_text("{}")
    assert read(folder, KINDS)[0]["s"].to_list() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("name", [".part2", ".old/0.parquet", "_part2", "year=2025/_backup/0.parquet"])
def test_hidden_rows_are_refused(refusal, folder, name):
    pl.DataFrame({"s": [0.4]}).write_parquet(folder / name, mkdir=True)
    assert f"'{name}', which has rows but is hidden" in refusal(folder, KINDS)


def test_small_files_are_read_together(reader, read, tmp_path, monkeypatch):
    monkeypatch.setattr("governance.tables.formats.parquet.TINY_ROWS", 7)
    sizes, kinds = [3, 0, 2, 9, 1, 1, 4], [pa.int8()] * 4 + [pa.int32()] * 3
    values = iter(range(1, 21))
    for day, (size, kind) in enumerate(zip(sizes, kinds, strict=True)):
        (tmp_path / f"t/day={day}").mkdir(parents=True)
        rows = pa.table({"x": pa.array([next(values) for _ in range(size)], kind)})
        pq.write_table(rows, tmp_path / f"t/day={day}/0.parquet", row_group_size=3)
    assert [part.rows for part in reader(tmp_path / "t", {"x": "any"}).parts] == [8, 7, 5]
    rows = read(tmp_path / "t", {"x": "any", "day": "any"})[0]
    assert rows["x"].to_list() == rows[ROW].to_list() == list(range(1, 21))
    assert rows["day"].to_list() == [day for day, size in enumerate(sizes) for _ in range(size)]


def test_the_damaged_one_of_many_files_is_named(refusal, tmp_path):
    for name in "abc":
        pl.DataFrame({"x": range(10_000)}).write_parquet(tmp_path / f"{name}.parquet")
    data = (tmp_path / "b.parquet").read_bytes()
    (tmp_path / "b.parquet").write_bytes(data[:4] + b"\xff" * 200 + data[204:])
    assert "b.parquet: cannot be read" in refusal(tmp_path, {"x": "any"})


@pytest.mark.parametrize("store_schema", [False, True])
def test_sparks_times_outside_the_range_of_nanoseconds(read, refusal, tmp_path, store_schema):
    times = [dt.datetime(2026, 1, 5, 1, 2, 3, 4), dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1)]
    path = tmp_path / "a.parquet"
    pq.write_table(
        pa.table({"t": times}), path, use_deprecated_int96_timestamps=True, store_schema=store_schema
    )
    zone = None if store_schema else dt.UTC
    assert read(path, {"t": "any"})[0]["t"].to_list() == [time.replace(tzinfo=zone) for time in times]
    assert "rows 2, 3: '9999-12-31 00:00:00" in refusal(path, {"t": "time"})


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_types_that_polars_lacks(read, tmp_path, name):
    noon, key = dt.datetime(2026, 3, 15, 12), uuid.UUID(int=2**127 + 5)
    india = pa.timestamp("us", "+05:30")
    rows = pa.table(
        {
            "t": pa.array([noon], india),
            "n": pa.array([decimal.Decimal("12.5")], pa.decimal256(76, 38)),
            "i": pa.array([key.bytes], pa.uuid()),
            "unused": pa.array([[{"at": noon}]], pa.list_(pa.struct({"at": india}))),
        }
    )
    with (pq.ParquetWriter if name == "a.parquet" else pa.ipc.new_file)(
        tmp_path / name, rows.schema
    ) as writer:
        writer.write_table(rows)
    assert read(tmp_path / name, {"t": "time", "n": "number", "i": "id"})[0].rows() == [
        (noon, 12.5, str(key), 1)
    ]


def test_an_int96_time_that_arrow_wrote_keeps_its_zone(read, tmp_path):
    time = dt.datetime(2026, 2, 28, 23, 30, tzinfo=dt.UTC)
    pq.write_table(pa.table({"t": [time]}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read(tmp_path / "a.parquet", {"t": "any"})[0]["t"].to_list() == [time]


@pytest.mark.parametrize("encoding", ["BYTE_STREAM_SPLIT", "DELTA_BYTE_ARRAY", "PLAIN"])
def test_each_encoding_of_a_decimal(read, tmp_path, encoding):
    rows = pa.table({"x": pa.array([decimal.Decimal("12.50")], pa.decimal128(9, 2))})
    pq.write_table(rows, tmp_path / "a.parquet", use_dictionary=False, column_encoding={"x": encoding})
    assert read(tmp_path / "a.parquet", {"x": "number"})[0]["x"].to_list() == [12.5]


@pytest.mark.parametrize(
    "odd",
    [
        pa.array([[1]], pa.list_view(pa.int8())),
        pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
        pa.RunEndEncodedArray.from_arrays([1], [2.5]),
        pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
    ],
)
def test_a_type_that_cannot_be_held_matters_only_if_it_is_used(read, refusal, tmp_path, odd):
    rows = pa.table({"odd": odd, "x": [0.5]})
    with pa.ipc.new_file(tmp_path / "a.arrow", rows.schema) as writer:
        writer.write_table(rows)
    assert read(tmp_path / "a.arrow", {"x": "number"})[0]["x"].to_list() == [0.5]
    message = refusal(tmp_path / "a.arrow", {"odd": "any"})
    assert "has the Arrow type" in message and "damaged" not in message


def test_an_encrypted_file_is_not_called_damaged(refusal):
    message = refusal(b"PARE" + bytes(40) + b"\x08\0\0\0PARE", {"x": "any"}, "a.parquet")
    assert "encrypted" in message and "damaged" not in message
