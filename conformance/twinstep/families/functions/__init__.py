"""Plain functions, of which each step is one call. `docs/guides/functions.md` is the guide.

The family gives `diff` one program for each function, so each has its own failure budget. When one
differs, `kinds.py` compares its calls again and sorts the failing ones. Its `Equality` is
`NumbersByValue`, so 2 equals 2.0, and rules and golden files get one form of each number.
`distinct.py` audits a key on the pairs of calls that `neighbours.py` makes. A plain file of vectors
is a `Recorded` side, in `job_support/vector_files.py`.
"""
