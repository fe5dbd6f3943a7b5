"""Running a job's units of work elsewhere: in other processes here, or on a Dask cluster."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..engines.spec import EngineSpec
from ..engines.team import Team, open_team
from ..errors import JobError
from ..memory import collect_garbage_rarely
from ..roster import BUILT_IN

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 120
POLL_SECONDS = 5
IDLE_SECONDS = 30
TASKS_PER_WORKER = 3

U = TypeVar("U")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    processes: int = 1
    scheduler: str | None = None

    def map(
        self,
        team: Team,
        prepare: Callable[[Team], Callable[[U], R]],
        units: Iterator[U],
        units_per_remote_task: int,
    ) -> Generator[R, None, None]:
        """The units' results, in order. `prepare` readies a worker's own team to judge units."""
        specs = [engine.spec for engine in team.engines]
        worker = _Worker(specs, _versions(team), Path.cwd(), team.timeout, prepare)
        if self.scheduler:
            pool, size = _cluster(self.scheduler, worker), units_per_remote_task
        else:
            pool, size = _processes(self.processes, worker), 1
        pending: deque[Callable[[], list[R]]] = deque()
        try:
            with pool as (submit, count):
                while True:
                    room = TASKS_PER_WORKER * max(1, count())
                    while len(pending) < room and (some := list(islice(units, size))):
                        pending.append(submit(some))
                    if not pending:
                        return
                    yield from pending.popleft()()
        except JobError:
            raise
        except Exception as error:
            raise JobError(f"the workers failed: {type(error).__name__}: {error}") from error


@dataclass
class _Worker(Generic[U, R]):
    """What is sent to another process, so that it can start the same engines."""

    specs: list[EngineSpec]
    versions: list[tuple[str | None, ...]]
    directory: Path
    timeout: float
    prepare: Callable[[Team], Callable[[U], R]]

    @contextmanager
    def started(self) -> Iterator[Callable[[U], R]]:
        with open_team([*map(self._here, self.specs)], self.timeout) as team:
            if failures := team.start():
                raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
            if _versions(team) != self.versions:
                raise JobError(f"a worker runs {_versions(team)}, not {self.versions}")
            yield self.prepare(team)

    def _here(self, spec: EngineSpec) -> EngineSpec:
        if spec.directory is not None:
            return spec
        if spec.options == ("--engine", spec.name):
            return replace(spec, command=BUILT_IN[spec.name]())
        return replace(spec, directory=self.directory if self.directory.is_dir() else None)


def _versions(team: Team) -> list[tuple[str | None, ...]]:
    return [(engine.hello_name, engine.version, engine.family) for engine in team.identities()]


Pool = tuple[Callable[[list[Any]], Callable[[], list[Any]]], Callable[[], int]]
"""How to submit units, which gives a function that waits for their results; and the pool's size."""


class _Resident:
    """A pool process's worker, whose engines last until the pool kills them."""

    worker: _Worker[Any, Any]
    engines = ExitStack()

    @cached_property
    def judge(self) -> Callable[[Any], Any]:
        return self.engines.enter_context(self.worker.started())


_resident = _Resident()


def _move_in(worker: _Worker[Any, Any]) -> None:
    _resident.worker = worker
    collect_garbage_rarely()
    # The parent stops its workers, so a signal to the whole group must not get there first.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)


def _resident_task(units: list[Any]) -> list[Any]:
    return [*map(_resident.judge, units)]


@contextmanager
def _processes(count: int, worker: _Worker[U, R]) -> Iterator[Pool]:
    # Not the standard library's pool, which cannot send closures, such as behaviour rules.
    from loky import ProcessPoolExecutor

    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, timeout=IDLE_SECONDS, initializer=_move_in, initargs=[worker])
    try:
        yield (lambda units: pool.submit(_resident_task, units).result), lambda: count
    finally:
        for process in set(multiprocessing.active_children()) - others:
            _kill_engines_of(process.pid)
        pool.shutdown(kill_workers=True)


def _kill_engines_of(worker: int | None) -> None:
    """By their process groups, which also hold what they left running in the background."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(worker)
        process.suspend()  # Or it would restart them.
        for engine in process.children():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(engine.pid, signal.SIGKILL)


def _remote_task(worker: _Worker[U, R], units: list[U]) -> list[R]:
    """It keeps nothing, so Dask can repeat it if its worker is lost."""
    with worker.started() as judge:
        return [*map(judge, units)]


@contextmanager
def _cluster(address: str, worker: _Worker[U, R]) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError:
        raise JobError('--scheduler needs the dask extra: pip install ".[dask]"') from None
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise JobError(f"no Dask scheduler answers at {address}: {error}") from None

    def result(future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=POLL_SECONDS)
            except TimeoutError:
                client.wait_for_workers(1, timeout=WORKERLESS_SECONDS)

    def submit(units: list[U]) -> Callable[[], list[R]]:
        return partial(result, client.submit(partial(_remote_task, worker, units), pure=False))

    with client:
        yield submit, lambda: sum(client.nthreads().values())
