"""Playing runs on an engine whose expressions log their values."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import msgspec

from ..engines.client import EngineClient
from ..engines.instructions import Script
from ..engines.pool import Engine, open_pool
from ..engines.replies import Executed
from ..engines.spec import EngineSpec
from ..inputs.space import InputSpace
from ..model import EVERY_STEP, Run, Step
from ..resources import typescript_build
from .trace import Site, Trace

TRACERS = Path(__file__).parent / "tracers"
PYTHON = re.compile(r"(python|pypy)[\d.]*t?(\.exe)?", re.IGNORECASE)
NODE = re.compile(r"node(js)?(\.exe)?", re.IGNORECASE)


def traced_command(command: Sequence[str]) -> tuple[str, ...] | None:
    """Put the tracer into a command that starts Python or Node. Any other gives None."""
    for at, word in enumerate(command, 1):
        if NODE.fullmatch(PurePath(word).name):
            hooks = ["--require", str(TRACERS / "node_tracer.cjs"), "--experimental-loader"]
            return (*command[:at], *hooks, (TRACERS / "node_loader.mjs").as_uri(), *command[at:])
        if PYTHON.fullmatch(PurePath(word).name):
            while at < len(command) and command[at][:1] == "-" and command[at] not in ("-m", "-c"):
                at += 2 if command[at] in ("-X", "-W") else 1
            if at >= len(command) or command[at] == "-c":
                return None
            return (*command[:at], str(TRACERS / "python_tracer.py"), *command[at:])
    return None


def can_be_traced(engine: Engine) -> bool:
    """Tell whether it is a user's process of Python or Node, which plays a step at a time."""
    spec = engine.spec
    if spec.locate or not (spec.restartable and engine.streams and engine.clients[0].has_process):
        return False
    return traced_command(spec.command) is not None


class Recording:
    """A traced process. Its log is unbuffered, so the log's size shows where a step ends."""

    def __init__(self, client: EngineClient, folder: Path, room: int) -> None:
        self.client, self.folder, self.room = client, folder, room
        self.ends: list[int] = []

    @property
    def is_full(self) -> bool:
        return self.ends[-1] >= self.room

    def load(self, program: str) -> None:
        self.client.load(program)
        self._end_segment()

    def play(self, run: Run, inputs: InputSpace) -> Iterator[Step]:
        script = Script(run, EVERY_STEP, inputs)
        while not script.finished:
            request = {"op": "execute", "instructions": script.instructions(1)}
            piece = script.read(self.client.ask(request, Executed).answers)
            self._end_segment()
            yield from piece.steps

    def trace(self, segments: int) -> Trace:
        log = (self.folder / "events").read_bytes()
        parts = (log[start:end] for start, end in pairwise([0, *self.ends[:segments]]))
        sites = {site.id: site for site in self._sites()}
        return Trace(sites, (part.decode(errors="replace") for part in parts))

    def packages(self) -> list[str]:
        """Give the packages that it loaded, and that its traced files name."""
        if not (listing := self.folder / "packages").exists():
            return []
        files = {Path(site.file) for site in self._sites()}
        source = b"".join(file.read_bytes() for file in files if file.is_file())
        return sorted({name.decode() for name in listing.read_bytes().split() if name in source})

    def _sites(self) -> Iterator[Site]:
        for file in self.folder.glob("*.sites"):
            # Python's own reader accepts half a surrogate pair, which source text may hold.
            yield from msgspec.convert(json.loads(file.read_bytes()), list[Site])

    def _end_segment(self) -> None:
        self.ends.append((self.folder / "events").stat().st_size)


@contextmanager
def recording(
    spec: EngineSpec, timeout: float, room: int, packages: Sequence[str] = ()
) -> Iterator[Recording]:
    """Start a fresh process that logs up to `room` bytes, from its own files and these packages."""
    with TemporaryDirectory(prefix="twinstep-trace-") as folder:
        command = traced_command(spec.command)
        assert command
        settings = {"folder": folder, "room": room, "packages": packages}
        if "--experimental-loader" in command:
            settings["parser"] = str(typescript_build() / "acorn/acorn.cjs")
        environment = {**spec.environment, "TWINSTEP_TRACE": json.dumps(settings)}
        with open_pool([replace(spec, command=command, environment=environment)], timeout) as pool:
            yield Recording(pool.client, Path(folder), room)
