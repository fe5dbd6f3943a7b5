"""The bink runtime as a twinstep engine. See `docs/ink.md`."""
