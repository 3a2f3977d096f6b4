"""The steps of a run, from reading the plan to making the record. The commands put them in order."""
