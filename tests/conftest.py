import json
import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import governance
from governance.cli import main

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Start the manual first. It is the slowest file by far, and would otherwise finish alone."""
    items.sort(key=lambda item: item.path.name != "test_manual.py")


@pytest.fixture(scope="session")
def project():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def make_rows():
    """Rows whose `score` is the true probability of `label`, which depends on x1 and x2 but not on x3."""

    def make(rows=4000, seed=0, offset=-3.0):
        random = np.random.default_rng(seed)
        x = random.standard_normal((3, rows))
        score = 1 / (1 + np.exp(-(offset + 2 * x[0] + 0.7 * x[1])))
        return pl.DataFrame(
            {
                "label": (random.random(rows) < score).astype(np.int8),
                "score": score,
                "amount": random.lognormal(4, 1, rows).round(2),
                "region": random.choice(["north", "south", "east"], rows),
                "x1": x[0],
                "x2": x[1],
                "x3": x[2],
            }
        )

    return make


@pytest.fixture
def make_plan(tmp_path):
    """Write a holdout, a policy and a plan. Keyword arguments add to the plan's sections.

    There None takes a key out, and "null" states it as null.
    """

    def make(rows, *requirements, reference_rows=None, name="plan", **sections):
        rows.write_parquet(tmp_path / f"{name}.parquet")
        rules = requirements or [{"id": "auc", "metric": "roc_auc", "at_least": 0.7}]
        (tmp_path / f"{name}-policy.yaml").write_text(json.dumps({"name": "test", "requirements": rules}))
        plan = {
            "model": {"name": "m", "version": "1", "score": "score", "threshold": 0.3},
            "holdout": {"path": f"{name}.parquet", "label": "label"},
            "policy": f"{name}-policy.yaml",
        }
        if reference_rows is not None:
            reference_rows.write_parquet(tmp_path / f"{name}-reference.parquet")
            plan["reference"] = {"path": f"{name}-reference.parquet"}
        for key, value in sections.items():
            merged = plan[key] | value if isinstance(plan.get(key), dict) else value
            if isinstance(merged, dict):
                merged = {k: None if v == "null" else v for k, v in merged.items() if v is not None}
            plan[key] = merged
        (tmp_path / f"{name}.yaml").write_text(json.dumps(plan, indent=1))
        return tmp_path / f"{name}.yaml"

    return make


@pytest.fixture
def run_plan(make_plan):
    return lambda *args, **sections: governance.validate(make_plan(*args, **sections))


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["governance", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stopped.value.code, out=out, err=err)

    yield run
    signal.signal(signal.SIGTERM, handler)
