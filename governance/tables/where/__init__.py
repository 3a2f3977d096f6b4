"""SQL conditions on a row, such as `where`, which mean the same in every source."""
