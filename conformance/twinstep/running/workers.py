"""Where a job's units of work run: in this process, in others here, or on a Dask cluster."""

import _thread
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..engines.cleanup import cleanup
from ..engines.environment import SET_BY_DASK, inherited_environment
from ..engines.pool import EnginePool, open_pool
from ..engines.spec import CannotRestart, EngineSpec
from ..errors import JobError
from ..parallel import (
    ENDING_SIGNALS,
    UnitsInterrupted,
    collect_garbage_rarely,
    ordered_map,
    result_of,
)
from ..resources import source_hash

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 120
POLL_SECONDS = 5
IDLE_SECONDS = 30
TASKS_PER_WORKER = 3
HAND_OVER_SECONDS = 2
OTHER_TWINSTEP = (
    "a worker has another version of twinstep, or none; install this one there, and restart it"
)

U = TypeVar("U")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    processes: int = 1
    scheduler: str | None = None

    def map(
        self,
        pool: EnginePool,
        prepare: Callable[[EnginePool], Callable[[U], R]],
        units: Iterator[U],
        units_per_remote_task: int,
    ) -> Generator[R, None, None]:
        """The units' results, in order. `prepare` readies a pool of engines to judge units."""
        single = [engine.name for engine in pool.engines if not engine.spec.restartable]
        if single and self.scheduler:
            raise CannotRestart(single[0], "would have to start on the workers of --scheduler")
        if single or self == Workers():
            yield from map(prepare(pool), units)
            return
        specs = [_as_on_this_machine(engine.spec) for engine in pool.engines]
        worker = _Worker(specs, _versions(pool), Path.cwd(), pool.client.timeout, prepare)
        if self.scheduler:
            back_end, size = _cluster(self.scheduler, worker), units_per_remote_task
        else:
            back_end, size = _processes(self.processes, worker), 1
        pool.restart()  # The workers' processes take the place of ours, so --jobs holds.
        try:
            with back_end as (submit, count, stop):
                tasks = iter(lambda: list(islice(units, size)), [])
                yield from _results(submit, tasks, lambda: TASKS_PER_WORKER * max(1, count()), stop)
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
    prepare: Callable[[EnginePool], Callable[[U], R]]

    @contextmanager
    def started(self) -> Iterator[Callable[[U], R]]:
        with open_pool([*map(self._here, self.specs)], self.timeout) as pool:
            if failures := pool.start():
                raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
            if _versions(pool) != self.versions:
                raise JobError(f"a worker runs {_versions(pool)}, not {self.versions}")
            yield self.prepare(pool)

    def _here(self, spec: EngineSpec) -> EngineSpec:
        if spec.locate:
            return replace(spec, command=spec.locate())
        if spec.directory is None and self.directory.is_dir():
            return replace(spec, directory=self.directory)
        return spec


def _as_on_this_machine(spec: EngineSpec) -> EngineSpec:
    """The spec, with this machine's value or lack of one for each variable that Dask sets."""
    here = {name: value for name, value in inherited_environment().items() if name in SET_BY_DASK}
    return replace(spec, environment=here | spec.environment, withheld=tuple(SET_BY_DASK))


def _versions(pool: EnginePool) -> list[tuple[str | None, ...]]:
    return [(engine.hello_name, engine.version, engine.family) for engine in pool.identities()]


@dataclass(frozen=True)
class _Task:
    result: Callable[[], list[Any]]
    future: Any

    def cancel(self) -> None:
        """Leaving a back end ends all its tasks, and loky fails then on any that is cancelled."""


BackEnd = tuple[Callable[[list[Any]], _Task], Callable[[], int], Callable[[], None]]
"""How to submit units, how many workers there are now, and how to end their tasks early."""


def _results(
    submit: Callable[[list[U]], _Task],
    tasks: Iterator[list[U]],
    ahead: Callable[[], int],
    stop: Callable[[], None],
) -> Iterator[Any]:
    """On Ctrl-C, the workers get a moment to hand over what they have."""
    unread = deque[_Task]()

    def start(units: list[U]) -> _Task:
        unread.append(submit(units))
        return unread[-1]

    try:
        for part in ordered_map(start, tasks, ahead):
            unread.popleft()
            yield from part
    except KeyboardInterrupt:
        stop()
        parts, deadline = [], time.monotonic() + HAND_OVER_SECONDS
        for task in unread:
            with suppress(Exception):
                if task.future.done() or time.monotonic() < deadline:
                    parts += task.future.result(timeout=HAND_OVER_SECONDS)
        raise UnitsInterrupted(parts) from None


class _ThisProcess:
    """A pool process's worker, whose engines last until the pool kills them."""

    worker: _Worker[Any, Any]
    engines = ExitStack()
    working = False
    stopped = False

    def stop_at(self, request: Any) -> None:
        """The request is a semaphore, as Windows cannot send a signal to one process."""
        with request:  # Releasing it passes the request on to the next worker.
            self.stopped = True
        _thread.interrupt_main()

    def on_signal(self, *_: object) -> None:
        """The parent stops its workers, so a signal to the whole group must not get there first."""
        if self.stopped and self.working:
            self.working = False
            raise KeyboardInterrupt

    @cached_property
    def judge(self) -> Callable[[Any], Any]:
        return self.engines.enter_context(self.worker.started())


_this_process = _ThisProcess()


def _start_process(worker: _Worker[Any, Any], stop_request: Any, parent: int) -> None:
    _this_process.worker = worker
    collect_garbage_rarely()
    for number in ENDING_SIGNALS:
        signal.signal(number, _this_process.on_signal)
    threading.Thread(target=_this_process.stop_at, args=[stop_request], daemon=True).start()
    if sys.platform == "win32":  # Elsewhere, the job's cleanup ends its workers.
        threading.Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


def _local_task(units: list[Any]) -> list[Any]:
    try:
        _this_process.working = True
        return [] if _this_process.stopped else [*map(_this_process.judge, units)]
    except UnitsInterrupted as interrupted:
        return interrupted.parts
    except KeyboardInterrupt:
        return []
    finally:
        _this_process.working = False


@contextmanager
def _processes(count: int, worker: _Worker[U, R]) -> Iterator[BackEnd]:
    # Not the standard library's pool, which cannot send closures, such as behaviour rules.
    from loky import ProcessPoolExecutor, backend

    others = set(multiprocessing.active_children())
    stop_request = backend.get_context().Semaphore(0)
    pool = ProcessPoolExecutor(
        count,
        timeout=IDLE_SECONDS,
        initializer=_start_process,
        initargs=[worker, stop_request, os.getpid()],
        env=cleanup.variables(),
    )

    def submit(units: list[U]) -> _Task:
        future = pool.submit(_local_task, units)
        return _Task(partial(result_of, future), future)

    try:
        yield submit, lambda: count, stop_request.release
    finally:
        for process in set(multiprocessing.active_children()) - others:
            _kill_engines_of(process.pid)
        pool.shutdown(kill_workers=True)


def _kill_engines_of(worker: int | None) -> None:
    """Kill the sessions of a worker's engines, which hold what they left in the background."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(worker)
        process.suspend()  # Or it would restart them.
        cleanup.kill(*(engine.pid for engine in process.children()))


def _remote_task(worker: _Worker[U, R], units: list[U]) -> list[R]:
    """A task for a cluster. It keeps nothing, so Dask can repeat it if its worker is lost."""
    with worker.started() as judge:
        return [*map(judge, units)]


@contextmanager
def _cluster(address: str, worker: _Worker[U, R]) -> Iterator[BackEnd]:
    try:
        import cloudpickle  # type: ignore[import-untyped]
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

    def on_worker(task: bytes, expected_hash: str) -> Any:
        """Run a pickled task, if the worker's twinstep is ours.

        This function is sent as code and its task as bytes, so the scheduler needs no twinstep,
        and no other version of twinstep opens the task.
        """
        try:
            from twinstep.resources import source_hash as hash_there
        except ImportError:
            raise RuntimeError(OTHER_TWINSTEP) from None
        if hash_there() != expected_hash:
            raise RuntimeError(OTHER_TWINSTEP)
        return cloudpickle.loads(task)()

    def submit(units: list[U]) -> _Task:
        task = cloudpickle.dumps(partial(_remote_task, worker, units))
        future = client.submit(on_worker, task, source_hash(), pure=False)
        return _Task(partial(result, future), future)

    with client:
        yield submit, lambda: sum(client.nthreads().values()), lambda: None
