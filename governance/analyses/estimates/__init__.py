"""Performance that is estimated from a labelled reference, before the labels arrive."""
