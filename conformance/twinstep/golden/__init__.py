"""Recorded runs of any family. `spec/golden.md` defines the file."""
