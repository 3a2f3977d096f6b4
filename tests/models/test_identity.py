import hashlib
import shutil
from pathlib import Path

import pytest

from governance.errors import InputError
from governance.models import identify, identify_at, with_path
from governance.plan import ModelSpec

SPEC = ModelSpec(path="v1/scorer.py:predict", files=["v1/weights.bin", "v1/bins/"], features=["a"])
FILES = {
    "scorer.py": "def predict(rows): ...",
    "weights.bin": "w",
    "bins/a.json": "a",
    "bins/.edges": "e",
}


@pytest.fixture(autouse=True)
def model(tmp_path):
    (tmp_path / "v1/bins").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "v1" / name).write_text(text)


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_the_hash_is_that_of_a_listing(tmp_path):
    bins = sha(f"{sha('e')}  .edges\n{sha('a')}  a.json\n")
    listing = f"{sha(FILES['scorer.py'])}  -\n{bins}  bins\n{sha('w')}  weights.bin\n"
    assert identify(SPEC, tmp_path).digest.sha256 == sha(listing)
    assert identify(ModelSpec(path=SPEC.path), tmp_path).digest.sha256 == sha(FILES["scorer.py"])


@pytest.mark.parametrize("changed", [*FILES, "bins/new"])
def test_a_copy_is_the_same_model_until_a_byte_changes(tmp_path, changed):
    validated = identify(SPEC, tmp_path)
    copy = shutil.copytree(tmp_path / "v1", tmp_path / "deployed/model")
    (copy / "bins/__pycache__").mkdir()
    (copy / "bins/__pycache__/a.pyc").write_text("left by Python")
    names = [file.path for file in validated.files]
    assert identify_at("scorer:predict", copy, names).digest == validated.digest
    (copy / changed).write_text("x")
    assert identify_at("scorer:predict", copy, names).digest != validated.digest


def test_another_function_brings_its_own_files(tmp_path, monkeypatch):
    shutil.copytree(tmp_path / "v1", tmp_path / "work/v2")
    monkeypatch.chdir(tmp_path / "work")
    assert with_path(SPEC, Path(".."), "v2/scorer.py:predict").files == ("v2/weights.bin", "v2/bins")
    assert with_path(SPEC, Path(".."), "model.json").files == ()


def test_files_must_exist_and_belong_to_a_function(tmp_path, opened):
    (tmp_path / "v1/weights.bin").unlink()
    with pytest.raises(InputError, match=r"weights\.bin: .* does not exist"):
        identify(SPEC, tmp_path)
    with pytest.raises(InputError, match=r"model\.files has no effect"):
        opened("v1/bins/a.json", files=["v1/bins"])


def test_an_import_that_the_files_leave_out_is_a_caveat(tmp_path, opened):
    (tmp_path / "v1/scorer.py").write_text("import helper\ndef predict(rows): ...")
    (tmp_path / "v1/helper.py").write_text("")
    (caveat,) = opened(SPEC.path, files=SPEC.files, features=["a"]).assumptions
    assert "helper.py" in caveat.files[0]
    assert not opened(SPEC.path, files=[*SPEC.files, "v1/helper.py"], features=["a"]).assumptions
