"""Reading games' logs, and comparing them with one another or with engines.

A log may be larger than memory, so it is read as a stream. A `Log` gives its entries in batches,
`ordering` puts them in the order of their steps, and `alignment` lines the logs up. Steps whose
bytes are alike are passed over unread. The `LogComparator` takes the others: it decides which
fields two sources share, and leaves the differences, the vote and the finding to `comparison`, as
for engines. `docs/reference/logs.md` describes the formats.
"""
