"""Exploring and shrinking. Engines are seen through `play` alone."""
