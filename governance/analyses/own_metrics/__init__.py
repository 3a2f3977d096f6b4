"""Metrics that a firm wrote."""
