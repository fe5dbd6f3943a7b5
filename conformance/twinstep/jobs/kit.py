"""`twinstep kit`."""

from pathlib import Path

from ..errors import JobError
from ..files import atomic_write, file_errors
from ..resources import typescript_build


def copy_kit(directory: Path) -> None:
    """Write the files that are missing, and nothing at all if another file is in the way."""
    missing = {}
    with file_errors(directory, "write"):
        if directory.exists() and not directory.is_dir():
            raise JobError(f"{directory}: not a folder")
        for source in sorted((typescript_build() / "kit").iterdir()):
            target, content = directory / source.name, source.read_bytes()
            if not (target.exists() or target.is_symlink()):
                missing[target] = content
            elif not (target.is_file() and target.read_bytes() == content):
                raise JobError(
                    f"{target} is not this kit's file, so nothing was written."
                    " Name a new folder, or delete an older kit first"
                )
    for target, content in missing.items():
        with atomic_write(target, overwrite=False) as file:
            file.write(content)
