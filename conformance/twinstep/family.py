"""What the harness may know of a family of programs. By default, that is nothing."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .engines.spec import EngineSpec
from .files import read_text
from .findings import Cause, Report
from .judge.rules import Rule
from .runs import Mode, Result, Run


@dataclass(frozen=True)
class Program:
    name: str
    """The path as the user gave it."""
    text: str
    """What `load` is sent."""


@dataclass(frozen=True)
class Logic:
    """The part of a program that decides its results."""

    hash: str
    document: Any = None
    """The logic as JSON that is itself a program, if the family can give that."""


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


class Family:
    seeded = True
    """Whether a run's seed can matter."""
    needs_digests = False
    frozen = False
    """Whether a program's results may never change."""
    strategies: Sequence[str] = ("picks",)
    """How golden files are sampled, the default first. All but `picks` use the `sample` op."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find_programs(self, folder: Path) -> list[Path]:
        return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))

    def prepare(self, path: Path) -> Program:
        """Turn a file into the text that engines load, or raise JobError."""
        return Program(str(path), read_text(path))

    def logic(self, program: Program) -> Logic:
        return Logic(sha256(program.text.replace("\r\n", "\n").encode()))

    def describe_changes(self, old: Logic, new: Logic) -> list[str]:
        return []

    def rules(self, program: Program) -> list[Rule]:
        """Behaviour rules that hold of every engine."""
        return []

    def explain(self, program: Program, run: Run, mode: Mode, result: Result) -> Cause | None:
        """The mistake that gives exactly this result, if the result is wrong and one does."""
        return None

    def certify(self, engines: Sequence[EngineSpec], timeout: float) -> Report | None:
        """Run the cases, if the family has any, that engines must pass before they record."""
        return None
