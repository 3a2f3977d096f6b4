"""The table of labels: whether it met the rows that it is about."""
