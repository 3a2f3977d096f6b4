"""From stored cells to typed values."""
