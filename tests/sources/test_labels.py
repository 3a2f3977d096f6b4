from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from governance import InputError
from governance.run.setup import Setup
from governance.tables.labels import spool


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
    strays = listed.head(3).with_columns(id=pl.Series(["r9001", "r9002", "r9003"]))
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
        "matched_events": rows["label"].sum(),
        "unmatched_events": 3 if events_only else strays["label"].sum(),
        "events_in_another_form": 0,
        "events_in_gaps": 0,
        "first_suspects": None,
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


@pytest.mark.parametrize("match", ["exact", "loose"])
def test_shares_of_plain_and_odd_ids_agree_with_a_dictionary(read, monkeypatch, match):
    monkeypatch.setattr(spool, "RUN_BYTES", 20_000)
    random = np.random.default_rng(2)
    ids = [f"t-{number}" for number in range(2000)] + [f"T-{number}" for number in range(2000, 4000)]
    listed = {f"t-{number}": int(random.integers(2)) for number in random.permutation(5000)[:3000]}
    pl.DataFrame({"id": ids}).write_parquet("log.parquet")
    twice = pl.DataFrame({"id": [*listed] * 2, "fraud": [*listed.values()] * 2})
    twice.write_parquet("labels.parquet")
    joined = read(
        path="log.parquet", id="id", label="fraud", labels={"path": "labels.parquet", "match": match}
    )
    assert joined["fraud"].to_list() == [listed.get(key.lower() if match == "loose" else key) for key in ids]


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
            r"two different labels: '1' \(line 2\) and '0' \(line 4",
        ),
        ("id,fraud\na,0\n", "id,fraud\na,1\n", {}, r"two different .* '0' \(log.csv, line 2\)"),
        ({"id": [7, 8]}, {"id": ["7"]}, {}, r"text here and numbers there. It has ids shaped like '9'"),
        ("id\na\nb\n", "id\nx\ny\n", {"absent": 0}, r"none of its 2 ids .* like 'a' \(lines 2, 3\)"),
        ("id\n007\n123\n", "id\n7\n123\n", {"absent": 0}, r"leading zeros .* '9' \(line 2\) and '999'"),
        ("id\nA\na\n", "id\na\n", {"match": "loose"}, r"would fit two ids of log.csv \(lines 2, 3"),
        ({"id": [2**60]}, {"id": [2.0**60]}, {}, "lost their last digits"),
        ("id\n1\n", "id\n1\n4.51E+15\n", {}, r"lost their last digits \(line 3\)"),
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


CARDS = [f"4111-1111-1111-{number:04}" for number in range(3)]


@pytest.mark.parametrize(
    "labels",
    [
        f"id,fraud\n{CARDS[0]},1\n{CARDS[0]},0\n",
        f"id\n{CARDS[0]}x\n",
        f"id\n0{CARDS[0]}\n{CARDS[1]}\n",
        f"id,fraud\n{CARDS[0]},1\n{CARDS[1]},0\n{CARDS[2]},{CARDS[2]}\n",
    ],
)
def test_a_refused_join_quotes_no_id(join, labels):
    with pytest.raises(InputError, match=r"lines? \d") as caught:
        join({"id": CARDS}, labels)
    assert "4111" not in str(caught.value)


@pytest.mark.parametrize(("first", "step"), [(4 * 10**15, 7919), (4 * 10**15, 1), (7 * 10**17, 104_729)])
@pytest.mark.parametrize("cut", ["labels", "log", "some labels", "labels as floats"])
def test_ids_that_a_spreadsheet_cut_are_refused(join, first, step, cut):
    ids = [str(first + step * row) for row in range(1400)]
    tables = {"log": ids, "labels": ids[::7]}
    assert sum(join({"id": ids}, {"id": ids[::7]}, absent=0)) == 200
    short = [text[:15].ljust(len(text), "0") for text in tables["log" if cut == "log" else "labels"]]
    if cut == "some labels":
        short[100:] = tables["labels"][100:]
    if cut == "labels as floats":
        short = [f"{float(text):.0f}" for text in short]
    tables["log" if cut == "log" else "labels"] = short
    name = "log" if cut == "log" else "labels"
    with pytest.raises(InputError, match=f"{name}.parquet: its ids have lost their last digits"):
        join({"id": tables["log"]}, {"id": tables["labels"]}, absent=0)


def test_long_ids_that_all_end_in_zero_in_both_tables_are_sound(join):
    ids = [str(4 * 10**15 + 10 * row) for row in range(100)]
    assert sum(join({"id": ids}, {"id": [*ids[:20], str(5 * 10**15)]}, absent=0)) == 20


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("isFraud", [0, 1]),
        ("ISFRAUDULENT", [0, 1]),
        ("x17", [True, False]),
        ("cb", ["Y", "N"]),
        ("tag", [-1, 1]),
        ("status", ["confirmed", "open", "withdrawn"]),
        ("reason", ["stolen card", "account takeover", "not_fraud"]),
        ("Ergebnis", ["Betrug", "kein Betrug"]),
        ("marked", ["x", None]),
        ("default_date", ["2026-01-13", None, "2026-02-01"]),
    ],
)
def test_an_outcome_under_any_name_is_asked_about(join, name, values):
    log = {"id": range(30)}
    labels = {"id": range(12), name: values * (12 // len(values)), "closed": ["2026-03-01"] * 12}
    with pytest.raises(InputError, match=f"'{name}' looks like a label"):
        join(log, labels, absent=0)
    assert sum(join(log, labels, absent=0, label=None)) == 12


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("fraud_type", ["stolen", "counterfeit"]),
        ("reason_code", ["10.4", "4837"]),
        ("currency", ["EUR", "USD"]),
        ("chargeback_amount", [0.0, 12.5, 99.0]),
        ("reported", ["2026-01-13", "2026-01-14"]),
        ("status", ["confirmed"]),
        ("card_present", [0, 1]),
        ("merchant", ["a", "b", "c"]),
    ],
)
def test_what_only_describes_the_events_needs_no_question(join, name, values):
    log = {"id": range(30), "card_present": [0, 1] * 15}
    assert sum(join(log, {"id": range(12), name: values * (12 // len(values))}, absent=0)) == 12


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
