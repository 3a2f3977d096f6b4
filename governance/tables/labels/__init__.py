"""A separate table of labels, and its join to the holdout."""
