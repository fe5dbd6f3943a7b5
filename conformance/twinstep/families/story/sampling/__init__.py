"""Walking a story with strategies, and the figures that say how much of it they reach."""
