"""Several engines, kept busy at the same time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import TypeVar

from ..errors import JobError
from ..inputs.space import InputSpace
from ..model import Finding, Identity, Mode, Run
from ..model.outcomes import Part, Piece
from ..model.runs import MAX_SEED, MAX_WIDE_SEED, MIN_WIDE_SEED
from ..parallel import ordered_map, result_of
from .batches import play_in_batches
from .cleanup import cleanup
from .client import DEFAULT_TIMEOUT, EngineClient, EngineFailure
from .replies import Hello
from .spec import EngineSpec
from .streaming import stream

REPLIES_AHEAD = 4

T = TypeVar("T")

ONE_GAME = "if they are one game, give their adapters the same `family`"
Requests = Callable[[EngineClient, Sequence[Run], Mode], Iterator[Sequence[Piece]]]


@dataclass(frozen=True)
class Engine:
    """A source of results that plays each run, on one of its `--jobs` processes."""

    spec: EngineSpec
    clients: Sequence[EngineClient]

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def hello(self) -> Hello:
        return self.clients[0].hello

    @property
    def streams(self) -> bool:
        return "execute" in self.hello.ops

    def require_seed(self, seed: int) -> None:
        """Raise JobError for a seed that might not reach the game exactly."""
        if not MIN_WIDE_SEED <= seed <= MAX_WIDE_SEED:
            raise JobError(f"the seed {seed} does not fit 64 bits")
        if not 1 <= seed <= MAX_SEED and "wide_seeds" not in self.hello.features:
            raise JobError(
                f"{self.name} takes seeds from 1 to {MAX_SEED}, and so not {seed}. If it uses a"
                " kit, replace that with a new copy from `twinstep kit`; otherwise give it the"
                " protocol's feature wide_seeds"
            )

    def play(
        self, runs: Sequence[Run], mode: Mode, inputs: InputSpace, start: int = 0
    ) -> Iterator[Piece]:
        for seed in [run.seed for run in runs[start:] if not 1 <= run.seed <= MAX_SEED]:
            self.require_seed(seed)
        requests = partial(stream, inputs=inputs) if self.streams else play_in_batches
        size = -(-(len(runs) - start) // len(self.clients)) or 1
        shares = zip(self.clients, range(start, len(runs), size), strict=False)
        return chain.from_iterable(
            [_pieces(client, requests, runs[at : at + size], mode) for client, at in shares]
        )


def _pieces(
    client: EngineClient, requests: Requests, runs: Sequence[Run], mode: Mode
) -> Iterator[Piece]:
    """The client plays ahead of the reader, but goes on past a failure only if the reader does."""

    def played_from(start: int) -> Iterator[Sequence[Piece]]:
        batches = requests(client, runs[start:], mode)
        reads = repeat(lambda: next(batches, ()))
        return ordered_map(client.thread.submit, reads, lambda: REPLIES_AHEAD)

    def replies(ahead: Iterator[Sequence[Piece]]) -> Iterator[Sequence[Piece]]:
        done = 0
        while done < len(runs):
            if pieces := next(ahead):
                done += len(pieces) - isinstance(pieces[-1], Part)
                yield pieces
            else:
                ahead = played_from(done)

    return chain.from_iterable(replies(played_from(0)))


@dataclass(frozen=True)
class EnginePool:
    """A job's engines in the user's order: the first is the reference."""

    engines: Sequence[Engine]

    @property
    def names(self) -> list[str]:
        return [engine.name for engine in self.engines]

    @property
    def client(self) -> EngineClient:
        """A client of the first engine."""
        return self.engines[0].clients[0]

    def only(self, names: Collection[str]) -> "EnginePool":
        return EnginePool([engine for engine in self.engines if engine.name in names])

    def having(self, feature: str) -> list[str]:
        return [engine.name for engine in self.engines if feature in engine.hello.features]

    def identities(self) -> list[Identity]:
        return [engine.clients[0].identity() for engine in self.engines]

    def start(self) -> list[Finding]:
        """Shake hands with every engine, and give the failures."""
        return [failure.finding for failure in self.on_every_client(EngineClient.start).values()]

    def family(self) -> str:
        families = {engine.name: engine.hello.family for engine in self.engines}
        if len(set(families.values())) > 1:
            listed = ", ".join(f"{name} runs {family}" for name, family in families.items())
            raise JobError(f"the engines are of different families: {listed}; {ONE_GAME}")
        return str(self.client.hello.family)

    def load(self, program: str) -> dict[str, EngineFailure]:
        return self.on_every_client(lambda client: client.load(program))

    def restart(self, change: Callable[[EngineSpec], EngineSpec] | None = None) -> None:
        """Stop every process. The next request starts a fresh one, with this change to its spec."""
        self.on_every_client(lambda client: client.restart(change(client.spec) if change else None))

    def each(self, work: Callable[[EngineClient], T]) -> list[T]:
        """Do the same work with one client of every engine."""
        clients = [engine.clients[0] for engine in self.engines]
        return [result_of(future) for future in [c.thread.submit(work, c) for c in clients]]

    def on_every_client(self, work: Callable[[EngineClient], None]) -> dict[str, EngineFailure]:
        """Gives the failures, by engine."""
        pending = [(e.name, c.thread.submit(work, c)) for e in self.engines for c in e.clients]
        failures: dict[str, EngineFailure] = {}
        for name, future in pending:
            try:
                result_of(future)
            except EngineFailure as failure:
                failures.setdefault(name, failure)
        return failures


@contextmanager
def open_pool(
    specs: Sequence[EngineSpec], timeout: float = DEFAULT_TIMEOUT, jobs: int = 1
) -> Iterator[EnginePool]:
    """A pool with at most `jobs` processes of each engine, none of which outlives the block."""
    engines = [
        Engine(spec, [EngineClient(spec, timeout) for _ in range(jobs if spec.restartable else 1)])
        for spec in specs
    ]
    with cleanup.job(), ExitStack() as stack:
        for engine in engines:
            for client in engine.clients:
                stack.callback(client.close)
        yield EnginePool(engines)
