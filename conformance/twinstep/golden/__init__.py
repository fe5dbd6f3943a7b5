"""Golden files: recorded runs of any family. `spec/golden.md` defines the format.

`record` drafts a file, `check` holds engines to its rows, and `changes` lists every field that an
update would change. When an update needs `--accept` is decided in `job_support/golden_update.py`.

A file of cases starts with a `survey`, which finds the `behaviours` in a search's runs.
`case_choice` picks and shrinks a run for each, `case_draft` hands those to `record`, and
`case_check` has engines climb them.
"""
