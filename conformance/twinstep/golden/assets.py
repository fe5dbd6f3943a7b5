"""The files that engines read for themselves, whose hashes a golden file holds."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import JobError
from ..files import file_errors, path_from
from ..formats.folders import OUTPUT_START, files_in
from ..formats.golden import GoldenFile
from ..formats.own_files import is_own
from ..text import listed, quoted
from .record import relative_path


def find_assets(config: Path, patterns: Sequence[str]) -> list[Path]:
    """List the files that `assets` names. A folder stands for every file under it."""
    found: list[Path] = []
    for pattern in patterns:
        try:
            matches = [*config.parent.glob(pattern)]
        except (ValueError, NotImplementedError, IndexError):
            matches = []
        if not matches:
            raise JobError(
                f"{config}: assets: {quoted(pattern)} matches no file; write it from that folder"
            )
        for path in matches:
            found += files_in(path) if path.is_dir() else [path]
    return [file for file in found if not is_own(file, OUTPUT_START)]


def asset_hashes(assets: Iterable[Path], golden: Path) -> dict[str, str]:
    """Give each file's hash, by its path from the golden file."""
    return {relative_path(file, golden): _hash(file) for file in sorted(assets)}


def recorded_assets(golden: GoldenFile) -> dict[Path, str]:
    folder = golden.path.resolve().parent
    return {path_from(folder / name): digest for name, digest in golden.header.assets.items()}


def about_changed_assets(golden: GoldenFile) -> str | None:
    """Say which of the recorded files have changed or gone, if any has."""
    changed = [
        str(file) if file.is_file() else f"{file} (now missing)"
        for file, digest in recorded_assets(golden).items()
        if not file.is_file() or _hash(file) != digest
    ]
    verb = "has" if len(changed) == 1 else "have"
    return f"{listed(changed)} {verb} changed since the recording" if changed else None


def _hash(path: Path) -> str:
    with file_errors(path, "read"), path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
