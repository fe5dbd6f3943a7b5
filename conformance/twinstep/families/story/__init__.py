"""Everything that is particular to `story/1`."""
