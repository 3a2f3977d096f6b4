"""Rows that the model in use declined, whose outcomes nobody knows."""
