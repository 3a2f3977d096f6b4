from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from governance import InputError
from governance.commands.setup import Setup
from governance.tables.sources import spool


@pytest.fixture
def join(read):
    """Join two small tables, each a CSV file's text or a Parquet file's columns, and return the labels."""

    def write(name, table):
        if isinstance(table, str):
            Path(f"{name}.csv").write_text(table)
            return f"{name}.csv"
        pl.DataFrame(table).write_parquet(f"{name}.parquet")
        return f"{name}.parquet"

    def join(log, labels, holdout=None, **keys):
        source = {"path": write("labels", labels)} | keys
        joined = read(path=write("log", log), id="id", label="fraud", labels=source, **holdout or {})
        return joined["fraud"].to_list()

    return join


@pytest.mark.parametrize("events_only", [False, True])
def test_a_joined_run_equals_a_run_on_the_joined_file(rows, run, expected, events_only):
    rows.drop("label").write_parquet("log.parquet")
    listed = rows.filter(label=1).select("id") if events_only else rows.select("id", "label")
    strays = listed.head(3).with_columns(id="other-" + pl.col("id"))
    pl.concat([listed, strays, listed.head(5)]).sample(fraction=1, shuffle=True, seed=0).write_csv("late.csv")
    record = run(path="log.parquet", labels={"path": "late.csv"} | ({"absent": 0} if events_only else {}))
    assert record.measurements == expected.measurements
    assert record.input("labels").sha256 == sha256(Path("late.csv").read_bytes()).hexdigest()
    assert record.holdout.joined.model_dump() == {
        "rows": rows.height,
        "matched_rows": listed.height,
        "labels": listed.height + 3,
        "unmatched_labels": 3,
        "events_only": events_only,
        "absent": "0" if events_only else None,
        "absent_rows": rows.height - listed.height,
    }


def test_a_join_that_spills_to_disk_agrees_with_polars(read, monkeypatch):
    monkeypatch.setattr(spool, "RUN_BYTES", 20_000)
    random = np.random.default_rng(1)
    log = pl.DataFrame({"id": random.permutation(6000)})
    labels = pl.DataFrame({"id": random.permutation(9000)[:5000], "fraud": random.integers(0, 2, 5000)})
    for name, table in {"log": log, "labels": labels}.items():
        for index, piece in enumerate(table.iter_slices(1000)):
            piece.write_csv(f"{name}-{index}.csv")
    joined = read(path="log-*.csv", id="id", label="fraud", labels={"path": "labels-*.csv"})
    assert (
        joined["fraud"].to_list() == log.join(labels, "id", "left", maintain_order="left")["fraud"].to_list()
    )
    assert not list(Path("tmp").iterdir())


@pytest.mark.parametrize(
    ("log", "labels", "keys", "wanted"),
    [
        ({"id": [1, 2, 3]}, "id,fraud\n3,1\n1,0\n", {}, [0, None, 1]),
        ({"id": [1, 2, 3]}, "ID;Fraud\n 3 ;1\n2.0;\n", {"absent": 0}, [0, None, 1]),
        ({"id": [1, 2]}, {"id": [2.0], "fraud": [True]}, {"absent": 0}, [False, True]),
        ({"id": [1, 2]}, {"id": ["02"]}, {"absent": 0, "match": "loose"}, [0, 1]),
        ("id\nA\na\n", "id\na\n", {"absent": 0, "match": "exact"}, [0, 1]),
        ("id\na\nb\n", "txn,lost\nb,yes\na,no\n", {"id": "txn", "label": "lost"}, ["no", "yes"]),
        ("id\na\nb\n", "id,is_fraud\nb,0\n", {"absent": 0, "label": None}, [0, 1]),
        ("id\na\nb\n", "id,why\na,late\nb,stolen\n", {"absent": 0, "where": "why = 'stolen'"}, [0, 1]),
        ("id,fraud\na,1\nb,\nc,\n", "id,fraud\nb,1\n", {"absent": 0}, [1, 1, 0]),
        ({"id": [2**62, 2**62 + 1]}, f"id\n{2**62 + 1}\n", {"absent": 0}, [0, 1]),
    ],
)
def test_each_row_gets_its_label(join, log, labels, keys, wanted):
    assert join(log, labels, **keys) == wanted


def test_a_label_in_scientific_notation_is_that_number(join):
    assert join("id\na\nb\n", "id,fraud\nb,1.00E+00\n", absent=0) == [0, 1]


def test_listed_events_take_the_positive_label(join):
    assert join("id\na\nb\n", "id\nb\n", {"positive": "bad"}, absent="good") == ["good", "bad"]


@pytest.mark.parametrize(
    ("log", "labels", "keys", "message"),
    [
        (
            "id\na\nb\n",
            "id,fraud\na,1\nb,0\na,0\n",
            {},
            r"two different .* 'a' is '1' \(line 2\) and '0' \(line 4",
        ),
        ("id,fraud\na,0\n", "id,fraud\na,1\n", {}, r"two different .* '0' \(log.csv, line 2\)"),
        ({"id": [7, 8]}, {"id": ["7"]}, {}, r"text here and numbers there. It has '7' .* holdout has '7'"),
        ("id\na\nb\n", "id\nx\ny\n", {"absent": 0}, r"none of its 2 ids .* 'x' \(line 2\).* 'a' \(line 2\)"),
        ("id\n007\n123\n", "id\n7\n123\n", {"absent": 0}, r"leading zeros .* '7' \(line 2\) and '007'"),
        ("id\nA\na\n", "id\na\n", {"match": "loose"}, "would fit both 'A'"),
        ({"id": [2**60]}, {"id": [2.0**60]}, {}, "lost their last digits"),
        ("id\n1\n", "id\n1\n4.51E+15\n", {}, r"lost their last digits: '4.51E\+15' \(line 3\)"),
        ("id\na\nb\n", "id,is_fraud\na,0\nb,1\n", {}, "'is_fraud' looks like a label"),
        ("id\na\nb\n", "id,why,has_chargeback\na,x,N\nb,x,Y\n", {}, "'has_chargeback' looks like a label"),
        ("id\na\nb\n", "id\na\n", {"absent": 1}, "would make every row an event"),
        ("id\na\nb\n", "id,fraud\na,1\nb,0\nc,2\n", {}, r"two labels.* '2' \(labels.csv, line 4\)"),
        ("id\na\n", "id,fraud\na,1\n,1\n", {}, r"a label has no id.*line 3"),
        ("id\na\n", "id,fraud\n", {"absent": 0}, "no rows"),
        ("id\na\n", "txn\na\n", {}, "holdout.labels.id"),
        ("txn\na\n", "id\na\n", {}, "holdout.id needs it"),
    ],
)
def test_a_doubtful_join_is_refused_with_examples(join, log, labels, keys, message):
    with pytest.raises(InputError, match=message):
        join(log, labels, **keys)


def test_rows_that_are_not_listed_are_refused_unless_the_plan_says_what_they_are(rows, run):
    rows.drop("label").write_parquet("log.parquet")
    rows.select("id", "label").head(1000).write_parquet("late.parquet")
    with pytest.raises(InputError, match=r"500 rows(.|\n)*holdout\.unlabelled"):
        run(path="log.parquet", labels={"path": "late.parquet"})


def test_labels_need_an_id(read):
    with pytest.raises(InputError, match=r"holdout\.id"):
        read(path="log.csv", labels={"path": "late.csv"})


def test_a_frame_is_joined_too_and_scoring_needs_no_labels(cells):
    Path("late.csv").write_text("id\nb\n")
    log = pl.DataFrame({"id": ["a", "b"]})
    setup = Setup({"holdout": {"id": "id", "labels": {"path": "late.csv", "absent": 0}}})
    assert cells(setup.table("holdout", log))[setup.plan.holdout.label].to_list() == [0, 1]
    Path("late.csv").write_text("id\na\n")
    with pytest.raises(InputError, match="changed during the run"):
        setup.inputs.confirm()
    Path("late.csv").unlink()
    assert setup.table("holdout", log, labelled=False).columns == ("id",)
