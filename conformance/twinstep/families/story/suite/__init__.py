"""The cases of the story suite."""
