"""The usual transport: a child process, with its standard input and output."""

import sys
from contextlib import suppress
from io import RawIOBase

from .lines import READ_SIZE, Lines
from .processes import start_engine
from .spec import EngineSpec


class Pipes(Lines):
    when_output_ends = "closed its standard output"

    def __init__(self, spec: EngineSpec) -> None:
        process = start_engine(spec)
        super().__init__(process)
        requests, replies = process.popen.stdin, process.popen.stdout
        assert isinstance(requests, RawIOBase) and isinstance(replies, RawIOBase)
        if sys.platform == "linux":
            import fcntl

            # A whole reply fits, so an engine can finish writing while the harness is busy.
            for pipe in (requests, replies):
                with suppress(OSError):  # A user has a quota.
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, READ_SIZE)
        self._carry(requests, replies)
