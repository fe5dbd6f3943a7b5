"""Measurements of speed, memory and search. `make bench` runs the main ones."""
