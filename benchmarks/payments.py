"""A seeded simulator of card payments, with the truth that production hides.

    from benchmarks.payments import Attack, System
    payments = System(let_through=0.2, attack=Attack(start=120)).draw(np.random.default_rng(0))
    payments.log(), payments.chargebacks(), payments.truth

A payment's market and channel set its chance of being a fraud. Its three features are normal, and are
shifted for a fraud, so a model that sees any of them can give the exact probability. The `live` model
declines its riskiest payments, but for a random few that are let through. Only a fraud that was approved
is charged back, 10 to 90 days later. Days are counted from 0.
"""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri

from governance.stats.sums import Flags, Floats, Indexes

MARKETS = {"BR": 0.10, "DE": 0.15, "FR": 0.15, "MX": 0.10, "UK": 0.20, "US": 0.30}
"""Each market's share of the payments."""
MARKET_RISK = np.array([1.4, 0.7, 0.9, 1.3, 0.9, 1.0])
ONLINE_SHARE, ONLINE_RISK = 0.3, 2.0
SHIFTS = {"velocity": 2.05, "device_age": 1.2, "distance": 1.65}
"""How many standard deviations each feature's signal is higher in a fraud."""
MODELS = {
    "live": ("velocity", "device_age"),
    "worse": ("device_age", "distance"),
    "better": ("velocity", "device_age", "distance"),
}
"""The features that each model sees, besides the market and the channel."""
UNKNOWN_DEVICE_AGE = 6.0
"""The age in days that every model takes for a device whose age is missing."""
SHORTEST_DELAY, LONGEST_DELAY = 10, 90
CARD_SHARE = 0.2
"""The share of the variance of each signal, and of the proneness to fraud, that a card's payments share."""
HIDDEN = ("fraud", "arrived_at")
"""The columns of the truth that no log has."""


@dataclass(frozen=True)
class Spell:
    """The days from `start` up to, but not including, `end`."""

    start: int
    end: int | None = None

    def covers(self, days: Indexes) -> Flags:
        return (days >= self.start) & (True if self.end is None else days < self.end)


@dataclass(frozen=True)
class Attack(Spell):
    """Fraud is multiplied by `factor`. The added frauds look honest, unless they are `seen`."""

    factor: float = 2.0
    seen: bool = False
    """The added frauds look like the old ones, so the level moves and the ranking holds."""


@dataclass(frozen=True)
class DeadFeed(Spell):
    """One market's device ages are missing."""

    market: str = "BR"


@dataclass(frozen=True)
class Payments:
    truth: pl.DataFrame
    """Every column, with `fraud`, the true label, and `arrived_at`, the day of any chargeback."""

    def log(self, as_of: date | None = None) -> pl.DataFrame:
        """Return what the scoring log holds at the end of a day."""
        return self._until("paid_at", as_of).drop(HIDDEN)

    def chargebacks(self, as_of: date | None = None) -> pl.DataFrame:
        """Return the chargebacks that have arrived by the end of a day."""
        return self._until("arrived_at", as_of).select("payment", "arrived_at").drop_nulls()

    def labelled(self, as_of: date | None = None) -> pl.DataFrame:
        """Return the log joined to the chargebacks: `label` is 1 where one has arrived, and 0 elsewhere."""
        arrived = pl.col("arrived_at")
        arrived = pl.when(arrived <= as_of).then(arrived) if as_of else arrived
        rows = self._until("paid_at", as_of).drop("fraud")
        return rows.with_columns(arrived_at=arrived, label=arrived.is_not_null().cast(pl.Int8))

    def _until(self, column: str, day: date | None) -> pl.DataFrame:
        return self.truth.filter(pl.col(column) <= day) if day else self.truth


@dataclass(frozen=True)
class System:
    days: int = 182
    per_day: float = 2000
    start: date = date(2025, 1, 6)
    """A Monday."""
    first_id: int = 1
    fraud_rate: float = 0.01
    payments_per_card: float = 8
    decline_rate: float = 0.01
    """The share of an ordinary day's payments that the live model would decline."""
    let_through: float = 0.05
    """The share of those that are approved all the same."""
    seasons: bool = False
    """Volume, amounts and the online share swing over the year, and weekends are busier."""
    sale: Spell | None = None
    """Volume rises by 60%, with larger amounts and more of it online. Every model stays calibrated."""
    dead_feed: DeadFeed | None = None
    attack: Attack | None = None
    faster: Spell | None = None
    """The chargebacks of these days' payments take half as long."""
    risky_come_sooner: bool = False
    """The chargebacks of the frauds that the live model scores highest take half as long."""

    def date_of(self, day: int) -> date:
        return self.start + timedelta(day)

    @property
    def last_day(self) -> date:
        return self.date_of(self.days - 1)

    def threshold(self, model: str = "live", alert_rate: float | None = None) -> float:
        """Return the score that a share of an ordinary day's payments reach: by default, `decline_rate`."""
        rate = self.decline_rate if alert_rate is None else alert_rate
        if rate == 0:
            return 1.0
        return float(expit(brentq(lambda odds: sum(self._alerts(model, odds)) - rate, -40, 40)))

    def recall(self, model: str, threshold: float) -> float:
        """Return the true recall on an ordinary day."""
        return self._alerts(model, logit(threshold))[0] / self.fraud_rate

    def draw(self, random: Generator) -> Payments:
        calendar = np.arange(self.days)
        swing = self.seasons * np.sin(2 * np.pi * calendar / 365)
        sale = _covered(self.sale, calendar)
        weekend = self.seasons * np.where(calendar % 7 >= 5, 0.15, -0.06)
        day = np.repeat(calendar, random.poisson(self.per_day * (1 + 0.2 * swing + weekend + 0.6 * sale)))
        rows, cards = len(day), max(1, round(len(day) / self.payments_per_card))
        card = random.integers(cards, size=rows)
        market = random.choice(len(MARKETS), cards, p=list(MARKETS.values()))[card]
        online = random.random(rows) < (ONLINE_SHARE + 0.04 * swing + 0.08 * sale)[day]

        def normal() -> Floats:
            shared = random.standard_normal(cards)[card]
            return np.sqrt(CARD_SHARE) * shared + np.sqrt(1 - CARD_SHARE) * random.standard_normal(rows)

        cell, priors, proneness = market * 2 + online, self._priors().ravel(), normal()
        fraud = looks_fraudulent = proneness < ndtri(priors)[cell]
        if self.attack:
            attacked = proneness < ndtri(priors * self.attack.factor)[cell]
            fraud = np.where(self.attack.covers(day), attacked, fraud)
            looks_fraudulent = fraud if self.attack.seen else looks_fraudulent & fraud
        signals = {name: normal() + shift * looks_fraudulent for name, shift in SHIFTS.items()}
        velocity = signals["velocity"] = signals["velocity"].round(2)
        device_age = np.exp(5 - signals["device_age"]).round(1).clip(0.1)
        distance = np.exp(3 + signals["distance"]).round(1).clip(0.1)
        signals |= {"device_age": 5 - np.log(device_age), "distance": np.log(distance) - 3}
        if self.dead_feed:
            dead = self.dead_feed.covers(day) & (market == list(MARKETS).index(self.dead_feed.market))
            device_age[dead], signals["device_age"][dead] = np.nan, 5 - np.log(UNKNOWN_DEVICE_AGE)
        evidence = {name: shift * (signals[name] - shift / 2) for name, shift in SHIFTS.items()}
        prior_odds = logit(priors)[cell]
        scores = {
            model: expit(prior_odds + sum(evidence[name] for name in MODELS[model])) for model in MODELS
        }
        propensity = np.where(scores["live"] >= self.threshold(), self.let_through, 1.0)
        declined = random.random(rows) >= propensity
        amount = np.exp(3.6 + (0.05 * swing + 0.15 * sale)[day] + 0.4 * looks_fraudulent + normal())
        arrived = self._arrival_days(random, day, fraud & ~declined, scores["live"])
        first_day = (self.start - date(1970, 1, 1)).days
        columns = {
            "payment": self.first_id + np.arange(rows),
            "card": card + 1,
            "paid_at": pl.Series(first_day + day).cast(pl.Date),
            "market": pl.Series(list(MARKETS)).gather(market),
            "channel": pl.Series(["shop", "online"]).gather(online.astype(np.uint32)),
            "amount": amount.round(2),
            "velocity": velocity,
            "device_age": pl.Series(device_age, nan_to_null=True),
            "distance": distance,
            **scores,
            "action": pl.Series(["approve", "decline"]).gather(declined.astype(np.uint32)),
            "propensity": propensity,
            "fraud": fraud.astype(np.int8),
            "arrived_at": pl.Series(first_day + arrived, nan_to_null=True).cast(pl.Int32).cast(pl.Date),
        }
        return Payments(pl.DataFrame(columns))

    def _priors(self) -> Floats:
        """Return the chance of fraud in each market, in shops and online."""
        risk = np.outer(MARKET_RISK, [1, ONLINE_RISK])
        return self.fraud_rate * risk / (risk * _shares()).sum()

    def _alerts(self, model: str, log_odds: float) -> tuple[float, float]:
        """Return the shares of an ordinary day's payments that are true and false alerts."""
        separation, priors = np.hypot.reduce([SHIFTS[name] for name in MODELS[model]]), self._priors()
        margin = (logit(priors) - log_odds) / separation
        true, false = priors * ndtr(margin + separation / 2), (1 - priors) * ndtr(margin - separation / 2)
        return float((_shares() * true).sum()), float((_shares() * false).sum())

    def _arrival_days(self, random: Generator, day: Indexes, charged_back: Flags, score: Floats) -> Floats:
        """Return the day of each payment's chargeback, or NaN."""
        paid, score = day[charged_back], score[charged_back]
        wait = (LONGEST_DELAY - SHORTEST_DELAY) * random.beta(1.5, 3, len(paid))
        wait[_covered(self.faster, paid)] /= 2
        if self.risky_come_sooner and len(score):
            wait[score > np.median(score)] /= 2
        arrived = np.full(len(day), np.nan)
        arrived[charged_back] = paid + SHORTEST_DELAY + wait.round()
        return arrived


def _shares() -> Floats:
    """Return the share of an ordinary day's payments in each market, in shops and online."""
    return np.outer(list(MARKETS.values()), [1 - ONLINE_SHARE, ONLINE_SHARE])


def _covered(spell: Spell | None, days: Indexes) -> Flags:
    return spell.covers(days) if spell else np.zeros(len(days), dtype=bool)
