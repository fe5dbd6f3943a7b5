"""Reading users' files, and writing ours so that a reader never sees half of one."""

import codecs
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import JobError
from .text import clipped, quoted

MAX_BYTES = 64 * 2**20
GZIP_START = b"\x1f\x8b"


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
    except UnicodeEncodeError as error:
        name = quoted(clipped(error.object))
        raise JobError(f"{path}: cannot {action} it: {name} is not UTF-8; rename it") from None


def read_text(path: Path) -> str:
    """Read a file's text, less any byte order mark, with its line ends as they are."""
    with file_errors(path, "read"), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise JobError(f"{path}: larger than the limit of 64 MiB")
        return data.decode("utf-8-sig")


def leading_bytes(path: Path) -> bytes:
    """Read the start of a file, past any byte order mark and white space."""
    with file_errors(path, "read"), path.open("rb") as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()


@contextmanager
def atomic_write(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Write a draft beside `path`, and move it into place only if the block finishes.

    A file that is replaced keeps its permissions. Drafts of it that killed jobs left are removed.
    """
    target = Path(os.path.realpath(path))
    prefix = f".twinstep-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.parent / f"{prefix}{uuid.uuid4().hex}.tmp"
    with file_errors(path, "write"):
        if target.exists() and not target.is_file():
            raise JobError(f"{path}: cannot write it: not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        for earlier in target.parent.glob(f"{prefix}*.tmp"):
            _remove_if_abandoned(earlier)
        try:
            draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            with draft.open("r+b") as file:
                with suppress(OSError):  # Not every file system has locks.
                    _hold(file)
                if target.exists():
                    _copy_permissions(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
                if sys.platform == "win32":
                    file.close()  # There, an open file cannot be moved.
                if overwrite:
                    draft.replace(target)
                elif sys.platform == "win32":
                    draft.rename(target)  # There it never overwrites, and some drives lack links.
                else:
                    target.hardlink_to(draft)
        finally:
            draft.unlink(missing_ok=True)


def _hold(draft: BinaryIO) -> None:
    """Lock a draft until it is closed, or raise OSError. On Windows, to be open is enough."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(draft, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_if_abandoned(draft: Path) -> None:
    with suppress(OSError):
        with draft.open("r+b") as file:
            _hold(file)
        draft.unlink()


def _copy_permissions(original: Path, draft: Path) -> None:
    """Copy the group, the owner, the mode and any access list, as far as the system lets us."""
    if sys.platform == "win32":
        import win32security

        access_list = win32security.DACL_SECURITY_INFORMATION
        with suppress(win32security.error):
            security = win32security.GetFileSecurity(str(original), access_list)
            win32security.SetFileSecurity(str(draft), access_list, security)
    else:
        status = original.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)
        with suppress(OSError):
            shutil.copystat(original, draft)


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
    """Give the path as seen from a folder, or whole if it is on another drive."""
    same_drive = path.absolute().drive.lower() == start.absolute().drive.lower()
    return Path(os.path.relpath(path, start)) if same_drive else path.absolute()


def is_visible_in(path: Path, folders: Iterable[Path]) -> bool:
    """Tell whether the path lies in one of the folders, with no hidden name on the way from it."""
    inside = (path.relative_to(folder) for folder in folders if path.is_relative_to(folder))
    return any(not any(part.startswith(".") for part in each.parts) for each in inside)


def from_home(path: str) -> str:
    """Expand a leading `~/`. Saved reports write paths so, in quotes that a shell does not open."""
    return str(Path.home()) + path[1:] if path.startswith(("~/", f"~{os.sep}")) else path


def discard(path: Path) -> None:
    """Remove a file, or empty it if its folder cannot be changed. Neither needs room on a disk."""
    try:
        path.resolve().unlink()
    except OSError:
        with suppress(OSError):
            os.truncate(path, 0)


def write_file(path: Path, data: bytes) -> None:
    with file_errors(path, "write"):
        # Such as /dev/stdout, which cannot be replaced.
        if path.is_char_device() or path.is_fifo():
            path.write_bytes(data)
            return
    with atomic_write(path) as file:
        file.write(data)
