"""Each feature bin by bin, and the main figures, in each sample."""
