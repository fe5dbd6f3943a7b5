"""Reading games' logs, and comparing them with one another or with engines.

A log may be larger than memory, so it is read as a stream, in four stages:

1. Read records. A `Log` of each format gives its entries in batches, still as bytes.
2. Decode values. `values` does that for an entry only if its bytes differ from another log's.
3. Gather steps. `Rows` makes one entry of the rows of a step.
4. Order them. `OrderedLog` keeps the last entry for each step, and `Repeats` says if it may.

`alignment` then lines the logs up, and the `LogComparator` decides which fields two sources share.
It leaves the differences, the vote and the finding to `comparison`, as for engines. Whatever a
stage could not compare becomes a `LogWarning`, which keeps the job from passing.
`docs/reference/logs.md` describes the formats.
"""
