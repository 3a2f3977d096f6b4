"""The labels: how many have come, and whether they can be believed."""
