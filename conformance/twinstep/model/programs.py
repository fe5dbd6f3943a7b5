"""What engines load: a story, a level or a script."""

import hashlib
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Program:
    name: str
    """The path as the user gave it."""
    text: str
    """What `load` is sent."""

    @property
    def hash(self) -> str:
        return sha256(self.text.encode())


@dataclass(frozen=True)
class Logic:
    """The part of a program that decides its results."""

    hash: str
    document: Any = None
    """The logic as JSON that is itself a program, if the family can give that."""


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()
