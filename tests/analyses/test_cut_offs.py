import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import governance
from governance.analyses.challenger import swap_set
from governance.report.sections.scores import ScoresPresenter

POINTS = {"base_points": 600, "base_odds": 50, "points_to_double": 20}


def in_points(rows):
    return rows.with_columns(score=(600 + 20 * ((1 - pl.col("score")) / pl.col("score") / 50).log(2)).round())


@pytest.mark.parametrize("units", ["probability", "32 bits", "points"])
def test_each_cut_off_counts_exactly_the_rows_that_it_names(run_plan, make_rows, units):
    rows, model = make_rows().with_columns(pl.col("score").round(2)), {}
    if units == "points":
        rows, model = in_points(make_rows()), {"scale": POINTS, "threshold": 520}
    stored = rows.cast({"score": pl.Float32}) if units == "32 bits" else rows
    record = run_plan(stored, model=model, holdout={"amount": "amount"}, costs={"false_alert": 7})
    assert len(record.cut_offs) >= 10 and record.model.threshold in [cut.threshold for cut in record.cut_offs]
    for cut in record.cut_offs:
        alerted = rows["score"] < cut.threshold if units == "points" else rows["score"] >= cut.threshold
        alerts, rest = rows.filter(alerted), rows.filter(~alerted)
        assert (cut.alerts, cut.alert_rate) == (alerts.height, alerts.height / rows.height)
        assert cut.event_rate_alerted == pytest.approx(alerts["label"].mean())
        assert cut.event_rate_not_alerted == pytest.approx(rest["label"].mean())
        assert cut.recall == pytest.approx(alerts["label"].sum() / rows["label"].sum())
        assert cut.lift == pytest.approx(alerts["label"].mean() / rows["label"].mean())
        money = alerts.filter(label=1)["amount"].sum() - 7 * alerts.filter(label=0).height
        assert cut.net_utility == pytest.approx(money)


def test_a_calibration_band_is_named_by_the_points_that_it_counts(run_plan, make_rows):
    rows = in_points(make_rows())
    record = run_plan(rows, model={"scale": POINTS | {"base_odds": 19}, "threshold": 520})
    for band in record.calibration.bands:
        words = ScoresPresenter(record.model, str).span(band.start, band.end).split()
        low = float(words[1]) if words[0] == "over" else -np.inf
        high = float(words[-1]) if "up" in words else np.inf
        assert rows["score"].is_between(low, high, "right").sum() == band.rows, words


@pytest.fixture
def two_models(make_rows):
    return make_rows().with_columns(old=1 / (1 + (3 - 2 * pl.col("x1")).exp()))


BASELINE = {"baseline": {"score": "old", "threshold": 0.2}}


@pytest.mark.parametrize(("held", "within"), [(10**6, 0), (100, 2)])
def test_the_swap_set_is_a_direct_count_at_the_rate_in_use(run_plan, two_models, monkeypatch, held, within):
    monkeypatch.setattr(swap_set, "MOST_HELD_ROWS", held)
    old = two_models["old"] >= 0.2
    new = two_models["score"].rank(descending=True) <= old.sum()
    swaps = run_plan(two_models, **BASELINE).swap_set
    assert swaps.in_use and swaps.alert_rate == old.mean()
    for cell in swaps.cells:
        labels = two_models["label"].filter((new == cell.model_alerts) & (old == cell.rival_alerts))
        assert (cell.rows, cell.events) == pytest.approx((len(labels), labels.sum()), abs=within)
        assert cell.event_rate == pytest.approx(labels.mean(), abs=within / 100 + 1e-12)


def test_every_gain_is_measured_by_segment_as_on_its_rows_alone(run_plan, two_models):
    sections = BASELINE | {"costs": {"false_alert": 7}}
    whole = run_plan(two_models, holdout={"segments": ["region"], "amount": "amount"}, **sections)
    rows = two_models.filter(region="east")
    alone = run_plan(rows, holdout={"amount": "amount"}, **sections)
    for gain in [name for name in alone.glossary if "_gain" in name] + ["events_lost", "false_alerts_added"]:
        ours, theirs = whole.measurement(gain, segment=("region", "east")), alone.measurement(gain)
        assert (ours.value, ours.low, ours.high) == pytest.approx((theirs.value, theirs.low, theirs.high))
        if "_gain" in gain and gain != "events_gained":
            assert ours.compared[1] - ours.compared[0] == pytest.approx(ours.value)
    areas = tuple(roc_auc_score(rows["label"], rows[score]) for score in ("old", "score"))
    assert whole.measurement("roc_auc_gain", segment=("region", "east")).compared == pytest.approx(areas)


def test_a_market_that_gets_worse_fails(make_plan, two_models, tmp_path):
    worse = pl.when(region="east").then(1 / (1 + (3 - pl.col("x1") - pl.col("x2")).exp())).otherwise("score")
    rows = two_models.with_columns(
        score=worse, old=1 / (1 + (3 - 2 * pl.col("x1") + 0.1 * pl.col("x3")).exp())
    )
    rows = rows.with_columns(
        score=pl.when(region="east").then(pl.col("score") * (pl.col("x3") > -1)).otherwise("score")
    )
    rule = {
        "id": "markets",
        "metric": "recall_gain_at_budget",
        "parameters": {"alert_rate": 0.2},
        "at_least": 0,
    }
    plan = make_plan(rows, rule | {"segment": "region"}, holdout={"segments": ["region"]}, **BASELINE)
    finding = governance.validate(plan, out=tmp_path / "run", formats="html").findings[0]
    assert finding.status == "fail" and finding.checks[0].measurement.segment.value == "east"
    assert "at least 0 points" in finding.explanation
    page = (tmp_path / "run" / "report.html").read_text()
    assert "from the baseline’s" in page.partition('class="headlines"')[2].partition("</div>")[0]
    assert all(title in page for title in ("The swap set", "Gains by region", "What other thresholds would"))
