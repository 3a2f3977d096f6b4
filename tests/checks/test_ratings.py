"""A rating system's review from the rows to the decision: panels, lights, overrides, and their checks."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import integrate, optimize, stats
from sklearn.metrics import roc_auc_score

import governance
from governance import InputError
from governance.commands.init import init
from governance.commands.score import score
from tests.checks.cases import fires, stays_quiet
from tests.metrics.oracle import given, oracle

PDS = {"A": 0.005, "B": 0.02, "C": 0.1}
OBLIGORS = (2000, 1500, 500)
AS_FORECAST = (10, 30, 50)
PANEL = {"id": "obligor", "time": "year", "period": "year"}
RANKS = {"requirements": [{"id": "ranks", "metric": "gini", "at_least": 0.2}]}
CONDITIONS = ("grades_unjudged", "level_unjudged", "grades_out_of_order", "correlation_too_high")


def book(*years, obligors=OBLIGORS, first=2019):
    """Return a panel with these defaults by grade in each year. Newcomers replace those who default."""
    grades, frames = np.repeat(list(PDS), obligors), []
    ids = np.arange(len(grades))
    for year, defaults in enumerate(years, first):
        labels = np.concatenate([np.arange(size) < bad for size, bad in zip(obligors, defaults, strict=True)])
        frames.append(pl.DataFrame({"obligor": ids, "year": year, "grade": grades, "default": labels * 1}))
        ids = ids + labels * len(ids)
    return pl.concat(frames)


@pytest.fixture
def scale(tmp_path):
    (path := tmp_path / "master_scale.csv").write_text(
        "grade,pd,min_points\nA,0.005,620\nB,0.02,580\nC,0.1,\n"
    )
    return str(path)


@pytest.fixture
def review(scale):
    def run(rows, policy="rating-review", model=None, holdout=PANEL, **options):
        model = {"grade": "grade", "master_scale": scale} | (model or {})
        plan = {"model": model, "holdout": {"label": "default"} | holdout}
        return governance.validate(plan, holdout=rows, policy=policy, **options)

    return run


def lights(record):
    return {finding.id: finding.light for finding in record.findings if finding.light != "green"}


def text_of(folder):
    return " ".join(
        re.sub("<[^>]+>", " ", (folder / "report.html").read_text().partition("<body")[2]).split()
    )


def chances(factor):
    return stats.norm.cdf((stats.norm.ppf(list(PDS.values())) - 0.05**0.5 * factor) / 0.95**0.5)


@oracle("vasicek_p", "relative_grade_p", "heterogeneity_p", "worst_year_observed_expected", rel=1e-6)
def test_the_back_tests_are_their_definitions(review):
    def tail(factor):
        each = (stats.binom.pmf(np.arange(112), n, p) for n, p in zip(OBLIGORS, chances(factor), strict=True))
        first, second, third = each
        return (1 - np.convolve(np.convolve(first, second), third)[:112].sum()) * stats.norm.pdf(factor)

    fitted = OBLIGORS * chances(optimize.brentq(lambda factor: OBLIGORS @ chances(factor) - 112, -5, 5))
    share = 1.1 * fitted[0] / (1.1 * fitted[0] + fitted[1:].sum())
    return review(book((24, 33, 55))), {
        "vasicek_p": integrate.quad(tail, -8, 8)[0],
        "relative_grade_p": given(3 * stats.binom.sf(23, 112, share), segment=("grade", "A")),
        "heterogeneity_p": stats.fisher_exact([[33, 1467], [24, 1976]], alternative="greater").pvalue,
        "worst_year_observed_expected": 112 / 90,
    }


@stays_quiet(*CONDITIONS, "economy_or_pds", "overrides_unjudged", "cluster_found", "shared_ids")
def test_a_correct_panel_needs_no_action(review):
    record = review(book(AS_FORECAST, (12, 36, 57), (8, 25, 44)))
    assert record.decision == "go" and record.clusters is None
    assert record.measurement("jeffreys_p").value == pytest.approx(stats.beta.cdf(0.0225, 272.5, 11_728.5))
    assert [period.period for period in record.back_tests.periods] == ["2019", "2020", "2021"]
    alone = review(book((12, 36, 57))).measurement("vasicek_p").value
    assert record.measurement("vasicek_p", segment=("year", "2020")).value == alone
    return record


@fires("economy_or_pds", says="One year cannot tell a bad economy from bad PDs")
def test_one_year_at_twice_its_forecast_is_amber(review):
    record = review(book((22, 62, 92)))
    assert lights(record) == dict.fromkeys(["ecb-portfolio", "ecb-grades", "bad-year"], "amber")
    assert record.decision == "go_with_conditions"
    return record


def test_five_years_at_twice_their_forecast_are_red_on_the_level(review):
    record = review(book(*[(22, 62, 92)] * 5))
    assert [finding.id for finding in record.findings if finding.blocks] == ["level"]
    assert record.back_tests.turning_correlation > 0.05


@fires("correlation_too_high", says="0.4")
def test_a_correlation_that_was_tuned_to_pass(review):
    return review(book(*[(22, 62, 92)] * 5), model={"asset_correlation": 0.4})


@fires("level_unjudged")
def test_the_same_years_under_a_policy_on_ranking(review):
    return review(book(*[(22, 62, 92)] * 5), RANKS)


@stays_quiet(*CONDITIONS)
def test_a_recession_is_no_fault_of_the_grades(review):
    return review(book((OBLIGORS * chances(-2)).round()), RANKS)


@fires("grades_out_of_order", says="'A' has a clearly higher default rate than 'B'")
def test_grades_whose_default_rates_are_the_wrong_way_round(review):
    return review(book((50, 8, 50)))


def test_a_grade_with_no_default_is_never_red(review, tmp_path):
    (tmp_path / "tiny.csv").write_text("grade,pd\nA,0.00002\nB,0.02\nC,0.1\n")
    rule = {
        "id": "ecb",
        "metric": "jeffreys_p",
        "segment": "grade",
        "at_least": 0.01,
        "warn": {"at_least": 0.05},
    }
    rows = book((0, 30, 50), obligors=(2, 1500, 500))
    record = review(rows, {"requirements": [rule]}, {"master_scale": str(tmp_path / "tiny.csv")})
    assert record.measurement("jeffreys_p", segment=("grade", "A")).value < 0.01 and record.decision == "go"


def test_a_policy_may_ask_for_each_grades_own_level(review):
    rule = {"id": "own", "metric": "vasicek_p", "segment": "grade", "at_least": 0.01}
    (finding,) = review(book((10, 150, 50)), {"requirements": [rule]}).findings[:1]
    assert [result.measurement.segment.value for result in finding.checks if result.light == "red"] == ["B"]


@stays_quiet(*CONDITIONS)
def test_a_panel_without_labels_has_its_migration_and_no_back_test(review, tmp_path):
    rows = book(AS_FORECAST, AS_FORECAST).with_columns(default=pl.lit(None, pl.Int8))
    record = review(rows, holdout=PANEL | {"unlabelled": "keep"}, out=tmp_path / "run", formats="html")
    assert record.back_tests is None and record.measurement("vasicek_p").value is None
    assert not record.migration.labelled and lights(record)["level"] == "grey"
    return record


def test_too_little_evidence_is_no_red_light(review):
    record = review(book((0, 1, 2), obligors=(50, 30, 20)))
    assert lights(record) == {"gini": "grey"} and record.decision == "go_with_conditions"


@stays_quiet("labels_still_coming")
def test_a_good_last_year(review):
    good = (10 * np.array(OBLIGORS) * chances(2.2)).round()
    return review(book(*[(100, 300, 500)] * 2, good, obligors=[10 * size for size in OBLIGORS]))


@fires("labels_still_coming")
def test_a_last_year_whose_defaults_have_not_been_recorded(review):
    return review(book(AS_FORECAST, AS_FORECAST, AS_FORECAST, (0, 1, 2)))


@stays_quiet("latest_period_misses", "periods_unjudged")
def test_a_bad_last_year_under_a_limit_on_all_years(review):
    rule = {"id": "level", "metric": "observed_expected", "at_most": 1.4}
    return review(book(*[AS_FORECAST] * 6, (24, 66, 96)), {"requirements": [rule]})


@fires("latest_period_misses")
def test_a_last_year_that_no_economy_explains(review):
    rule = {"id": "level", "metric": "observed_expected", "at_most": 2}
    return review(book(*[AS_FORECAST] * 6, (60, 150, 200)), {"requirements": [rule]})


def test_each_years_moves_are_counted(review):
    rows = book(AS_FORECAST, AS_FORECAST, AS_FORECAST)
    moved = (pl.col("year") == 2021) & pl.col("obligor").is_between(100, 139)
    migration = review(rows.with_columns(grade=pl.when(moved).then(pl.lit("C")).otherwise("grade"))).migration
    steps = [
        (s.start, s.end, s.unchanged, s.downgraded, s.defaulted, s.left, s.new) for s in migration.periods
    ]
    assert steps == [("2019", "2020", 3910, 0, 90, 0, 90), ("2020", "2021", 3870, 40, 90, 0, 90)]
    assert [move.obligors for move in migration.moves if (move.before, move.after) == ("A", "C")] == [40]


def test_a_missing_year_is_said_and_is_no_year_without_defaults(review, tmp_path):
    rows = book(*[AS_FORECAST] * 4).filter(pl.col("year") != 2021)
    record = review(rows, out=tmp_path / "run", formats="html,xlsx")
    assert record.back_tests.years == 3 and record.back_tests.long_run_event_rate == pytest.approx(0.0225)
    assert [step.end for step in record.migration.periods] == ["2020"]
    assert "2021 No rows" in text_of(tmp_path / "run") and "No row has year in: 2021" in text_of(
        tmp_path / "run"
    )


def test_the_report_gives_each_grade_a_light_in_each_year(review, tmp_path):
    review(book(AS_FORECAST, (22, 62, 92), (40, 30, 50)), out=tmp_path / "run", formats="html")
    text = text_of(tmp_path / "run")
    assert "A 0.50% Green 10 of 2,000 Amber 22 of 2,000 Red 40 of 2,000" in text
    assert "Used 0.05, the default" in text and "It would fail below" in text


def test_the_months_of_one_cohort_share_one_economy(review):
    rows = book((22, 62, 92))
    months = [date(2019 + (6 + row % 12) // 12, (6 + row % 12) % 12 + 1, 1) for row in range(rows.height)]
    by_month = review(rows.with_columns(rated=pl.Series(months)), holdout={"time": "rated"})
    assert by_month.measurement("vasicek_p").value == review(rows).measurement("vasicek_p").value


def test_quarterly_snapshots_of_one_default_are_one_cluster(review):
    rows = book((16, 30, 50))
    snapshots = pl.concat(rows.with_columns(rated=date(2019, month, 1)) for month in (1, 4, 7, 10))
    record = review(snapshots, holdout={"id": "obligor", "time": "rated", "period": "quarter"})
    assert record.clusters.column == "obligor" and record.measurement("relative_grade_p").value > 0.1


def test_a_sample_of_the_non_defaults_gives_the_books_level(review):
    rows = book((16, 45, 70))
    sample = rows.filter((pl.col("default") == 1) | (pl.col("obligor") % 5 == 0))
    record = review(sample.with_columns(w=5 - 4 * pl.col("default")), holdout={"weight": "w"})
    assert record.measurement("vasicek_p").value == pytest.approx(
        review(rows).measurement("vasicek_p").value, abs=0.02
    )


@pytest.mark.parametrize("spelled", [pl.Float64, pl.String, pl.Int16])
def test_a_year_may_be_stored_as_any_type(review, spelled):
    record = review(book(AS_FORECAST, AS_FORECAST).with_columns(pl.col("year").cast(spelled)))
    assert record.divisions[-1].values == ["2019", "2020"]


def test_an_obligor_twice_in_a_year_is_refused_with_the_place(review):
    rows = book(AS_FORECAST, AS_FORECAST)
    with pytest.raises(
        InputError, match=r"'obligor' must be unique in each year, but 1 row is not \(row 8,?001"
    ):
        review(pl.concat([rows, rows.tail(1)]))


@pytest.mark.parametrize("correlation", [-0.1, 1, 12])
def test_a_correlation_outside_0_to_1_is_refused_with_the_place(review, correlation):
    with pytest.raises(InputError, match=r"model\.asset_correlation"):
        review(book(AS_FORECAST), model={"asset_correlation": correlation})


def test_the_first_ready_policy_is_withdrawn(review):
    with pytest.raises(InputError, match="Use rating-review@2"):
        review(book(AS_FORECAST), "rating-review@1")


def test_a_requirement_that_only_warns_cannot_be_made_blocking(review):
    rule = {"id": "w", "metric": "gini", "warn": {"at_least": 0.9}}
    assert lights(review(book(AS_FORECAST), {"purpose": "review", "requirements": [rule]})) == {"w": "amber"}
    with pytest.raises(InputError, match="cannot block"):
        review(book(AS_FORECAST), {"requirements": [rule | {"severity": "blocking"}]})


@pytest.mark.parametrize("dated", [False, True])
def test_init_recognises_a_panel(tmp_path, scale, dated):
    rows = book(AS_FORECAST, AS_FORECAST, AS_FORECAST)
    (rows.with_columns(year=pl.date("year", 12, 31)) if dated else rows).write_csv(tmp_path / "panel.csv")
    init(tmp_path / "panel.csv", None, tmp_path / "gate")
    record = governance.validate(tmp_path / "gate" / "plan.yaml")
    assert (record.decision, record.policy.purpose, record.clusters) == ("go", "review", None)
    assert [step.end for step in record.migration.periods] == ["2020", "2021"]
    assert score(tmp_path / "gate" / "plan.yaml", tmp_path / "scores.csv") == rows.height


@pytest.fixture
def overridden():
    """The model had put three in ten of grade A in B or C, and one in ten of grade C in B."""
    rows = book(AS_FORECAST, obligors=(4000, 300, 500))
    grade, tenth = pl.col("grade"), pl.col("obligor") % 10
    models = (
        pl.when((grade == "A") & (tenth < 3))
        .then(pl.when(tenth == 0).then(pl.lit("C")).otherwise(pl.lit("B")))
        .when((grade == "C") & (tenth == 0))
        .then(pl.lit("B"))
    )
    before = pl.coalesce(models, grade)
    return rows.with_columns(
        before=before,
        if_changed=models,
        points=before.replace_strict({"A": 620, "B": 619, "C": 400}),
        pd=before.replace_strict(PDS),
    )


@pytest.mark.parametrize(
    "model",
    [{"grade_before_override": "before"}, {"grade_before_override": "if_changed"}, {"score": "points"}],
)
@oracle("override_rate", "gini_before_overrides")
def test_overrides_from_a_column_or_from_the_points(review, overridden, model):
    record = review(overridden, model=model)
    groups = [(group.direction, group.rows, group.events) for group in record.overrides.groups]
    assert groups == [("upgraded", 1200, 3), ("unchanged", 3550, 82), ("downgraded", 50, 5)]
    downgraded = record.overrides.groups[-1]
    assert [downgraded.mean_pd_before, downgraded.mean_pd] == pytest.approx([0.02, 0.1])
    return record, {
        "override_rate": 1250 / 4800,
        "gini_before_overrides": 2 * roc_auc_score(overridden["default"], overridden["pd"]) - 1,
    }


@fires("overrides_unjudged", says="26")
def test_a_quarter_of_the_grades_are_overrides(review, overridden, tmp_path):
    record = review(overridden, model={"score": "points"}, out=tmp_path / "run", formats="html")
    assert "How the overridden obligors fared" in text_of(tmp_path / "run")
    return record


def with_upgrades(defaults):
    """Return three years as forecast, in each of which 200 more obligors were upgraded from C to A."""
    moved = book(*[(defaults, 0, 0)] * 3, obligors=(200, 0, 0)).with_columns(
        obligor=pl.col("obligor") + 10**6, model_grade=pl.lit("C")
    )
    return pl.concat([book(*[AS_FORECAST] * 3).with_columns(model_grade="grade"), moved])


@fires("upgrades_did_harm", says="600 upgraded obligors had a default rate of 9.0%")
def test_upgraded_obligors_default_as_the_model_said(review):
    return review(with_upgrades(18), model={"grade_before_override": "model_grade"})


@stays_quiet("upgrades_did_harm")
def test_upgraded_obligors_default_as_their_new_grade_says(review):
    return review(with_upgrades(2), model={"grade_before_override": "model_grade"})


@fires("economy_or_pds", says="Only an unusually bad economy would explain 2025.")
def test_a_year_beyond_a_usual_recession_is_named(review):
    return review(book(*[(6, 20, 32)] * 6, (45, 120, 140)))


def test_bands_of_points_are_not_applied_to_scores_that_are_pds(review, overridden):
    assert review(overridden, model={"score": "pd"}).overrides is None
