"""What a validator reads from inside a model: its replication and its characteristics."""
