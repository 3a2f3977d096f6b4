"""A table as it stood on one day: the rows of its window, and the labels that had arrived."""
