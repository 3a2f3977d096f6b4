"""How fast the model scores."""
