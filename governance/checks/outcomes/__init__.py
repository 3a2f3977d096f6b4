"""Whether the labels tell the true outcomes: those that are missing, late or hidden by a decline."""
