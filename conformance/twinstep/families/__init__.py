"""All that is particular to one family of programs. No package below this one knows any."""
