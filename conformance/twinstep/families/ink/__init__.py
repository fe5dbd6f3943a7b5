"""All that is particular to the family `ink/1`."""
