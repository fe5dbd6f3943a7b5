"""Naming a cause, but only when redoing the work with that mistake gives the wrong answer."""

from .diagnose import Evidence, diagnose, explain_run

__all__ = ["Evidence", "diagnose", "explain_run"]
