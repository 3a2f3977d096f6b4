"""The chance that a policy will pass on a holdout that is yet to be drawn."""
