"""The model's own scores against those that production logged."""
