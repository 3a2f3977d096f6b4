"""The holdout's rows: how many were used, and signs of repeats, clusters and weights."""
