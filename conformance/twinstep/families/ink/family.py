"""How the harness's general jobs treat ink stories."""

import importlib.util
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from ...engines.spec import node, python_module
from ...errors import JobError
from ...family import Family
from ...files import read_text
from ...model import Program
from ...resources import typescript_build

COMPILE_TIMEOUT = 120
COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
INCLUDE = re.compile(r"^[ \t]*INCLUDE[ \t]*(\S[^\r\n]*)", re.MULTILINE)


class InkFamily(Family):
    def __init__(self) -> None:
        super().__init__("ink/1")

    def built_in_engines(self) -> dict[str, Callable[[], tuple[str, ...]]]:
        return {"inkjs": _inkjs, "bink": _bink}

    def find_programs(self, folder: Path) -> list[Path]:
        """Compiled stories, and the sources that are no part of another story."""
        files = super().find_programs(folder)
        sources = {path.resolve(): path for path in files if path.suffix.lower() == ".ink"}
        parts = {source: _included_by(source, folder) for source in sources}
        # Files that include each other stay in, so that compiling them reports the circle.
        stories = [
            path
            for source, path in sources.items()
            if not any(source in parts[other] and other not in parts[source] for other in sources)
        ]
        return sorted([*stories, *filter(_is_compiled, files)])

    def prepare(self, path: Path) -> Program:
        text = read_text(path)
        return Program(str(path), text if path.suffix.lower() == ".json" else _compile(path, text))


def _inkjs() -> tuple[str, ...]:
    return (node(), str(typescript_build() / "ink" / "adapter.js"))


def _bink() -> tuple[str, ...]:
    if importlib.util.find_spec("bink") is None:
        raise JobError('the engine bink needs the ink extra: pip install ".[ink]" in a clone')
    return python_module("twinstep_ink.bink_adapter")


def _compile(path: Path, source: str) -> str:
    command = [node(), str(typescript_build() / "ink" / "compile.js"), str(path)]
    try:
        done = subprocess.run(
            command, input=source.encode(), capture_output=True, timeout=COMPILE_TIMEOUT
        )
    except subprocess.TimeoutExpired:
        raise JobError(f"{path}: inkjs did not compile it in {COMPILE_TIMEOUT} seconds") from None
    except OSError as error:
        raise JobError(f"{path}: cannot start {node()} to compile it: {error.strerror}") from None
    if done.returncode:
        errors = done.stderr.decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise JobError(f"{path} does not compile:\n{errors}")
    return done.stdout.decode()


def _is_compiled(path: Path) -> bool:
    if path.name.lower().endswith(".ink.json"):
        return True
    return path.suffix.lower() == ".json" and '"inkVersion"' in _text_if_readable(path)


def _included_by(story: Path, folder: Path) -> set[Path]:
    """At any depth. ink looks for every included file from the main file's folder."""
    found: set[Path] = set()
    unread = [story]
    while unread:
        for name in INCLUDE.findall(COMMENT.sub("", _text_if_readable(unread.pop()))):
            part = folder / name.rstrip(" \t")
            if _is_file(part) and part.resolve() not in found:
                found.add(part.resolve())
                unread.append(part)
    return found


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # Such as a name that is too long.
        return False


def _text_if_readable(path: Path) -> str:
    """A bad file is reported when it is prepared, so that it does not stop the others."""
    try:
        return read_text(path)
    except JobError:
        return ""
