"""Whether the model in production is this one, and whether it holds up since development."""
