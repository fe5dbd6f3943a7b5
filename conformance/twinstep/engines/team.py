"""Several engines, kept busy at the same time."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from ..errors import JobError
from ..findings import Finding, Identity
from ..runs import Mode, Run
from .failure import EngineFailure
from .player import Player, Results
from .replies import Hello
from .session import DEFAULT_TIMEOUT, Session
from .spec import EngineSpec

T = TypeVar("T")


class Seat:
    """One process of an engine, and the thread that alone talks to it."""

    def __init__(self, spec: EngineSpec, timeout: float) -> None:
        self.session = Session(spec, timeout)
        self.player = Player(self.session)
        self._thread = ThreadPoolExecutor(1)

    def submit(self, work: Callable[..., T], *arguments: object) -> Future[T]:
        return self._thread.submit(work, *arguments)

    def close(self) -> None:
        self.session.cancel()
        self._thread.shutdown(cancel_futures=True)
        self.session.stop()


@dataclass
class Engine:
    spec: EngineSpec
    seats: list[Seat]

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def hello(self) -> Hello:
        return self.seats[0].session.hello


@dataclass
class Team:
    """Engines in the user's order: the first is the reference."""

    engines: list[Engine]

    @property
    def timeout(self) -> float:
        return self.engines[0].seats[0].session.timeout

    def identities(self) -> list[Identity]:
        return [engine.seats[0].session.identity() for engine in self.engines]

    def options(self) -> list[str]:
        """The command-line words that select these engines again."""
        words = [word for engine in self.engines for word in engine.spec.options]
        return words if self.timeout == DEFAULT_TIMEOUT else [*words, f"--timeout={self.timeout:g}"]

    def start(self) -> list[Finding]:
        """Shake hands with every engine, and give the failures."""
        failures = self._on_every_seat(lambda seat: seat.session.start())
        return [failure.finding for failure in failures.values()]

    def family(self) -> str:
        families = {engine.name: engine.hello.family for engine in self.engines}
        if len(set(families.values())) > 1:
            listed = ", ".join(f"{name} runs {family}" for name, family in families.items())
            raise JobError(f"the engines are of different families: {listed}")
        return str(self.engines[0].hello.family)

    def load(self, program: str) -> dict[str, EngineFailure]:
        """Load a program everywhere, and give the failures by engine."""
        return self._on_every_seat(lambda seat: seat.player.load(program))

    def restart(self) -> None:
        """Have the next request served by fresh processes."""
        self._on_every_seat(lambda seat: seat.session.stop())

    def each(self, work: Callable[[Session], T]) -> list[T]:
        """Do the same work with one session of every engine."""
        seats = [engine.seats[0] for engine in self.engines]
        return [future.result() for future in [s.submit(work, s.session) for s in seats]]

    def play(self, runs: Sequence[Run], mode: Mode) -> list[Results]:
        """Each engine's results. Threads may call this at once, and so keep engines busy."""
        pending = []
        for engine in self.engines:
            size = -(-len(runs) // len(engine.seats)) or 1
            shares = zip(engine.seats, range(0, len(runs), size), strict=False)
            pending.append([s.submit(s.player.play, runs[i : i + size], mode) for s, i in shares])
        return [_joined([future.result() for future in futures]) for futures in pending]

    def _on_every_seat(self, work: Callable[[Seat], None]) -> dict[str, EngineFailure]:
        pending = [(e.name, seat.submit(work, seat)) for e in self.engines for seat in e.seats]
        failures: dict[str, EngineFailure] = {}
        for name, future in pending:
            try:
                future.result()
            except EngineFailure as failure:
                failures.setdefault(name, failure)
        return failures


def _joined(parts: list[Results]) -> Results:
    results = []
    for part in parts:
        results += part.results
        if part.failure:
            return Results(results, part.failure, part.narrowed)
    return Results(results)


@contextmanager
def open_team(
    specs: Sequence[EngineSpec], timeout: float = DEFAULT_TIMEOUT, jobs: int = 1
) -> Iterator[Team]:
    """A team with `jobs` processes for each engine, none of which outlives the block."""
    team = Team([Engine(spec, [Seat(spec, timeout) for _ in range(jobs)]) for spec in specs])
    with ExitStack() as stack:
        for engine in team.engines:
            for seat in engine.seats:
                stack.callback(seat.close)
        yield team
