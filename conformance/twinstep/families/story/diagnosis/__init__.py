"""Naming a cause, but only when redoing the work with that mistake gives the wrong answer."""
