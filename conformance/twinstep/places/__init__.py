"""Finding the lines at which two engines first compute different values, with no marks.

`analysis` takes two engines through these stages.

| Stage | Does |
| --- | --- |
| `tracers/` | Rewrite an engine's code as it loads, so that expressions log or alter their values |
| `recording` | Starts an engine with its tracer, and plays runs on it |
| `trace` | Reads the log as events, and links each event to those that it depends on |
| `pairing` | Pairs each expression with the one on the other side that keeps giving its values |
| `slicing` | Goes back from a run's first differences, to events whose own inputs agree |
| `repairs` | Tries the small changes of `alterations`, for one that makes the engines agree |
| `substitution` | If none does, gives single events the other side's values |
| `voting` | Adds up the evidence, and decides whether the answer is certain |

The last two kinds of evidence come from `trials`, which plays altered runs. Slicing alone is often
misled where the two sides are built differently, whereas an altered run tests a cause directly.
"""
