"""The table of cut-offs: what each of several round thresholds would have done."""
