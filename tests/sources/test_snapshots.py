import json
import pickle
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest
from deltalake import write_deltalake

import governance
from governance import InputError
from governance.plan.source import TableSource
from governance.run.setup import Setup
from governance.tables.stores.locating import local_paths, open_source
from tests.sources.conftest import POLICY

QUERY = {"url_from": "BANK", "query": "select * from scored"}
SOURCES = {
    "database": {"database": QUERY},
    "delta": {"path": "bank/delta"},
    "object": {"path": "s3://bank/parts/0.parquet"},
    "folder": {"path": "s3://bank/parts"},
    "glob": {"path": "s3://bank/*.csv"},
}


@pytest.fixture
def sources(rows, store, sqlite):
    write_deltalake("bank/delta", rows)
    rows.write_parquet("bank/parts/0.parquet", mkdir=True)
    rows.write_csv("bank/rows.csv")

    def remove():
        shutil.rmtree("bank")
        Path("bank.db").unlink()
        store.asked.clear()

    return remove


@pytest.mark.parametrize("kind", SOURCES)
def test_a_kept_snapshot_replays_without_its_source(sources, store, cells, rows, kind):
    plan = {"holdout": SOURCES[kind] | {"where": "region = 'east'"}}
    for _ in range(2):
        with Setup(plan, snapshots="kept") as first:
            table = cells(first.table("holdout"))
    then = first.inputs.by_role["holdout"]
    assert table["id"].equals(rows.filter(region="east")["id"])
    assert [path.name[:64] for path in Path("kept").iterdir()] == [then.sha256]
    sources()
    with Setup(plan, snapshots="kept", replaying=[then]) as again:
        assert cells(again.table("holdout")).equals(table)
    assert again.inputs.by_role["holdout"] == then
    assert not store.asked


@pytest.mark.parametrize("kind", SOURCES)
def test_a_kept_snapshot_is_private_even_in_a_public_folder(sources, kind):
    Path("kept").mkdir(mode=0o755)
    for _ in range(2):  # The second run finds the snapshot there already, and open to all.
        with Setup({"holdout": SOURCES[kind]}, snapshots="kept") as setup:
            setup.table("holdout")
        entries = list(Path("kept").rglob("*"))
        assert {entry.stat().st_mode & 0o077 for entry in entries} == {0}
        for entry in entries:
            entry.chmod(0o755)


def test_a_replay_refuses_a_snapshot_that_is_missing_altered_or_of_other_rows(sqlite):
    plan = {"holdout": {"database": QUERY}}
    with Setup(plan, snapshots="kept") as first:
        first.table("holdout")

    def replay(plan, folder="kept"):
        Setup(plan, snapshots=folder, replaying=first.inputs.all).table("holdout")

    with pytest.raises(InputError, match="has no snapshot of the holdout"):
        replay(plan, "elsewhere")
    with pytest.raises(InputError, match="its where is not the one"):
        replay({"holdout": {"database": QUERY, "where": "score > 0.5"}})
    (kept,) = Path("kept").iterdir()
    assert kept.name == f"{sha256(kept.read_bytes()).hexdigest()}.parquet"
    pl.read_parquet(kept).head(9).write_parquet(kept)
    with pytest.raises(InputError, match="was altered"):
        replay(plan)
    with pytest.raises(InputError, match="was altered"):
        Setup(plan, snapshots="kept").table("holdout")


def test_every_role_takes_every_source(sources, rows, plan_for, expected):
    rows.drop("label").write_parquet("bank/log.parquet")
    events = QUERY | {"query": "select id from scored where label = 1"}
    plan = plan_for(path="s3://bank/log.parquet", labels={"database": events, "absent": 0})
    plan["reference"] = {"path": "bank/delta", "where": "region = 'east'", "features": ["amount"]}
    record = governance.validate(plan, policy=POLICY)
    assert record.measurements[0] == expected.measurements[0]
    assert record.holdout.joined.matched_rows == rows["label"].sum()
    assert [read.role for read in record.inputs if read.snapshot] == ["holdout", "labels", "reference"]
    assert (record.input("reference").version, record.input("labels").query) == (0, events["query"])


def test_copies_are_private_can_go_to_a_worker_and_do_not_outlast_the_run(sqlite, cells, rows):
    rows.filter(label=1).select("id").write_csv("late.csv")
    query = QUERY | {"query": "select id, score from scored"}
    with Setup(
        {"holdout": {"database": query, "id": "id", "labels": {"path": "late.csv", "absent": 0}}}
    ) as setup:
        table = setup.table("holdout")
        assert cells(pickle.loads(pickle.dumps(table)))["label"].equals(rows["label"])
        assert [path.stat().st_mode & 0o777 for path in Path("tmp").iterdir()] == [0o700]
    assert not list(Path("tmp").iterdir())


def test_a_sources_local_files_are_known_without_reading_it(sources):
    def paths(**keys):
        return local_paths(TableSource(**keys), Path("bank"))

    assert paths(database=QUERY) == [Path("bank.db").absolute()]
    assert paths(path="*/*0.parquet") == [Path("bank/parts/0.parquet")]
    assert paths(path="delta") == [Path("bank/delta")]
    assert paths(path="s3://bank/rows.csv") == []


@pytest.mark.parametrize(
    ("module", "extra", "source"),
    [
        ("sqlalchemy", "sql", SOURCES["database"]),
        ("deltalake", "delta", SOURCES["delta"]),
        ("obstore.store", "cloud", SOURCES["object"]),
        ("pyreadstat", "sas", {"path": "t.xpt"}),
    ],
)
def test_a_missing_extra_names_its_command(sources, monkeypatch, module, extra, source):
    Path("t.xpt").write_text("HEADER RECORD*******LIBRARY")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install '.*\[{extra}\]'"):
        open_source(TableSource(**source))


def test_no_extra_is_imported_until_it_is_used(project):
    code = "import json, sys, governance.run.sources; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=project))
    assert not {"sqlalchemy", "psycopg", "deltalake", "obstore", "pyreadstat"} & set(loaded)
