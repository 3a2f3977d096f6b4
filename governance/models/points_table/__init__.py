"""A scorecard's points table as a model."""
