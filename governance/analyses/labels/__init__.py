"""The labels: how many have arrived, and whether they are plausible."""
