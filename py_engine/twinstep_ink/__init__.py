"""The bink runtime as a twinstep engine. See `docs/guides/ink.md`."""
