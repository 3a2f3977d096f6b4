"""Labels that arrive late: the delay curve, and the metrics that it lets use young rows."""
