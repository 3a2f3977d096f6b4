import numpy as np
import pytest
from scipy import stats

from governance.metrics.utility import missed_amount
from governance.stats.rows import Rows
from governance.stats.tails import unseen_amount
from governance.stats.tally import Tally


def test_the_fit_finds_a_log_normal_quantile_whatever_the_small_amounts():
    amounts = np.sort(np.random.default_rng(0).lognormal(3, 1.5, 20_000))
    amounts[:5000] = 0.01
    assert unseen_amount(amounts) == pytest.approx(
        stats.lognorm.isf(0.1 / 20_000, 1.5, scale=np.e**3), rel=0.15
    )


def test_an_upper_limit_on_missed_money_holds_under_a_heavy_tail():
    random, truth, wrong = np.random.default_rng(5), 100 * 0.7 * np.exp(2), 0
    for _ in range(600):
        amounts = random.lognormal(0, 2, random.poisson(100))
        alerts = random.random(len(amounts)) < 0.3
        tally = Tally.of(np.ones(len(amounts), bool), Rows(alerts / 2, {None: alerts}, amounts=amounts))
        wrong += missed_amount(tally, amounts, 0.95).high < truth
    assert wrong <= stats.binom.ppf(0.95, 600, 0.025)
