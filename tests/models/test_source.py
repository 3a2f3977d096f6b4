import os
import sys

import polars as pl
import pytest

from governance.errors import InputError
from governance.models import load_model, locate_model
from governance.plan.model import ModelSpec

ROWS = pl.DataFrame({"x": [1.0, 2.0]})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def constant(value):
    return f"def predict(rows):\n    return [{value}] * len(rows)\n"


def load(path, base):
    return load_model(ModelSpec(path=path, features=["x"]), base)


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("scorer:predict", "scorer.py"),
        ("scorer:predict", "scorer/__init__.py"),
        ("risk.scorer:predict", "risk/scorer.py"),
        ("code/my scorer.v2.py:predict", "code/my scorer.v2.py"),
    ],
)
def test_the_file_that_is_hashed_is_the_file_that_runs(tmp_path, path, file):
    write(tmp_path, {file: "raise SystemExit"})
    assert locate_model(path, tmp_path) == tmp_path / file
    write(tmp_path, {file: constant(0.25)})
    assert load(path, tmp_path).predict(ROWS).tolist() == [0.25, 0.25]
    assert not list(tmp_path.rglob("__pycache__"))


def test_two_plans_keep_their_own_modules_even_when_imported_late(tmp_path):
    source = """
import early
def predict(rows):
    from parts import late
    return [early.P + late.P] * len(rows)
"""
    one, two = (
        load(
            "scorer:predict",
            write(
                tmp_path / str(p), {"scorer.py": source, "early.py": f"P = {p}", "parts/late.py": f"P = {p}"}
            ),
        )
        for p in (0.125, 0.25)
    )
    assert [model.predict(ROWS)[0] for model in (one, two, one)] == [0.25, 0.5, 0.25]
    assert not {"scorer", "early", "parts", "parts.late"} & set(sys.modules)


def test_the_callers_module_of_the_same_name_is_neither_used_nor_lost(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scorer", os)
    assert load("scorer:predict", write(tmp_path, {"scorer.py": constant(0.25)})).predict(ROWS)[0] == 0.25
    assert sys.modules["scorer"] is os


def test_stale_bytecode_is_not_run(tmp_path):
    import py_compile

    file = write(tmp_path, {"scorer.py": constant(0.25)}) / "scorer.py"
    py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    file.write_text(constant(0.75))
    assert load("scorer:predict", tmp_path).predict(ROWS)[0] == 0.75


def test_an_installed_module_comes_second(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "site", {"scorer.py": constant(0.25)}))
    assert locate_model("scorer:predict", tmp_path) == tmp_path / "site/scorer.py"
    assert load("scorer:predict", tmp_path).predict(ROWS)[0] == 0.25
    assert load("scorer:predict", write(tmp_path, {"scorer.py": constant(0.75)})).predict(ROWS)[0] == 0.75


def test_a_module_may_offer_an_estimator(tmp_path):
    source = (
        "from sklearn.dummy import DummyClassifier\nmodel = DummyClassifier().fit([[0]] * 4, [0, 0, 0, 1])"
    )
    model = load("scorer:model", write(tmp_path, {"scorer.py": source}))
    assert (model.kind, model.predict(ROWS)[0]) == ("function", 0.25)


@pytest.mark.parametrize(
    ("path", "source", "message"),
    [
        ("absent:predict", "", "no Python source for 'absent'"),
        ("absent.py:predict", "", "does not exist"),
        ("scorer.py", constant(0.5), "scorer.py:predict"),
        ("scorer:predcit", constant(0.5), "Did you mean 'predict'"),
        ("scorer:predict", "predict = 3", "not a model"),
        ("scorer:predict", "def predict(:", "SyntaxError"),
        ("scorer:predict", "import absent", "No module named 'absent'"),
        ("scorer:predict", "raise SystemExit(0)", "SystemExit"),
    ],
)
def test_refusals(tmp_path, path, source, message):
    with pytest.raises(InputError, match=message):
        load(path, write(tmp_path, {"scorer.py": source}))
