"""The rules that a table must meet."""
