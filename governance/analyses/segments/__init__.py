"""The same metrics on each segment, fairness group and period."""
