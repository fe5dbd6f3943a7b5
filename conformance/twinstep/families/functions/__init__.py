"""Plain functions, of which each step is one call. `docs/guides/functions.md` is the guide."""
