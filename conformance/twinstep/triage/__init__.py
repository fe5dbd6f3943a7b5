"""From failures to findings: locate, shrink, explain, group, and give a rerun command."""
