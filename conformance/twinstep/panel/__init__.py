"""Playing runs on a team of engines and judging them: what every job is built on."""
