"""Each command as a function: the steps of a run, in order."""
