"""Comparing engines with one another on a program."""
