"""Decide whether a rare-event classifier may be released, and prove it."""
