"""The catalogue of faults. `docs/internals/faults.md` describes its format."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ....errors import JobError
from ....files import read_text
from ....model.findings import Kind

CATALOGUE = Path(__file__).parent / "catalogue"
# Listed, not found by a pattern, so that a lost file is an error and not a smaller proof.
TOPICS = ("protocol", "arithmetic", "state", "choices", "sampling", "validation")


class Edit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    old: str
    new: str


class Fault(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of the twins, with edits that break a rule."""

    name: Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9-]+$")]
    rule: str
    edits: tuple[Edit, ...] = msgspec.field(name="edit")
    mistake: str | None = None
    """The cause that must be named. With None, no cause may be."""
    twin: Literal["typescript", "python"] = "typescript"
    kind: Kind = "mismatch"
    """The only kind of finding that counts as catching it."""
    advisory: bool = False


class _File(msgspec.Struct, forbid_unknown_fields=True):
    fault: list[Fault]


CONTROLS = (
    Fault("control-typescript", "", ()),
    Fault("control-python", "", (), twin="python"),
)


@cache
def catalogue() -> tuple[Fault, ...]:
    return tuple(fault for topic in TOPICS for fault in _read(CATALOGUE / f"{topic}.toml"))


def _read(path: Path) -> list[Fault]:
    try:
        return msgspec.toml.decode(read_text(path), type=_File).fault
    except msgspec.DecodeError as error:
        raise JobError(f"{path}: {error}") from None
