"""What drives the model, and how it copes with noisy or missing features."""
