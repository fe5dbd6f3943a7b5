"""Judging results. Nothing here imports an engine, or it would share its bugs."""
