"""The model: what its file cannot show, and signs that it is read wrongly."""
