"""Digest files from older scripts: one JSON array of rows, with final states alone."""

from pathlib import Path

import msgspec

from ...comparison.coherence import fnv1a
from ...errors import JobError
from ...files import read_text
from ...formats.golden_rows import Change, Row

# What these files do not record, and so cannot be compared with them.
UNRECORDED = ("vars.*", "offered")


class _Row(msgspec.Struct):
    i: float
    choices: list[str]
    canonical: str
    digest: float
    node: str
    ending: str | None


def read_legacy_rows(path: Path) -> list[Row]:
    try:
        rows = msgspec.json.decode(read_text(path), type=list[_Row])
    except (msgspec.DecodeError, RecursionError) as error:
        raise JobError(f"{path}: not a whole array of digest rows: {error}") from None
    if not rows:
        raise JobError(f"{path}: holds no rows")
    return [_checked(path, number, row) for number, row in enumerate(rows)]


def _checked(path: Path, number: int, row: _Row) -> Row:
    if row.i != number:
        raise JobError(f"{path}: row {number} has i = {row.i:g}; rows are missing or out of order")
    if row.digest != fnv1a(row.canonical):
        raise JobError(
            f"{path}: row {number} has the digest {row.digest:.0f}, but the FNV-1a of its canonical"
            f" string is {fnv1a(row.canonical)}; the file was edited, or written with a faulty hash"
        )
    return Row(
        i=number,
        choices=row.choices,
        canonical=row.canonical,
        digest=int(row.digest),
        ending=row.ending or "",
        changes=[Change(at=row.node)],
    )
