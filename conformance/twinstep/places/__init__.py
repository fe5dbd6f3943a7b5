"""Finding the lines at which two engines first compute different values, with no marks.

| Stage | Does |
| --- | --- |
| `tracers/` | Rewrite an engine's code as it loads, so that each expression logs its value |
| `recording` | Starts an engine with its tracer, and plays runs on it a step at a time |
| `trace` | Reads the log as events, and links each event to those that it depends on |
| `pairing` | Pairs each expression with the one on the other side that keeps giving its values |
| `slicing` | Goes back from a run's first differences, to events whose own inputs agree |
| `voting` | Adds up the runs, and decides whether the answer is certain |
"""
