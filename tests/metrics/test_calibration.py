import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import beta

from governance.metrics import exhibits


@pytest.mark.parametrize("kept", [1, 0.2])
def test_true_probabilities_are_rejected_about_one_time_in_twenty(measured, kept):
    random, rejected = np.random.default_rng(0), []
    for _ in range(300):
        p = expit(random.normal(-4, 1.5, 6000))
        y = random.random(len(p)) < p
        keep = y | (random.random(len(p)) < kept)
        get = measured(y[keep], p[keep], weights=np.where(y, 1, 1 / kept)[keep])
        slope = get("calibration_slope")
        rejected.append(
            [
                get("kuiper_p").value < 0.05,
                get("spiegelhalter_p").value < 0.05,
                not slope.low < 1 < slope.high,
            ]
        )
    assert np.mean(rejected, axis=0) == pytest.approx([0.05] * 3, abs=0.035)


# The manual states the limit that the first case shows: a slope in the hundreds outruns the grid.
@pytest.mark.parametrize(("spread", "error"), [(0.001, 0.05), (0.05, 1e-3), (1, 1e-3), (6, 1e-3)])
def test_weighted_slope_matches_statsmodels_for_narrow_and_wide_scores(measured, spread, error):
    random = np.random.default_rng(2)
    z, weights = random.standard_normal(5000), random.integers(1, 5, 5000).astype(float)
    y, p = random.random(5000) < expit(z - 2), expit(-2.01 + spread * z)
    fit = sm.GLM(y, sm.add_constant(logit(p)), sm.families.Binomial(), freq_weights=weights).fit()
    shift = sm.GLM(y, np.ones(5000), sm.families.Binomial(), offset=logit(p), freq_weights=weights).fit()
    get = measured(y, p, weights=weights)
    assert get("calibration_slope").value == pytest.approx(fit.params[1], rel=error)
    assert get("calibration_intercept").value == pytest.approx(shift.params[0], abs=1e-3)


def test_equal_count_bins_are_close_to_quantile_bins(measured, make_rows):
    rows = make_rows(20_000)
    y, p = rows["label"].to_numpy(), rows["score"].to_numpy() ** 0.8
    expected = sum(abs((y - p)[part].sum()) for part in np.array_split(np.argsort(p), 10)) / len(y)
    assert measured(y, p)("ece", binning="equal_count").value == pytest.approx(expected, rel=0.02)


def test_bands_hold_every_row_and_give_the_jeffreys_test(measured, make_rows):
    rows = make_rows()
    y, p = rows["label"].to_numpy(), rows["score"].to_numpy()
    bands = exhibits.bands(measured(y, p).subject.tally, 0.95)
    assert sum(band.rows for band in bands) == len(y) and len(bands) > 5
    for band in bands:
        inside = (p >= band.start) & (p < band.end)
        n, d = inside.sum(), y[inside].sum()
        assert (band.rows, band.events) == (n, d) and n >= 10
        assert band.jeffreys_p == pytest.approx(beta.cdf(p[inside].mean(), d + 0.5, n - d + 0.5))


def test_ece_noise_matches_labels_drawn_from_the_scores(measured, make_rows):
    rows, random = make_rows(offset=-6), np.random.default_rng(3)
    p = rows["score"].to_numpy()
    bins = (p * 10).astype(int)
    draws = [np.abs(np.bincount(bins, (random.random(len(p)) < p) - p)).sum() / len(p) for _ in range(2000)]
    found = exhibits.calibration(measured(rows["label"], p).subject)
    assert (found.ece_noise, found.ece_noise_high) == pytest.approx(
        (np.mean(draws), np.quantile(draws, 0.95)), rel=0.05
    )
    assert found.ece_all_zero == rows["label"].mean()


@pytest.mark.parametrize(
    ("shift", "stretch", "rate"), [(np.log(5), 1, 0.2), (0, 1, None), (-1.6, 1, None), (3, 2, None)]
)
def test_only_a_constant_upward_shift_looks_like_downsampling(measured, make_rows, shift, stretch, rate):
    rows = make_rows(20_000)
    scores = expit(stretch * logit(rows["score"].to_numpy()) + shift)
    found = exhibits.calibration(measured(rows["label"], scores).subject).implied_sampling_rate
    assert found is None if rate is None else found.low < rate < found.high < 1.2 * rate


def test_curves_and_hindsight_match_a_search_over_thresholds(measured, make_rows):
    rows = make_rows(1500)
    y, p, amounts = (rows[name].to_numpy() for name in ("label", "score", "amount"))
    subject = measured(y, p, 0.37, amounts=amounts).subject

    def utility(cut):
        return np.where(y == 1, amounts, -50)[p >= cut].sum()

    curve = exhibits.threshold_curve(subject, 0.37)
    assert 0.37 in curve.thresholds
    assert curve.net_utility == pytest.approx([utility(cut) for cut in curve.thresholds])
    gains = [np.where(y == 1, 1, -cut / (1 - cut)) for cut in curve.thresholds]
    assert curve.net_benefit == pytest.approx(
        [(g * (p >= t)).mean() for g, t in zip(gains, curve.thresholds, strict=True)]
    )
    assert curve.net_benefit_all == pytest.approx([gain.mean() for gain in gains])
    best = exhibits.hindsight(subject)
    assert best.value == pytest.approx(max(map(utility, p))) == pytest.approx(utility(best.threshold))


def test_overconfident_scores_get_the_robust_interval_for_the_intercept(measured, make_rows):
    rows = make_rows()
    y, z = rows["label"].to_numpy(), 3 * logit(rows["score"].to_numpy())
    fit = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=z).fit(cov_type="HC0")
    found = measured(y, expit(z))("calibration_intercept")
    assert (found.low, found.high) == pytest.approx(fit.conf_int()[0], abs=1e-4)


def test_hindsight_may_be_to_raise_no_alert(measured):
    best = exhibits.hindsight(measured([1] + [0] * 9, [0] * 10, amounts=[1] * 10).subject)
    assert (best.threshold, best.value) == (None, 0)
