"""How a file format is split into cells."""
