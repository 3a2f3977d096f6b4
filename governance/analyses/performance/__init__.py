"""Ranking, calibration and money on the whole holdout, and the bands between thresholds."""
