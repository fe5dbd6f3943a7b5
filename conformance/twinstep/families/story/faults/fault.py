"""The catalogue of faults, and their engines. `docs/internals/faults.md` describes its format.

A faulty engine is a temporary copy of a twin, so that no shipped engine holds a fault.
"""

import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ....engines.processes import QUICK_NODE_START
from ....engines.spec import EngineSpec, node
from ....errors import JobError
from ....files import read_text
from ....model import Kind
from ....resources import typescript_build

CATALOGUE = Path(__file__).parent / "catalogue"
# Listed, not found by a pattern, so that a lost file is an error and not a smaller proof.
TOPICS = ("protocol", "arithmetic", "state", "choices", "sampling", "validation", "sizes")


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
    caught_by: tuple[str, ...] = ()
    """The cases that catch it when they run alone, in this order. `faults --quick` runs these."""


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


# The copy must come before the installed engine, whatever PYTHONSAFEPATH says.
_PYTHON_MAIN = """\
import os, sys
sys.path.insert(0, os.path.dirname(__file__))
from twinstep_story.adapter import main
main()
"""


@contextmanager
def faulty_engine(fault: Fault, name: str | None = None) -> Iterator[EngineSpec]:
    """An engine with this fault, and by default its name. It lasts as long as the block."""
    name = name or fault.name
    with tempfile.TemporaryDirectory(prefix="twinstep-fault-") as scratch:
        copy = _python if fault.twin == "python" else _typescript
        command = copy(fault, Path(scratch, "engine"))
        options = ("--engine", f"{name}={shlex.join(command)}")
        yield EngineSpec(name, command, options, environment=QUICK_NODE_START)


def _typescript(fault: Fault, folder: Path) -> tuple[str, ...]:
    """Copy the build, and over it the files that the build compiled for this fault."""
    build = typescript_build()
    shutil.copytree(build, folder, ignore=shutil.ignore_patterns("faults", "ink*", "*.d.ts"))
    if fault.edits:
        compiled = build / "faults" / fault.name
        if not compiled.is_dir():
            raise JobError(f"the TypeScript build has no fault {fault.name}; run `make build`")
        shutil.copytree(compiled, folder, dirs_exist_ok=True)
    return (node(), str(folder / "adapter.js"))


def _python(fault: Fault, folder: Path) -> tuple[str, ...]:
    for package in ("twinstep_story", "twinstep_kit"):
        found = find_spec(package)
        assert found and found.origin
        sources = Path(found.origin).parent
        shutil.copytree(sources, folder / package)
    for edit in fault.edits:
        path = folder / edit.file
        text = read_text(path).replace("\r\n", "\n")
        if (count := text.count(edit.old)) != 1:
            raise JobError(
                f"the fault {fault.name} edits {edit.old!r}, which must be in {edit.file} once"
                f" and is there {count} times"
            )
        path.write_text(text.replace(edit.old, edit.new), encoding="utf-8")
        Path(cache_from_source(str(path))).unlink(missing_ok=True)
    (folder / "main.py").write_text(_PYTHON_MAIN, encoding="utf-8")
    return (sys.executable, str(folder / "main.py"))
