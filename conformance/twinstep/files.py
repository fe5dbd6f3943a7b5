"""Reading users' files, and writing ours so that a reader never sees half of one."""

import codecs
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import JobError

MAX_BYTES = 64 * 2**20


@contextmanager
def file_errors(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobError(f"{path}: cannot {action} it: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise JobError(
            f"{path}: not UTF-8 (it has the byte 0x{byte:02x}); save it as UTF-8"
        ) from None


def read_text(path: Path) -> str:
    """The file's text, less any byte order mark, with its line ends as they are."""
    with file_errors(path, "read"), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise JobError(f"{path}: larger than the limit of 64 MiB")
        return data.decode("utf-8-sig")


def leading_bytes(path: Path) -> bytes:
    """The start of a file, past any byte order mark and white space."""
    with file_errors(path, "read"), path.open("rb") as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()


@contextmanager
def atomic_write(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Write beside `path`, and move the file into place only if the block finishes."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    with file_errors(path, "write"):
        if target.exists() and not target.is_file():
            raise JobError(f"{path}: cannot write it: not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if overwrite:
                draft.replace(target)
            elif sys.platform == "win32":
                draft.rename(target)  # There it never overwrites, and not every drive has links.
            else:
                target.hardlink_to(draft)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    """Keep other processes out while the block reads the file and replaces it."""
    target = path.resolve()
    with file_errors(path, "write"), ExitStack() as stack:
        target.parent.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":
            from filelock import FileLock

            stack.enter_context(FileLock(target.with_name(f".{target.name}.lock")))
        else:
            import fcntl

            # Here the folder can be locked. filelock would leave its file in it.
            folder = os.open(target.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def path_from(path: Path, start: Path = Path()) -> Path:
    """The path as seen from a folder, or whole if it is on another drive."""
    same_drive = path.absolute().drive.lower() == start.absolute().drive.lower()
    return Path(os.path.relpath(path, start)) if same_drive else path.absolute()


def write_file(path: Path, data: bytes) -> None:
    with file_errors(path, "write"):
        # Such as /dev/stdout, which cannot be replaced.
        if path.is_char_device() or path.is_fifo():
            path.write_bytes(data)
            return
    with atomic_write(path) as file:
        file.write(data)
