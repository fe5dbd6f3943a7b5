"""The transport to an engine in `jsc`. `scripts/jsc.js` is its other half.

The shell loads only files, so the views of the engine's modules are written to a temporary folder.
It reads its input as Latin-1, so requests are escaped.
"""

import json
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

from ...errors import JobError
from ..cleanup import cleanup
from ..pipes import Pipes
from ..spec import SCRIPTS, EngineSpec
from .modules import Modules, for_host, start_message
from .packages import Packages, Unavailable
from .programs import find_program

# The shell starts a line with this to ask for a module, and the answer starts with it too.
QUESTION = b"?"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class Jsc(Pipes):
    def __init__(self, spec: EngineSpec) -> None:
        packages, program = Packages(spec), find_program(spec)
        self._folder = cleanup.temporary_folder()
        self._written: set[Path] = set()
        self._modules = Modules(packages, self._address, self._write_log)
        # A tail call would take its caller out of a mark's frames.
        command = (program, "--useTailCalls=0", "-m", str(SCRIPTS / "jsc.js"))
        try:
            super().__init__(replace(spec, command=(*command, "--", str(self._folder))))
        except JobError:
            shutil.rmtree(self._folder)
            raise
        self._requests.put(f"{start_message(spec, packages)}\n".encode())

    def exchange(self, request: bytes, timeout: float) -> bytes:
        if not request.isascii():
            request = _NOT_ASCII.sub(
                lambda text: json.dumps(text[0])[1:-1], request.decode()
            ).encode()
        deadline = time.monotonic() + timeout
        while (line := super().exchange(request, timeout)).startswith(QUESTION):
            answer = self._modules.locate(*json.loads(line[1:]))
            request = QUESTION + json.dumps(answer).encode() + b"\n"
            if time.monotonic() > deadline:
                timeout = 0
        return line

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _write_log(self, text: str) -> None:
        assert self._process
        self._process.log.write(text)

    def _address(self, path: Path, view: str) -> str:
        """Write a view of the file, and so those of all that it imports."""
        copy = self._folder / f"{view}{for_host(path)}"
        if copy not in self._written:
            self._written.add(copy)
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                copy.write_text(self._modules.text(path, view), encoding="utf-8", newline="")
            except (Unavailable, OSError) as error:
                self._write_log(f"{error}\n")
        return str(copy)
