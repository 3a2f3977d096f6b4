"""How far the score and the features have moved from the reference."""
