"""Running a job's units of work elsewhere: in other processes here, or on a Dask cluster.

A task starts its own engines and keeps nothing, so Dask can repeat it if its worker is lost.
"""

import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..engines.spec import EngineSpec
from ..engines.team import Team, open_team
from ..errors import JobError
from ..memory import collect_garbage_rarely
from ..roster import BUILT_IN

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 120
POLL_SECONDS = 5
IDLE_SECONDS = 30
TASKS_PER_WORKER = 2

U = TypeVar("U")
R = TypeVar("R")


@dataclass(frozen=True)
class _Crew:
    """What a worker needs to start the same engines."""

    specs: list[EngineSpec]
    versions: list[tuple[str | None, ...]]
    directory: Path
    timeout: float


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Any]
    count: Callable[[], int]
    result: Callable[[Any], Any]
    remote: bool = False

    def map(
        self, team: Team, work: Callable[[Team, list[U]], list[R]], units: Iterator[U], size: int
    ) -> Generator[R, None, None]:
        """Give `work` the units, `size` to a task, and give its results in their order."""
        timeout = team.engines[0].seats[0].session.timeout
        crew = _Crew([engine.spec for engine in team.engines], _versions(team), Path.cwd(), timeout)
        pending: deque[Any] = deque()
        try:
            while True:
                room = TASKS_PER_WORKER * max(1, self.count())
                while len(pending) < room and (some := list(islice(units, size))):
                    pending.append(self.submit(_task, crew, work, some))
                if not pending:
                    return
                yield from self.result(pending.popleft())
        except JobError:
            raise
        except Exception as error:
            raise JobError(f"the workers failed: {type(error).__name__}: {error}") from error


@contextmanager
def open_workers(team: Team, scheduler: str | None) -> Iterator[Workers | None]:
    """The cluster, or a process for each of the team's `--jobs`, or None if that is 1."""
    jobs = len(team.engines[0].seats)
    if scheduler is None and jobs == 1:
        yield None
    else:
        with _processes(jobs) if scheduler is None else _cluster(scheduler) as workers:
            yield workers


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    # Not the standard library's pool, which cannot send closures, such as behaviour rules.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, timeout=IDLE_SECONDS, initializer=_prepare_process)
    try:
        yield Workers(pool.submit, lambda: count, lambda future: future.result())
    finally:
        pool.shutdown(kill_workers=True)  # With their engines.


def _prepare_process() -> None:
    collect_garbage_rarely()
    # The parent stops its workers, so a signal to the whole group must not get there first.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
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

    with client:
        yield Workers(
            lambda *call: client.submit(*call, pure=False),
            lambda: sum(client.nthreads().values()),
            result,
            remote=True,
        )


def _task(crew: _Crew, work: Callable[[Team, list[U]], list[R]], units: list[U]) -> list[R]:
    specs = [_on_this_worker(spec, crew.directory) for spec in crew.specs]
    with open_team(specs, crew.timeout) as team:
        if failures := team.start():
            raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
        if _versions(team) != crew.versions:
            raise JobError(f"a worker runs other engines: {_versions(team)}, not {crew.versions}")
        return work(team, units)


def _on_this_worker(spec: EngineSpec, directory: Path) -> EngineSpec:
    if spec.directory is not None:
        return spec
    if spec.options == ("--engine", spec.name):
        return replace(spec, command=BUILT_IN[spec.name]())
    return replace(spec, directory=directory if directory.is_dir() else None)


def _versions(team: Team) -> list[tuple[str | None, ...]]:
    return [(engine.hello_name, engine.version, engine.family) for engine in team.identities()]
