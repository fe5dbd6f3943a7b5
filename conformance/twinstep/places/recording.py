"""Playing runs on an engine whose expressions log their values."""

import json
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import msgspec

from ..engines.client import EngineClient, EngineFailure
from ..engines.instructions import Script
from ..engines.pool import Engine, open_pool
from ..engines.replies import Executed, Reply
from ..engines.spec import EngineSpec
from ..inputs.space import InputSpace
from ..model import EVERY_STEP, Result, Run, Step
from ..resources import typescript_build
from .trace import Site, Trace, plain_text

TRACERS = Path(__file__).parent / "tracers"
PYTHON = re.compile(r"(python|pypy)[\d.]*t?(\.exe)?", re.IGNORECASE)
LARGE_NUMBER = re.compile(r"-?(\d{8}|Infinity)|\(an integer")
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
            return (*command[:at], str(TRACERS / "python_start.py"), *command[at:])
    return None


def can_be_traced(engine: Engine) -> bool:
    """Tell whether it is a user's process of Python or Node, which plays a step at a time."""
    spec = engine.spec
    if spec.locate or not (spec.restartable and engine.streams and engine.clients[0].has_process):
        return False
    return traced_command(spec.command) is not None


class Order(msgspec.Struct, frozen=True):
    """What a tracer is to alter. It comes as a member of a request, and lasts until the next."""

    formulas: Mapping[int, str] = {}
    evaluation: int = 0
    """The one evaluation in which a formula applies, or 0 for all."""
    watched: Sequence[int] = ()
    """The sites that are altered, logged or used by a formula."""
    logged: int | None = None
    """The one site that still logs its values."""
    definitions: Sequence[str] = ()
    """The top-level names to compute again."""
    most_evaluations: int = 2**50
    """After this many the run fails, since an altered loop may never end."""
    calls: Mapping[int, str] = {}
    """Calls of functions that are not traced, with their names. From now on, an altered run fails
    at one, unless an unaltered run has made it or the name is one of the language's own."""
    large: Sequence[int] = ()
    """Sites that gave a number of eight digits or more. An altered run fails where any other gives
    such a number or length, unless it has in an unaltered run, since that could fill the memory."""


class Recording:
    """A traced process. Its log is unbuffered, so the log's size shows where a step ends."""

    def __init__(
        self, client: EngineClient, inputs: InputSpace, folder: Path, room: int, key: str
    ) -> None:
        self.client, self.inputs = client, inputs
        self.folder, self.room, self.key = folder, room, key
        self.program = ""
        self.ends: list[int] = []

    @property
    def is_full(self) -> bool:
        return self.ends[-1] >= self.room

    def load(self, program: str) -> None:
        self.program = program
        self.client.load(program)
        self._end_segment()

    def play(self, run: Run) -> Iterator[Step]:
        script = Script(run, EVERY_STEP, self.inputs)
        while not script.finished:
            request = {"op": "execute", "instructions": script.instructions(1)}
            piece = script.read(self.client.ask(request, Executed).answers)
            self._end_segment()
            yield from piece.steps

    def plain_results(self, runs: Sequence[Run], trace: Trace) -> list[Result | None]:
        """Play the runs unaltered, which shows the tracer what altered runs may do."""
        sites = trace.sites.values()
        traced = {name for site in sites for name in (site.function, site.definition)}
        traced |= {name.decode() for name in re.findall(rb"\bclass (\w+)", self._source())}
        events = [event for segment in trace.segments for event in segment]
        unmade = {*sites} - {event.site for event in events}
        calls = {s.id: s.operator for s in unmade if s.kind == "call" and s.operator not in traced}
        large = {event.site.id for event in events if LARGE_NUMBER.match(event.text)}
        first = Order(calls=calls, large=[*large])
        with suppress(EngineFailure):  # A whole run may be too much for one request.
            return [self.result(run, Order() if n else first) for n, run in enumerate(runs)]
        return [None] * len(runs)

    def result(self, run: Run, order: Order, reloads: bool = False) -> Result | None:
        """Give None if the game throws. Raises EngineFailure if the process is lost."""
        script = Script(run, EVERY_STEP, self.inputs)
        instructions = script.instructions(script.steps_left)
        request: dict[str, object] = {"op": "execute", "instructions": instructions}
        self._end_segment()
        try:
            if reloads:
                self.client.ask({"op": "load", "program": self.program, self.key: order}, Reply)
            else:
                request[self.key] = order
            result = script.read(self.client.ask(request, Executed).answers)
        except (EngineFailure, ValueError):
            if not self.client.is_running:
                raise
            return None
        return result if isinstance(result, Result) else None

    def latest_values(self) -> list[str]:
        """Give the values that the last altered run logged."""
        log = (self.folder / "events").read_bytes()[self.ends[-1] :].decode(errors="replace")
        return [plain_text(line.partition("\t")[2]) for line in log.split("\n")[:-1]]

    def trace(self, segments: int) -> Trace:
        log = (self.folder / "events").read_bytes()
        parts = (log[start:end] for start, end in pairwise([0, *self.ends[:segments]]))
        sites = {site.id: site for site in self._sites()}
        return Trace(sites, (part.decode(errors="replace") for part in parts))

    def packages(self) -> list[str]:
        """Give the packages that it loaded, and that its traced files name."""
        if not (listing := self.folder / "packages").exists():
            return []
        source = self._source()
        return sorted({name.decode() for name in listing.read_bytes().split() if name in source})

    def _source(self) -> bytes:
        files = {Path(site.file) for site in self._sites()}
        return b"".join(file.read_bytes() for file in files if file.is_file())

    def _sites(self) -> Iterator[Site]:
        for file in self.folder.glob("*.sites"):
            # Python's own reader accepts half a surrogate pair, which source text may hold.
            yield from msgspec.convert(json.loads(file.read_bytes()), list[Site])

    def _end_segment(self) -> None:
        self.ends.append((self.folder / "events").stat().st_size)


@contextmanager
def recording(
    spec: EngineSpec,
    inputs: InputSpace,
    timeout: float,
    room: int,
    packages: Sequence[str] = (),
    skipped: Mapping[str, int | str] | None = None,
) -> Iterator[Recording]:
    """Start a fresh process that logs up to `room` bytes, from its own files and these packages.

    `skipped` gives constants by name. Each takes the place of any expression that is stored under
    its name, and of any call of a function of that name.
    """
    with TemporaryDirectory(prefix="twinstep-trace-") as folder:
        command = traced_command(spec.command)
        assert command
        key = secrets.token_hex(8)  # No data of the game's can then pass for an order.
        settings = {"folder": folder, "room": room, "packages": packages, "key": key}
        settings["skipped"] = skipped or {}
        if "--experimental-loader" in command:
            settings["parser"] = str(typescript_build() / "acorn/acorn.cjs")
        environment = {**spec.environment, "TWINSTEP_TRACE": json.dumps(settings)}
        with open_pool([replace(spec, command=command, environment=environment)], timeout) as pool:
            yield Recording(pool.client, inputs, Path(folder), room, key)
