"""How each model was interpreted, and the scores of its members and stages."""
