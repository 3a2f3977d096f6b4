"""`holdout.cluster`, through whole runs."""

import numpy as np
import polars as pl
import pytest

import governance

FULL = {
    "challenger": {"score": "rival", "threshold": 0.3},
    "costs": {"false_alert": 5},
    "fairness": {"attribute": "region", "reference_group": "north"},
}


@pytest.fixture(scope="module")
def rows(make_rows):
    rows = make_rows(5000).with_row_index("card")
    return rows.with_columns(rival=1 / (1 + (3 - 2 * pl.col("x1")).exp()))


@pytest.fixture
def run(run_plan, rows):
    def run(table, cluster, *requirements, **sections):
        holdout = {"amount": "amount", "cluster": cluster}
        return run_plan(table, *requirements, holdout=holdout, **FULL | sections)

    return run


def widths(record):
    return {
        (one.metric, one.segment, str(one.parameters)): (one.high - one.low)
        / (record.measurement("rows").value if record.glossary[one.metric].unit in ("count", "money") else 1)
        for one in record.measurements
        if one.low is not None and one.metric != "break_even_cost"
    }


def test_copies_of_a_row_add_no_evidence(run, rows, make_rows):
    reference = make_rows(3000, seed=1).with_row_index("card").select("card", "score", "x3")
    once = run(rows, None, reference_rows=reference.drop("card"))
    copied = run(pl.concat([rows] * 6), "card", reference_rows=pl.concat([reference] * 6))
    before, after = widths(once), widths(copied)
    ratios = {key: after[key] / before[key] for key in before}
    assert len(ratios) > 80 and np.median(list(ratios.values())) == pytest.approx(1, abs=0.05)
    assert {key: ratio for key, ratio in ratios.items() if not 0.8 < ratio < 1.3} == {}
    for name in ("delong_z", "spiegelhalter_z", "kuiper"):
        assert copied.measurement(name).value == pytest.approx(once.measurement(name).value, rel=0.1), name
    for name in ("jeffreys_p", "binomial_p"):
        assert copied.measurement(name).value == pytest.approx(once.measurement(name).value, abs=0.03), name
    assert all(one.method.startswith("clustered_") for one in copied.measurements if one.low is not None)


def test_a_cluster_for_every_row_changes_little(run, rows):
    plain, unique = widths(run(rows, None)), widths(run(rows, "card"))
    assert {key for key in plain if not 0.99 < unique[key] / plain[key] < 1.15} == set()


def test_a_row_with_no_cluster_is_its_own(run, rows):
    record = run(rows.with_columns(card=pl.when(pl.col("card") < 1000).then(pl.lit("A"))), "card")
    assert record.clusters.missing_rows == 4000
    assert record.clusters.event_clusters == 1 + rows["label"][1000:].sum()
    assert any("missing on 4,000 rows" in one.text for one in record.caveats)


def test_one_event_cluster_gives_no_interval(run, rows):
    requirement = {"id": "auc", "metric": "roc_auc", "at_least": 0.6, "evidence": "interval"}
    record = run(rows.with_columns(card=pl.col("card") * (1 - pl.col("label"))), "card", requirement)
    assert record.decision == "no_go" and record.measurement("roc_auc").low is None
    assert "Fewer than two clusters have an event" in record.findings[0].explanation


def test_min_events_counts_clusters(run, rows):
    requirement = {"id": "auc", "metric": "roc_auc", "at_least": 0.6, "min_events": 30}
    finding = run(rows.with_columns(pl.col("card") % 25), "card", requirement).findings[0]
    assert finding.status == "inconclusive" and "25 event clusters" in finding.explanation


def test_a_finding_counts_events_and_says_how_many_clusters_would_settle_it(run_plan, make_rows):
    rows = make_rows().with_row_index("card")
    events, caught = rows["label"].sum(), rows.filter(pl.col("score") >= 0.5)["label"].sum()
    rule = {"id": "a", "metric": "recall", "at_least": caught / events - 0.02, "evidence": "interval"}
    once, thrice = (
        run_plan(pl.concat([rows] * times), rule, model={"threshold": 0.5}, holdout={"cluster": "card"})
        .findings[0]
        .checks[0]
        for times in (1, 3)
    )
    assert (once.events, thrice.events) == (events, 3 * events)
    assert thrice.events_needed == pytest.approx(3 * once.events_needed, rel=0.15)
    assert f"about {thrice.events_needed:,} events, in " in thrice.explanation


def test_the_order_of_rows_and_the_threads_change_nothing(make_plan, rows, tmp_path):
    table = rows.with_columns(card=pl.format("card {}", pl.col("x1").round(2)))
    (tmp_path / "parts").mkdir()
    for index, part in enumerate(table.reverse().iter_slices(700)):
        part.write_parquet(tmp_path / "parts" / f"{index}.parquet")
    whole = governance.validate(make_plan(table, holdout={"cluster": "card"}, **FULL), threads=1)
    parts = governance.validate(
        make_plan(table, holdout={"cluster": "card", "path": "parts"}, **FULL), threads=3
    )
    assert widths(parts) == pytest.approx(widths(whole))
