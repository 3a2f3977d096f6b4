"""Where a review finds that outcomes have worsened: what has moved, and what each remedy would regain."""
