"""One-sided tests of a forecast event rate. A small p-value means that the forecast is too low."""

from dataclasses import dataclass

from governance.stats.special import betainc
from governance.stats.sums import Count


@dataclass(frozen=True)
class BackTest:
    """D events and N − D non-events against a forecast rate.

    >>> test = BackTest(events=3, others=97, forecast=0.01)
    >>> round(test.jeffreys_p, 4), round(test.binomial_p, 4)
    (0.0393, 0.0794)
    """

    events: float
    others: float
    forecast: float

    @classmethod
    def of(cls, events: Count, others: Count, expected: float, design_effect: float = 1) -> "BackTest":
        """Build the test from a tally.

        With weights, the counts are effective ones and the forecast is scaled to match.
        """
        mean = min(expected / (events.total + others.total), 1.0)
        forecast = mean * others.scale / (mean * others.scale + (1 - mean) * events.scale)
        return cls(events.effective / design_effect, others.effective / design_effect, forecast)

    @property
    def jeffreys_p(self) -> float:
        """The Jeffreys test's p-value.

        It is the Beta(D + ½, N − D + ½) distribution at the forecast (ECB 2019, section 2.5.3.1).
        """
        return float(betainc(self.events + 0.5, self.others + 0.5, self.forecast))

    @property
    def binomial_p(self) -> float:
        """The binomial test's p-value.

        It is the chance of D or more, which is Beta(D, N − D + 1) at the forecast (Basel Working Paper 14).
        """
        return float(betainc(self.events, self.others + 1, self.forecast)) if self.events else 1.0
