"""Which outcomes a run knew: the rows with labels, the late labels and the declined rows."""
