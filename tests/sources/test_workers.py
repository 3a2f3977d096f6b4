"""Two Dask workers read from the mock store. They have their own folders and their own token."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

import governance
from governance import InputError
from governance.run.setup import Setup
from tests.sources import servers
from tests.sources.conftest import POLICY

WORKERS_TOKEN = "dummy-workers-token"
MODEL = """
import contextlib, os, pathlib, signal
import numpy as np

HERE = pathlib.Path(__file__).parent

def predict(rows):
    from tools.helper import logistic

    if os.environ.get("IS_WORKER"):
        assert HERE.is_relative_to(os.environ["TMPDIR"]), "the model was not sent"
        if len(rows) > 20_000:
            with contextlib.suppress(FileNotFoundError):
                pathlib.Path(os.environ["TMPDIR"]).with_name("trap").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
    return logistic(float((HERE / "slope.txt").read_text()) * np.asarray(rows["x1"]) - 3)
"""


@pytest.fixture(scope="module")
def cluster(_store_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with servers.cluster(
        folder, _store_server.environment() | {"AWS_SESSION_TOKEN": WORKERS_TOKEN}
    ) as started:
        started.folder = folder
        yield started


@pytest.fixture
def both(cluster, store, plan_for):
    """Run a plan here and on the cluster, compare the two, and return the cluster's record."""

    def run(plan=None, **holdout):
        plan = plan or plan_for(**holdout)
        local = governance.validate(plan, policy=POLICY)
        store.fetched.clear()
        remote = governance.validate(plan, policy=POLICY, scheduler=cluster.address)
        assert not [path for token, path in store.fetched if token == servers.TOKEN and ".parquet" in path]
        assert [(read.sha256, read.size) for read in remote.inputs] == [
            (read.sha256, read.size) for read in local.inputs
        ]
        assert remote.holdout == local.holdout
        assert len(remote.measurements) > 30
        for ours, theirs in zip(local.measurements, remote.measurements, strict=True):
            if not local.glossary[ours.metric].timed:
                figures = (theirs.low, theirs.value, theirs.high)
                assert figures == pytest.approx((ours.low, ours.value, ours.high), abs=1e-9)
        return remote

    return run


def write_parts(rows, count=3, folder="bank/t"):
    for number, piece in enumerate(rows.iter_slices(rows.height // count)):
        piece.write_parquet(f"{folder}/{number}.parquet", mkdir=True)


def test_a_folder_has_the_hash_that_sha256sum_gives(both, rows, same_values):
    write_parts(rows)
    Path("bank/t/_SUCCESS").touch()
    Path("bank/t/.0.parquet.crc").write_text("crc")
    record = both(path="s3://bank/t/")
    same_values(record)
    names = ["0.parquet", "1.parquet", "2.parquet", "_SUCCESS"]
    listing = "".join(f"{sha256(Path('bank/t', name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    assert record.input("holdout").sha256 == sha256(listing.encode()).hexdigest()


@pytest.mark.parametrize("path", ["gs://bank/t/0.parquet", "az://bank/t/[01].parquet"])
def test_an_object_and_a_glob_in_the_other_stores(both, rows, path):
    write_parts(rows)
    assert not both(path=path).input("holdout").snapshot


def test_partitions_a_condition_and_a_local_reference(both, rows, plan_for):
    rows.write_parquet("bank/t", partition_by="region")
    rows.head(700).write_csv("reference.csv")
    plan = plan_for(path="s3://bank/t", where="region <> 'east' and amount > 5")
    record = both(plan | {"reference": {"path": "reference.csv"}})
    assert record.holdout.rows_read == rows.filter(pl.col("region") != "east", pl.col("amount") > 5).height


@pytest.mark.parametrize("labels", ["s3://bank/labels.parquet", "labels.csv"])
def test_a_label_table_is_joined_on_a_worker(both, rows, same_values, labels):
    write_parts(rows.drop("label"))
    events = rows.filter(label=1).select("id")
    events.write_parquet("bank/labels.parquet")
    events.write_csv("labels.csv")
    same_values(both(path="s3://bank/t", labels={"path": labels, "absent": 0}))


def test_a_delta_table_is_replayed_here_and_from_its_snapshot(
    both, rows, same_values, cluster, plan_for, command
):
    rows = rows.with_columns(day=pl.col("booked").dt.month_start().dt.date(), odd=pl.lit("a b%/c"))
    partitions = ["region", "day", "odd"]
    write_deltalake("bank/t", pl.concat([rows, rows.with_columns(score=-1.0)]), partition_by=partitions)
    DeltaTable("bank/t").delete("score < 0")
    same_values(both(path="s3://bank/t"))
    where = "region = 'east' and day > '2026-01-01'"
    read = both(path="s3://bank/t", where=where).input("holdout")
    assert (read.version, read.parts) == (1, 2)
    Path("policy.yaml").write_text(json.dumps(POLICY))
    Path("plan.yaml").write_text(json.dumps(plan_for(path="s3://bank/t") | {"policy": "policy.yaml"}))
    keep = ["--scheduler", cluster.address, "--keep-snapshots", "kept"]
    assert command("validate", "plan.yaml", "--out", "run", "--format", "json", *keep).code in (0, 1)
    write_deltalake("bank/t", rows, mode="append")
    assert command("verify", "run", "--replay", "plan.yaml").code == 0
    shutil.rmtree("bank/t")
    assert command("verify", "run", "--replay", "plan.yaml", "--snapshots", "kept").code == 0


def test_delta_parts_give_the_rows_that_deltalake_gives(store, read, rows):
    first = rows.head(50).with_columns(flag=pl.col("amount") > 20, at=pl.col("booked").dt.truncate("1d"))
    first = first.with_columns(region=pl.when(pl.col("amount") > 9).then("region"))
    write_deltalake("bank/t", first, partition_by=["flag", "at", "region"])
    later = first.with_columns(id=pl.col("id") + "b", added=pl.lit(1.5))
    write_deltalake("bank/t", later, mode="append", schema_mode="merge")
    assert read(path="s3://bank/t").sort("id").equals(pl.read_delta("bank/t").sort("id"))


def test_a_replay_takes_the_kind_of_hash_that_the_run_took(store, rows):
    write_deltalake("bank/t", rows)
    with Setup({"holdout": {"path": "bank/t"}}) as setup:
        setup.table("holdout")
    of_rows = setup.inputs.by_role["holdout"]
    with Setup({"holdout": {"path": "s3://bank/t"}}, replaying=[of_rows]) as setup:
        setup.table("holdout")
    assert setup.inputs.by_role["holdout"].sha256 == of_rows.sha256


def test_repeated_ids_are_found_on_the_workers(cluster, store, rows, plan_for):
    write_parts(pl.concat([rows.head(1499), rows.head(1)]))
    with pytest.raises(InputError, match=r"repeat.*row 500 of 2\.parquet|row 500 of 2\.parquet.*repeat"):
        governance.validate(plan_for(path="s3://bank/t"), policy=POLICY, scheduler=cluster.address)


def test_young_rows_are_left_out_as_they_are_here(both, rows):
    write_parts(rows)
    assert both(path="s3://bank/t", maturity_days=10).holdout.immature_rows > 200


@pytest.mark.parametrize("fault", ["rewritten", "removed", "added"])
@pytest.mark.parametrize("large", [False, True])
def test_a_table_that_changes_midway_is_refused(cluster, store, rows, plan_for, fault, large):
    if large:  # It is read in ranges.
        noise = np.random.default_rng(0).bytes
        rows = rows.with_columns(filler=pl.Series([noise(3000) for _ in range(rows.height)]))
    write_parts(rows)
    part = Path("bank/t/1.parquet")

    def change():
        if sum(path.endswith(part.name) for _, path in store.fetched) == 3:
            store.on_get = lambda: None
            if fault == "removed":
                part.unlink()
            else:
                # A store replaces an object whole, so an answer that has begun keeps the old bytes.
                rows.tail(500).write_parquet("next.parquet")
                Path("next.parquet").replace(part if fault == "rewritten" else "bank/t/9.parquet")

    store.on_get = change
    with pytest.raises(InputError, match="s3://bank/t: changed, vanished"):
        governance.validate(plan_for(path="s3://bank/t"), policy=POLICY, scheduler=cluster.address)


@pytest.mark.parametrize(
    ("name", "data"), [("notes.txt", b"hello"), ("3.parquet", b"PAR1 cut"), ("_old.parquet", None)]
)
def test_a_stray_file_gets_a_local_runs_message(cluster, store, rows, plan_for, name, data):
    write_parts(rows)
    Path("bank/t", name).write_bytes(data or Path("bank/t/0.parquet").read_bytes())
    messages = set()
    for scheduler in (None, cluster.address):
        with pytest.raises(InputError, match=name) as refusal:
            governance.validate(plan_for(path="s3://bank/t"), policy=POLICY, scheduler=scheduler)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_the_model_is_sent_and_a_killed_worker_changes_nothing(both, cluster, make_rows):
    write_parts(make_rows(240_000, offset=-3), count=2)
    Path("model/tools").mkdir(parents=True)
    Path("model/scorer.py").write_text(MODEL)
    Path("model/tools/helper.py").write_text(
        "import numpy as np\nlogistic = lambda x: 1 / (1 + np.exp(-x))\n"
    )
    Path("model/slope.txt").write_text("2")
    model = {"path": "model/scorer.py:predict", "features": ["x1"], "files": ["model/slope.txt"]}
    plan = {"model": model | {"threshold": 0.3}, "holdout": {"path": "s3://bank/t", "label": "label"}}
    (cluster.folder / "trap").touch()  # The first worker to score a batch of non-events dies on the spot.
    assert both(plan).environment.workers == 2
    assert sorted(worker.poll() is None for worker in cluster.workers) == [False, True]
