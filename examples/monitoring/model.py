"""Two small fraud models: the one in use, and a candidate that is in truth worse."""

import polars as pl

MARKET_RISK = {"BR": 1.4, "DE": 0.7, "FR": 0.9, "MX": 1.3, "UK": 0.9, "US": 1.0}


def predict(rows: pl.DataFrame) -> pl.Series:
    return _probability(rows, 2.05 * (rows["velocity"] - 1.025))


def candidate(rows: pl.DataFrame) -> pl.Series:
    """It reads the distance from home in place of the velocity."""
    return _probability(rows, 1.65 * (rows["distance"].log() - 3.825))


def _probability(rows: pl.DataFrame, evidence: pl.Series) -> pl.Series:
    """A device whose age is missing counts as a new one."""
    prior = (
        0.01554
        * rows["market"].replace_strict(MARKET_RISK)
        * (1 + (rows["channel"] == "online").cast(pl.Int8))
    )
    log_odds = (prior / (1 - prior)).log() + evidence + 1.2 * (4.4 - rows["device_age"].fill_null(6).log())
    return 1 / (1 + (-log_odds).exp())
