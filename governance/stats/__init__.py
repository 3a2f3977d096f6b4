"""Tallies, variances and intervals: arrays in, numbers out."""
