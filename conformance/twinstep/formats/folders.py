"""The files that a folder stands for."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from ..errors import JobError
from ..files import file_errors
from .own_files import REPORT_START, is_own

SKIPPED_FOLDERS = {"node_modules", "site-packages", "__pycache__", "__MACOSX", "$RECYCLE.BIN"}
WINDOWS_SIDE_FILE = re.compile(r"desktop\.ini|(eh)?thumbs\.db|.*Zone\.Identifier", re.IGNORECASE)
# A file such as readme-bug.txt or readme.json may be a run.
README = re.compile(r"readme(\.txt|.*\.(md|markdown|rst|adoc|html|pdf))?", re.IGNORECASE)
UNITY_START = re.compile(rb"fileFormatVersion:")
# Jobs leave these files beside their inputs, and none of them is a program or a run.
OUTPUT_START = re.compile(
    REPORT_START.pattern + rb'|\{\s*"twinstep_(golden|regressions|population)"\s*:'
)
RUN_START = re.compile(rb'\{\s*"twinstep_runs"\s*:')
CONDITION_NAME = re.compile(r"[0-9a-f]{12}\.condition")


def files_for(path: Path, search: Callable[[Path], Iterable[Path]], noun: str) -> list[Path]:
    """Give the path itself, or what `search` finds if it is a folder. To find none is an error."""
    if not (files := [*search(path)] if path.is_dir() else [path]):
        raise JobError(f"{path}: this folder holds no {noun}")
    return files


def files_in(folder: Path) -> list[Path]:
    """List the files that may be programs or runs: `all_files_in`, less twinstep's output."""
    return [file for file in all_files_in(folder) if not _is_output(file)]


def data_files_in(folder: Path) -> list[Path]:
    """List the files of a folder of runs or of vectors, which may also hold a README."""
    return [file for file in files_in(folder) if not README.fullmatch(file.name)]


def all_files_in(folder: Path) -> list[Path]:
    """List the files at any depth, less hidden files, side files and packages.

    Links are followed last, so that each file is listed once, by its own name if it has one here.
    A folder that cannot be read raises JobError, since its files would be left out unseen.
    """
    seen, files = {*folder.resolve().parents}, []
    unread, links = [folder], deque[Path]()
    while unread or links:
        path = unread.pop() if unread else links.popleft()
        if (real := Path(os.path.realpath(path))) in seen:
            continue
        seen.add(real)
        with file_errors(path, "read"):
            if path.is_dir():
                for entry in sorted(filter(_is_searched, path.iterdir())):
                    (links if entry.is_symlink() else unread).append(entry)
            elif path.is_file() or not path.exists():  # Reading a broken link gives the error.
                files.append(path)
    return sorted(file for file in files if not _is_side_file(file))


def _is_searched(path: Path) -> bool:
    return not path.name.startswith(".") and path.name not in SKIPPED_FOLDERS


def _is_side_file(file: Path) -> bool:
    """Tell whether Unity or Windows put the file beside the user's own."""
    if file.suffix == ".meta":
        return is_own(file, UNITY_START)
    return bool(WINDOWS_SIDE_FILE.fullmatch(file.name))


def _is_output(file: Path) -> bool:
    return bool(CONDITION_NAME.fullmatch(file.name)) or is_own(file, OUTPUT_START)
