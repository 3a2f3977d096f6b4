"""A real scheduler and two worker processes, on the loopback address."""

import socket

import numpy as np
import polars as pl
import pytest

import governance
from benchmarks.payments import System
from governance import InputError
from governance.engine import dask_executor as cluster_module
from governance.run.inputs import Inputs
from tests.sources import servers

MODEL = """
import os, pathlib, signal
import numpy as np

def predict(rows):
    trap = pathlib.Path(__file__).with_name("trap")
    if os.environ.get("IS_WORKER") and len(rows) > 1000 and trap.exists():
        try:
            trap.unlink()
        except FileNotFoundError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGKILL)
    return 1 / (1 + np.exp(3 - 2 * np.asarray(rows["x1"]) - 0.7 * np.asarray(rows["x2"])))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with servers.cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def plan(make_plan, make_rows, tmp_path):
    (tmp_path / "scorer.py").write_text(MODEL)
    (tmp_path / "parts").mkdir()
    for index in range(6):
        make_rows(3000, seed=index).write_parquet(tmp_path / "parts" / f"{index}.parquet")
    return make_plan(
        make_rows(1),
        reference_rows=pl.concat([make_rows(400, seed=9), make_rows(3000, seed=2)[:100]]),
        model={"score": None, "path": "scorer:predict", "features": ["x1", "x2"]},
        holdout={"path": "parts", "amount": "amount", "segments": ["region"]},
        challenger={"score": "score", "threshold": 0.2},
        costs={"false_alert": 5},
        explain={"rows": 500},
    )


def assert_same(local, remote):
    assert remote.holdout == local.holdout and remote.measurement("overlap_rows").value == 100
    for one, two in zip(local.measurements, remote.measurements, strict=True):
        if local.glossary[one.metric].unit == "count":
            assert one == two
        elif local.glossary[one.metric].unit not in ("ms", "rows_per_second"):
            assert (two.low, two.value, two.high) == pytest.approx((one.low, one.value, one.high), abs=1e-9)


def test_a_schema_failure_reads_the_same(cluster, plan, make_rows, tmp_path):
    for index in (1, 4):
        make_rows(3000).with_columns(score=pl.col("x3")).write_parquet(
            tmp_path / "parts" / f"{index}.parquet"
        )
    messages = []
    for scheduler in (None, cluster.address):
        with pytest.raises(InputError, match="score") as refusal:
            governance.validate(plan, scheduler=scheduler)
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]


def test_a_worker_with_another_model_is_refused(cluster, plan, tmp_path, monkeypatch):
    hashes = Inputs.hashes
    monkeypatch.setattr(Inputs, "hashes", lambda self: hashes(self) | {tmp_path / "scorer.py": "0" * 64})
    with pytest.raises(InputError, match=r"scorer\.py: a worker's copy has another SHA-256"):
        governance.validate(plan, scheduler=cluster.address)


def test_clustered_rows_give_the_local_result(cluster, plan, tmp_path):
    for part in (tmp_path / "parts").iterdir():  # a card's rows lie in every file, and some rows have none
        card = pl.when(pl.col("x3") < 2).then(pl.format("card {}", pl.col("x1").round(2)))
        pl.read_parquet(part).with_columns(card=card).write_parquet(part)
    plan.write_text(plan.read_text().replace('"amount": "amount"', '"amount": "amount", "cluster": "card"'))
    local, remote = governance.validate(plan), governance.validate(plan, scheduler=cluster.address)
    assert_same(local, remote)
    assert remote.clusters == local.clusters and remote.measurement("pr_auc").method.startswith("clustered")


def test_declined_rows_give_the_local_result(cluster, make_plan, make_rows, tmp_path):
    (tmp_path / "parts").mkdir()
    for index in range(4):
        rows = make_rows(1500, seed=index)
        chances = np.select([rows["x1"] > 2.5, rows["x1"] > 1.3], [0, 0.3], 1)
        action = np.where(np.random.default_rng(index + 9).random(1500) < chances, "approve", "decline")
        rows.with_columns(action=pl.Series(action), chance=chances).write_parquet(
            tmp_path / "parts" / f"{index}.parquet"
        )
    holdout = {
        "path": "parts",
        "declined": "action = 'decline'",
        "propensity": "chance",
        "segments": ["region"],
        "amount": "amount",
    }
    plan = make_plan(make_rows(1), holdout=holdout, challenger={"score": "score", "threshold": 0.2})
    local, remote = governance.validate(plan), governance.validate(plan, scheduler=cluster.address)
    assert remote.declined.rows == local.declined.rows > local.declined.unknown_rows > 0
    for one, two in zip(local.measurements, remote.measurements, strict=True):
        assert (two.low, two.value, two.high) == pytest.approx((one.low, one.value, one.high), abs=1e-7)


def test_late_labels_in_a_window_give_the_local_result(cluster, tmp_path):
    system = System(days=154, per_day=60, fraud_rate=0.08)
    payments = system.draw(np.random.default_rng(0))
    payments.log().write_parquet(tmp_path / "log.parquet", row_group_size=2000)
    payments.chargebacks().write_csv(tmp_path / "chargebacks.csv")
    holdout = {"path": tmp_path / "log.parquet", "id": "payment", "time": "paid_at", "window_days": 56}
    holdout |= {"declined": "action = 'decline'", "propensity": "propensity", "as_of": system.last_day}
    holdout["labels"] = {"path": tmp_path / "chargebacks.csv", "absent": 0, "arrived": "arrived_at"}
    plan = {"model": {"score": "live", "threshold": 0.3}, "holdout": holdout}
    policy = {"requirements": [{"id": "level", "metric": "observed_expected", "at_most": 2}]}
    local, remote = (governance.validate(plan, policy=policy, scheduler=at) for at in (None, cluster.address))
    for metric in ("observed_expected", "precision", "roc_auc"):
        ours, theirs = local.measurement(metric), remote.measurement(metric)
        assert (theirs.value, theirs.low) == pytest.approx((ours.value, ours.low))
    assert remote.late_labels.events == local.late_labels.events > 0


def test_the_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster, plan, tmp_path):
    local, remote = governance.validate(plan), governance.validate(plan, scheduler=cluster.address)
    assert_same(local, remote)
    assert remote.environment.workers == 2
    assert "no score" in remote.measurement("missing_feature_drop").reason
    (tmp_path / "trap").touch()  # the first worker to score a batch of non-events dies on the spot
    assert_same(local, governance.validate(plan, scheduler=cluster.address))
    assert sorted(worker.poll() is None for worker in cluster.workers) == [False, True]


def test_an_unreachable_scheduler_is_bad_input(command, plan, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = command("validate", plan, "--scheduler", address, "--out", "out", "--format", "json")
    assert result.code == 2 and address in result.err and not (tmp_path / "out").exists()
