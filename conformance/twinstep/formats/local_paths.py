"""Keeping this machine's folders out of the files that people commit and share."""

import json
import os
import re
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import asdict, replace

T = TypeVar("T")


def without_local_paths(value: T) -> T:
    """A copy, in whose texts the current folder is written as `.`, and the home folder as `~`."""
    named = {os.path.expanduser("~"): "~", os.getcwd(): "."}  # noqa: PTH109, PTH111
    signs = {Path(f): sign for each, sign in named.items() for f in (each, os.path.realpath(each))}
    folders = sorted((f for f in signs if f.is_absolute() and f.name), key=lambda f: -len(f.parts))
    spellings = "|".join(f"({_spellings(folder)})" for folder in folders) or "(?!)"
    pattern = re.compile(
        rf"(?<![\w.~-])(?:{spellings})(?![\w~-]|\.\w)(?=[\\/]*(?P<next>[^\\/\s\"':,)]*))",
        re.IGNORECASE if os.name == "nt" else 0,
    )

    def sign(found: re.Match[str]) -> str:
        folder = next(f for f, text in zip(folders, found.groups(), strict=False) if text)
        # A folder such as /app or /root may also start a game's own text: /root/Main, in Godot.
        exists = found["next"] and os.path.lexists(folder / found["next"])
        return signs[folder] if exists or len(folder.parts) > 2 else found[0]

    def copied(part: Any) -> Any:
        if isinstance(part, str):
            return pattern.sub(sign, part) if "/" in part or "\\" in part else part
        if isinstance(part, Struct):
            return replace(part, **{name: copied(each) for name, each in asdict(part).items()})
        if type(part) is dict:
            return {copied(key): copied(each) for key, each in part.items()}
        return type(part)(map(copied, part)) if type(part) in (list, tuple) else part

    result: T = copied(value)
    return result


def _spellings(folder: Path) -> str:
    """A pattern for the folder as it is, in a string literal, and in a URL."""
    names = [folder.drive, *folder.parts[1:]]
    ways = ({name, json.dumps(name)[1:-1], quote(os.fsencode(name))} for name in names)
    return r"[\\/]+".join(f"(?:{'|'.join(map(re.escape, sorted(way)))})" for way in ways)
