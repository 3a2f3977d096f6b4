"""Where the model does much worse than elsewhere."""
