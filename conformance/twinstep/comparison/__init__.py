"""Judging results: whether sources agree, which of them is to blame, and how they differ.

The `Comparator` checks each source's result alone, and then holds them against one another.
`differences` finds where two of them part, leaving out what the job's `Equality` and `Tolerances`
allow. `vote` sorts the sources into sides, `mismatches` makes one finding for each side that is
blamed, and `excerpts` chooses the steps and fields that it shows. Engines, logs and recordings all
take this way. A `Follower` then reads on past the first difference, to find what follows and its
pattern. Nothing here imports an engine, or it would share the engine's bugs.
"""
