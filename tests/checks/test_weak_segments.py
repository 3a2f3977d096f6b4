from tests.analyses.test_weak_segments import payments
from tests.checks.cases import fires, stays_quiet


@fires("weak_segments", says="age is under 30")
def test_a_blind_spot(run_plan):
    return run_plan(payments(), diagnose={})


@fires("not_diagnosed", says="too few")
def test_too_few_events_to_search(run_plan, make_rows):
    return run_plan(make_rows(40), diagnose={})


@stays_quiet("weak_segments", "not_diagnosed")
def test_a_sound_model(run_plan, make_rows):
    return run_plan(make_rows(), diagnose={})
