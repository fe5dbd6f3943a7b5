"""Comparing engines on generated stories. Only `plans` and `drawing` import Hypothesis."""
