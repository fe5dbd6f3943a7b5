"""Copying kits and starting files into a user's folder, over nothing that is there."""

from pathlib import Path

from ..errors import JobError
from ..files import atomic_write, file_errors
from ..resources import INSTALLED, ROOT, typescript_build

KITS = ROOT / "kits"
KIT_LANGUAGES = sorted(usage.parent.name for usage in KITS.glob("*/usage.txt"))


def kit_files(language: str) -> dict[Path, bytes]:
    if language not in KIT_LANGUAGES:
        raise JobError(f"there is no kit for {language!r}; use one of {', '.join(KIT_LANGUAGES)}")
    # Two kits also serve the built-in engines, and are kept with them.
    if language == "javascript":
        folder = typescript_build() / "kit"
    elif language == "python":
        folder = (ROOT.parents[1] if INSTALLED else ROOT / "py_engine") / "twinstep_kit"
    else:
        folder = KITS / language / "kit"
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def write_missing(files: dict[Path, bytes], owner: str, remedy: str) -> list[Path]:
    """Write and list the files that are missing. Write nothing at all if another is in the way."""
    missing = {}
    for target, content in files.items():
        with file_errors(target, "write"):
            for folder in target.parents:
                if (folder.exists() or folder.is_symlink()) and not folder.is_dir():
                    raise JobError(f"{folder}: not a folder")
            if not (target.exists() or target.is_symlink()):
                missing[target] = content
            elif not (target.is_file() and target.read_bytes() == content):
                raise JobError(f"{target} is not {owner}'s file, so nothing was written. {remedy}")
    for target, content in missing.items():
        with atomic_write(target, overwrite=False) as file:
            file.write(content)
    return [*missing]
