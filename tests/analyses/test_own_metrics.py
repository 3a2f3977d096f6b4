import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import governance
from governance import InputError
from tests.report.reading import body, html_of

HEAD = "import sys\nimport numpy as np\nimport polars as pl\nimport governance\n"
CAUGHT = '''
@governance.metric("Caught <b>", better="higher", unit="share", columns=["amount"])
def caught(rows, *, over: float = 0):
    """The share of the larger events that are alerts."""
    return rows.filter(pl.col("label") & (pl.col("amount") > over))["alert"].mean()
'''
RULE = {"id": "own", "metric": "caught", "at_least": 0.2}


@pytest.fixture
def own_plan(make_plan, tmp_path):
    def make(code, rows, *rules, **sections):
        (tmp_path / "ours.py").write_text(HEAD + code)
        return make_plan(rows, *rules or [RULE], **{"metrics": ["ours.py:caught"]} | sections)

    return make


def simple(line, columns=()):
    declared = f'@governance.metric("Own", better="higher", columns={list(columns)})'
    return f"{declared}\ndef caught(rows):\n    {line}\n"


def measured(record):
    return record.findings[-1].checks[0].measurement


def test_it_serves_a_policy_with_parameters_and_segments(own_plan, make_rows):
    rows = make_rows(1200)
    each = RULE | {"id": "each", "segment": "region", "parameters": {"over": 30}}
    record = governance.validate(own_plan(CAUGHT, rows, each, RULE, holdout={"segments": ["region"]}))
    events = rows.filter(label=1).with_columns(hit=pl.col("score") >= 0.3)
    whole, exact = measured(record), binomtest(events["hit"].sum(), events.height).proportion_ci()
    assert whole.value == pytest.approx(events["hit"].mean())
    assert (whole.low, whole.high) == pytest.approx((exact.low, exact.high), abs=0.015)
    expected = events.filter(pl.col("amount") > 30).group_by("region").agg(pl.mean("hit"))
    found = {one.measurement.segment.value: one.measurement.value for one in record.findings[0].checks}
    assert found == pytest.approx(dict(expected.rows()))


def test_copies_of_a_cluster_add_no_certainty(own_plan, make_rows):
    rows = make_rows(800).with_row_index("card")
    once = measured(governance.validate(own_plan(CAUGHT, rows)))
    copied = measured(
        governance.validate(own_plan(CAUGHT, pl.concat([rows] * 6), holdout={"cluster": "card"}))
    )
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.02)
    assert copied.method == "clustered_bootstrap"


@pytest.mark.parametrize("kind", [pl.Int16, pl.String])
def test_a_cluster_that_is_drawn_twice_counts_twice(own_plan, make_rows, kind):
    rows = make_rows(600).with_columns(card=(pl.int_range(600) // 3).cast(kind))
    code = simple('return rows["card"].n_unique()', ["card"])
    found = measured(governance.validate(own_plan(code, rows, holdout={"cluster": "card"})))
    assert found.value == 200 and found.reason.startswith("Every resample gave the same value")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('raise ValueError("no cards today")', "raised ValueError: no cards today"),
        ("sys.exit(0)", "raised SystemExit"),
        ('return float("nan")', "returned NaN"),
        ('return float("inf")', "returned inf"),
        ("return None", "returned None"),
        ("return True", "returned a bool"),
        ('return rows["score"]', "returned a Series"),
        ("return np.random.default_rng().random()", "would not replay"),
    ],
)
def test_a_function_that_gives_no_number_is_inconclusive_with_its_message(own_plan, make_rows, line, said):
    record = governance.validate(own_plan(simple(line), make_rows(200)))
    assert (record.decision, record.findings[0].status) == ("no_go", "inconclusive")
    assert said in record.findings[0].explanation


def test_too_few_events_give_no_interval(own_plan, make_rows):
    record = governance.validate(own_plan(CAUGHT, make_rows(40), RULE | {"evidence": "interval"}))
    assert record.findings[0].status == "inconclusive" and "too few" in measured(record).reason


def test_sampling_weights_are_never_ignored(own_plan, make_rows):
    rows = make_rows(60).with_columns(w=pl.when(label=1).then(1.0).otherwise(10.0))
    record = governance.validate(own_plan(CAUGHT, rows, holdout={"weight": "w"}))
    assert record.decision == "no_go" and "Add 'w' to the columns" in record.findings[0].explanation
    record = governance.validate(
        own_plan(simple('return rows["w"].sum()', "w"), rows, holdout={"weight": "w"})
    )
    assert measured(record).value == rows["w"].sum()


def test_it_sees_the_labelled_rows_in_order_with_scores_in_their_own_units(own_plan):
    rows = pl.DataFrame({"label": [1, None, 0, 1], "score": [500, 510, 700, 650]})
    code = simple("return float(rows.rows() == [(True, True, 500), (False, False, 700), (True, False, 650)])")
    model = {"scale": {"higher_is": "safer"}, "threshold": 600}
    assert measured(
        governance.validate(own_plan(code, rows, model=model, holdout={"unlabelled": "keep"}))
    ).value


@pytest.mark.parametrize(
    ("code", "named", "said"),
    [
        (CAUGHT, "ours.py", "names no function"),
        (CAUGHT, "theirs.py:caught", "does not exist"),
        (CAUGHT, "ours.py:cought", "defines no 'cought'.*caught"),
        ("def caught(rows): ...", "ours.py:caught", "is not declared"),
        ("def caught(", "ours.py:caught", "SyntaxError"),
        ("sys.exit(0)", "ours.py:caught", "SystemExit"),
        (CAUGHT.replace("def caught", "def recall"), "ours.py:recall", "already a metric"),
        (CAUGHT.replace(": float = 0", ""), "ours.py:caught", "'over' needs a default"),
        (CAUGHT.replace('"higher"', '"more"'), "ours.py:caught", "'better' is 'more'"),
        (CAUGHT.replace('["amount"]', '["amuont"]'), "ours.py:caught", "amuont"),
    ],
)
def test_a_metric_that_cannot_be_loaded_is_refused(own_plan, make_rows, code, named, said):
    with pytest.raises(InputError, match=said):
        governance.validate(own_plan(code, make_rows(40), metrics=[named]))


def test_a_parameter_is_checked_like_any_other(own_plan, make_rows):
    with pytest.raises(InputError, match="over"):
        governance.validate(own_plan(CAUGHT, make_rows(40), RULE | {"parameters": {"over": "many"}}))


def test_it_replays_and_changed_code_is_named_but_not_run(own_plan, make_rows, command, tmp_path):
    (tmp_path / "helper.py").write_text("LEAST = 0\n")
    plan = own_plan("import helper\n" + CAUGHT, make_rows(300))
    assert command("validate", plan, "--out", "run", "--format", "json").code == 0
    assert command("verify", "run", "--replay", plan).code == 0
    (tmp_path / "helper.py").write_text("open('ran', 'w').close()\n")
    result = command("verify", "run", "--replay", plan)
    assert result.code == 1 and "helper.py" in result.out + result.err and not (tmp_path / "ran").exists()

    (tmp_path / "ours.py").unlink()
    record = governance.Record.from_json((tmp_path / "run/record.json").read_bytes())
    text = body(html_of(record))
    assert "Caught <b>" in text and "The share of the larger events" in text and "ours.py:caught" in text
    assert command("render", "run", "--format", "md,xlsx", "--out", "again").code == 0
    inputs = json.loads(record.to_json())["inputs"]
    assert {one["path"] for one in inputs if one["role"] == "metrics"} == {"ours.py", "helper.py"}


def test_one_plans_metric_is_unknown_to_the_next(own_plan, make_plan, make_rows):
    governance.validate(own_plan(CAUGHT, make_rows(40)))
    with pytest.raises(InputError, match="caught"):
        governance.validate(make_plan(make_rows(40), RULE))


def test_a_pass_cannot_rest_on_alerts_that_were_set_aside(own_plan):
    x = np.repeat([0, 0, -1], [5, 40, 10])
    rows = pl.DataFrame(
        {"label": np.repeat([1, 0], [5, 50]), "score": np.repeat([0.9, 0.1, 0.9], [5, 40, 10]), "x": x}
    )
    code = simple('return rows.filter("alert")["label"].mean()')
    holdout = {"max_bad_share": 0.5, "columns": {"x": {"min": 0}}}
    record = governance.validate(
        own_plan(code, rows, RULE | {"at_least": 0.9, "evidence": "estimate"}, holdout=holdout)
    )
    assert record.decision == "no_go" and record.findings[0].id == "built-in:set-aside-alerts"


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ('return rows["email"].cast(int).mean()', "InvalidOperationError"),
        ('return {}[rows["email"][0]]', "KeyError"),
        ('return rows[rows["email"][0]]', "ColumnNotFoundError"),
        ("""raise ValueError(f"odd: {rows['email'][0]}")""", "ValueError"),
        ('sys.exit(rows["email"][0])', "SystemExit"),
    ],
)
def test_an_exception_quotes_no_cell(own_plan, make_rows, line, kind):
    rows = make_rows(200).with_columns(email=pl.lit("ann@example.org"))
    record = governance.validate(own_plan(simple(line, ["email"]), rows))
    assert "example.org" not in record.model_dump_json()
    assert f"raised {kind} at line 7 of ours.py" in measured(record).reason
