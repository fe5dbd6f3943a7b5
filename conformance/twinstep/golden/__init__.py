"""Golden files: recorded runs of any family. `spec/golden.md` defines the format.

`record` drafts a file, `check` holds engines to its rows, and `changes` lists every field that an
update would change. When an update needs `--accept` is decided in `job_support/golden_update.py`.
"""
