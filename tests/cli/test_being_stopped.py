import signal

import pytest

import governance
from governance.run.destination import Destination


@pytest.mark.parametrize(("before", "code"), [(signal.SIG_DFL, 130), (signal.SIG_IGN, 0)])
def test_a_closed_terminal_stops_a_run_unless_it_is_under_nohup(
    command, make_plan, make_rows, monkeypatch, tmp_path, before, code
):
    def hang_up(*_):
        assert signal.getsignal(signal.SIGHUP) != signal.SIG_DFL
        signal.raise_signal(signal.SIGHUP)

    monkeypatch.setattr("governance.outputs.writing._stage", hang_up)
    ours = signal.signal(signal.SIGHUP, before)
    try:
        result = command("validate", make_plan(make_rows(1500)), "--out", "run", "--format", "json")
    finally:
        after = signal.signal(signal.SIGHUP, ours)
    assert (result.code, after) == (code, before) and not list(tmp_path.glob(".governance-*"))


@pytest.mark.parametrize("earlier_run", [False, True])
def test_of_two_runs_that_overlap_only_one_is_stored(make_plan, make_rows, tmp_path, earlier_run):
    plan, out = make_plan(make_rows(500)), tmp_path / "run"
    if earlier_run:
        governance.validate(plan, out=out, formats="json")
    slower = Destination(out, force=True)
    record = governance.validate(plan, out=out, formats="json", force=True)
    with pytest.raises(governance.InputError, match="another command wrote to it"):
        slower.write({"record.json": b"{}"}, record, None)
    assert governance.verify(out)
