"""Rows that the model has seen, and features that give the label away."""
