"""A log's bytes: out of gzip or zip, and as UTF-8."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import JobError
from ..files import GZIP_START, file_errors

CHUNK_BYTES = 2**16
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")


class LogFile(NamedTuple):
    """A file, or a member of a zip file."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}/{self.member}"


def files_within(path: Path) -> dict[str, LogFile] | None:
    """List a folder or a zip file by name, less what is hidden. Any other file gives None."""
    with file_errors(path, "read"), _unpacking(path):
        if path.is_dir():
            files = {each.relative_to(path).as_posix(): LogFile(each) for each in _walk(path)}
        else:
            with path.open("rb") as stream:
                if stream.read(4) not in ZIP_STARTS:
                    return None
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
            if "[Content_Types].xml" in names:
                raise JobError(f"{path}: it is a workbook or a document; save it as CSV")
            if len({*names}) < len(names):
                raise JobError(f"{path}: it holds two files of one name")
            files = {name: LogFile(path, name) for name in names}
    shown = {name: files[name] for name in sorted(files) if "/." not in f"/{name}"}
    for each in shown.values():
        if not each.path.is_file():
            raise JobError(
                f"{each.path}: a link that is broken or leads to a folder, so it cannot be"
                " compared; put the files themselves there"
            )
    tops = {name[: name.find("/") + 1] for name in shown}
    # To zip a folder puts its name before every file's.
    top = tops.pop() if len(tops) == 1 and not path.is_dir() else ""
    return {name.removeprefix(top): file for name, file in shown.items()}


def _walk(folder: Path) -> Iterator[Path]:
    """Give every file and link. `all_files_in` skips some names, of which each may be a step."""
    with file_errors(folder, "read"):  # `rglob` would pass over a folder that it cannot read.
        entries = [each for each in folder.iterdir() if not each.name.startswith(".")]
    for entry in entries:
        if entry.is_symlink() or entry.is_file():
            yield entry
        elif entry.is_dir():
            yield from _walk(entry)


@contextmanager
def opened(
    source: LogFile, on_cut: Callable[[str], None], binary: bool = False
) -> Iterator[io.BufferedReader]:
    """Open a file past any byte order mark. `on_cut` hears of gzip data that stops short."""
    with file_errors(source.path, "read"), _unpacking(source), ExitStack() as stack:
        file: Any = stack.enter_context(source.path.open("rb"))
        if source.member is not None:
            archive = stack.enter_context(zipfile.ZipFile(file))
            file = _buffered(_chunks(stack.enter_context(archive.open(source.member))))
        # Raw memory may start with any bytes.
        if str(source).endswith(".gz") if binary else file.peek().startswith(GZIP_START):
            file = _buffered(_unzipped(file, on_cut))
        if not binary and file.peek().startswith(codecs.BOM_UTF8):
            file.read(len(codecs.BOM_UTF8))
        elif not binary and file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            texts = codecs.iterdecode(_chunks(file), "utf-16", "backslashreplace")
            file = _buffered(map(str.encode, texts))
        yield file


def text_of(data: bytes) -> str:
    """Decode UTF-8. Any other byte becomes an escape, so that texts which differ still do."""
    return data.decode("utf-8", "backslashreplace")


def skip(file: io.BufferedReader, size: int) -> None:
    if file.seekable():
        file.seek(size, io.SEEK_CUR)
        return
    while size and (chunk := file.read(min(size, CHUNK_BYTES))):
        size -= len(chunk)


@contextmanager
def _unpacking(source: object) -> Iterator[None]:
    try:
        yield
    except (zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, EOFError) as error:
        raise JobError(f"{source}: its compressed data is damaged: {error}") from None
    except RuntimeError as error:
        if isinstance(error, RecursionError):
            raise
        raise JobError(f"{source}: cannot unzip it: {error}") from None


def _chunks(file: Any) -> Iterator[bytes]:
    return iter(partial(file.read1, CHUNK_BYTES), b"")


def _unzipped(file: io.BufferedReader, on_cut: Callable[[str], None]) -> Iterator[bytes]:
    try:
        yield from _chunks(gzip.GzipFile(fileobj=file))
    except EOFError:
        on_cut("its gzip data is cut short")


def _buffered(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), CHUNK_BYTES)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._rest or next(self._chunks, b"")
        size = min(len(chunk), len(buffer))
        buffer[:size], self._rest = chunk[:size], chunk[size:]
        return size
