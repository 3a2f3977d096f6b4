"""Where a table lives: globs, folders, Delta tables, object stores and databases."""
