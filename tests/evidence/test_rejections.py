"""A rejection outlives the run that it was about."""

import pytest

import governance
from governance import InputError
from governance.evidence import sign_off

SOURCE = "def predict(rows): return rows['score']\n"


@pytest.fixture
def gate(tmp_path, make_plan, make_rows, keys):
    """Validate into one folder, and return the reasons not to deploy."""
    model = {"score": None, "path": "scorer.py:predict", "features": ["score"], "files": []}
    plan = make_plan(make_rows(1500), model=model)

    def ask(source=None, **more):
        if source:
            (tmp_path / "scorer.py").write_text(source)
            governance.validate(
                plan, out=tmp_path / "run", formats="json", force=True, sign=keys["pipeline"].private
            )
        question = {"model": tmp_path / "scorer.py:predict", "policy": tmp_path / "plan-policy.yaml"}
        return governance.verify(
            tmp_path / "run", key=keys["pipeline"].public, threshold=0.3, **question | more
        ).problems

    assert ask(SOURCE) == ()
    return ask


@pytest.fixture
def sign(tmp_path, keys):
    def add(verdict, key, role="validator"):
        signer = key and keys[key].signer
        return sign_off(tmp_path / "run", role=role, name="Us", verdict=verdict, comment=None, signer=signer)

    return add


def test_it_follows_the_model_through_later_runs(gate, sign, tmp_path):
    sign("reject", "validator")
    assert "rejected this model" in gate(SOURCE)[0]
    assert gate(SOURCE + "# retrained") == ()
    assert "rejected this model" in gate(SOURCE)[0]
    (tmp_path / "run/rejections.json").unlink()
    assert gate()[0] == "rejections.json: was removed."
    with pytest.raises(InputError, match="could lose a rejection"):
        gate(SOURCE)


def test_only_its_signer_or_a_key_for_the_role_withdraws_it(gate, sign, keys):
    sign("reject", "validator")
    gate(SOURCE)
    sign("approve", "validator", "approver")
    sign("approve", "approver")
    assert "rejected this model" in gate()[0]
    assert (
        gate(signoff_keys={"approver": keys["validator"].public, "validator": keys["approver"].public}) == ()
    )
    sign("approve", "validator")
    assert gate() == () and gate(SOURCE) == ()


def test_force_does_not_hide_a_deleted_one(gate, sign):
    rejection = sign("reject", None)
    sign("approve", None, "approver")
    rejection.unlink()
    with pytest.raises(InputError, match="could lose a rejection"):
        gate(SOURCE)


def test_a_later_runs_report_leads_with_the_rejection_until_it_is_withdrawn(gate, sign, tmp_path):
    def heading():
        (file,) = governance.render(
            tmp_path / "run", tmp_path / "copy", formats="md", signoffs=True, force=True
        )[1:]
        return file.read_text().splitlines()[0]

    sign("reject", None)
    gate(SOURCE)
    sign("approve", None, "approver")
    assert heading().startswith("## Rejected")
    sign("approve", None)
    assert heading().startswith("## Approved")
