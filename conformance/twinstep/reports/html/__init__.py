"""The `--html` report: one page that needs no network."""

from .page import render_html

__all__ = ["render_html"]
