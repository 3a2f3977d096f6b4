"""What a review of a model in use adds to a record."""
