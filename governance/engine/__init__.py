"""Run tables through models, in batches, into tallies."""
