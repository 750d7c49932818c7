"""What exact arithmetic will cost. The floats here choose a route or refuse one, and never enter a result."""
