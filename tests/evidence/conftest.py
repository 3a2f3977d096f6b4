import hashlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from governance.evidence import load_signer, seal
from governance.record import Record
from governance.record.migration import migrate
from governance.record.record import FORMAT
from governance.version import __version__

MODEL = b"a model"
INFO = {"title": "t", "unit": "number", "better": "higher", "definition": "d"}
RANKING = {"id": "ranking", "metric": "roc_auc", "severity": "blocking", "explanation": ""}
RANKING |= {"status": "pass", "measured": "pass"}


@dataclass
class Pair:
    private: Path
    public: Path

    @property
    def signer(self):
        return load_signer(self.private)


@pytest.fixture(scope="session")
def openssl():
    def run(*arguments):
        return subprocess.run(["openssl", *map(str, arguments)], check=True, capture_output=True).stdout

    return run


@pytest.fixture(scope="session")
def keys(tmp_path_factory, openssl):
    """Key pairs, made as the manual says."""
    folder, pairs = tmp_path_factory.mktemp("keys"), {}
    for name in ("pipeline", "validator", "approver"):
        pairs[name] = pair = Pair(folder / f"{name}.pem", folder / f"{name}.pub")
        openssl("genpkey", "-algorithm", "ed25519", "-out", pair.private)
        openssl("pkey", "-in", pair.private, "-pubout", "-out", pair.public)
    return pairs


@pytest.fixture
def model_file(tmp_path):
    (tmp_path / "model.json").write_bytes(MODEL)
    return tmp_path / "model.json"


@pytest.fixture
def make_record():
    """The least record. `model` is merged into its model; other keywords replace its keys."""

    def make(model=(), **changes):
        tree = {
            "decision": "go",
            "created": "2026-06-01T12:00:00Z",
            "model": {"name": "m", "kind": "xgboost", "threshold": 0.5, "threshold_source": "plan"}
            | dict(model),
            "policy": {"name": "p", "confidence": 0.95},
            "findings": [RANKING],
            "caveats": [],
            "measurements": [],
            "inputs": [
                {"role": "model", "path": "model.json", "sha256": hashlib.sha256(MODEL).hexdigest()},
                {"role": "policy", "path": "policy.yaml", "sha256": "b" * 64},
            ],
            "holdout": {"reading": {}, "rows_read": 2, "rows_used": 2, "columns": []},
            "inventory": {},
            "calibration": {"bands": [], "ece_noise": 0, "ece_noise_high": 0, "ece_all_zero": 0},
            "threshold_curve": {"thresholds": [], "net_benefit": [], "net_benefit_all": []},
            "glossary": {"roc_auc": INFO | {"needs_labels": True}, "rows": INFO | {"needs_labels": False}},
            "methods": {},
            "seed": 0,
            "environment": dict.fromkeys(("governance", "python", "platform", "processor"), __version__)
            | {"cores": 1, "threads": 1, "libraries": {}},
            "look": {},
        }
        return Record.model_validate(migrate({"format": FORMAT} | tree | changes))

    return make


@pytest.fixture
def make_finding():
    def make(status="pass", expires=None, **changes):
        finding = {"id": "recall", "metric": "recall", "severity": "blocking", "explanation": ""}
        finding |= {"status": status, "measured": "fail" if status == "waived" else status}
        if expires:
            waiver = {"requirement": "recall", "model_version": "1", "reason": "r", "approver": "a"}
            finding["waiver"] = waiver | {"expires": expires, "worst_value": 0.5}
        return finding | changes

    return make


@pytest.fixture
def sealed(tmp_path, keys, make_record):
    """Write a run's folder, signed by the named key."""

    def write(by="pipeline", record=None, name="run", extra=()):
        record = make_record() if record is None else record
        files = {"record.json": record.to_json(), "report.html": b"<p>Go</p>", "plan.yaml": b"policy: p\n"}
        files |= seal(files | dict(extra), record, keys[by].signer if by else None) | dict(extra)
        folder = tmp_path / name
        folder.mkdir()
        for file, data in files.items():
            (folder / file).write_bytes(data)
        return folder

    return write
