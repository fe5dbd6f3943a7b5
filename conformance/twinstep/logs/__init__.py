"""Reading games' logs, and comparing them. `docs/reference/logs.md` describes the formats.

A `Log` gives its entries in batches, `ordering` puts them in the order of their steps, and
`alignment` passes over the steps that are plainly alike. `parting` compares the others.
"""
