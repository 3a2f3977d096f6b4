"""A second model on the same rows: a challenger or a baseline."""
