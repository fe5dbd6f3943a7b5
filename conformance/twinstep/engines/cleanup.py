"""Ending all that engines start, even if twinstep is killed. On Windows, job objects do this.

Each engine leads a session, and inherits its job's id in a variable. Stopping an engine ends its
session and their descendants. A daemon that has left both may serve other engines too, as Wine's
server does, so it is found by the variable, and only when the job ends.

This file is also the script that cleans up after a killed job, so it imports none of twinstep.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock

JOB_VARIABLE = "TWINSTEP_JOB"
# Each line names what there is to end. The input ends when the job does, in whatever way.
WATCHER = 'while read -r line; do left=$line; done; [ -z "$left" ] || exec "$@" $left'


def kill_sessions(leaders: Collection[int], job: str = "", older: Collection[int] = ()) -> None:
    """Kill these sessions, each process that has the job's id, and all that they started.

    The processes in `older` were there before the job, and are not read, which keeps this cheap.
    """
    if sys.platform == "win32":
        return
    import psutil

    found = set(leaders)

    def belongs(pid: int) -> bool:
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) in found:
                return True
            if pid not in older:
                process = psutil.Process(pid)
                if process.ppid() in found:
                    return True
                return bool(job) and process.environ().get(JOB_VARIABLE) == job
        return False

    def send(number: int, pids: Collection[int]) -> None:
        for pid in pids:
            with suppress(OSError):
                os.kill(pid, number)

    # They are stopped first, so that none starts another or orphans one during the search.
    stopped: set[int] = set()
    try:
        while more := {pid for pid in psutil.pids() if pid not in stopped and belongs(pid)}:
            stopped |= more
            found |= more
            send(signal.SIGSTOP, more)
    finally:
        send(signal.SIGKILL, stopped)


def remove_folders(job: str) -> None:
    """Remove what is left of the job's temporary folders, such as a killed worker's."""
    for folder in Path(tempfile.gettempdir()).glob(f"twinstep-{job}-*"):
        shutil.rmtree(folder, ignore_errors=True)


class _Cleanup:
    """What this process has started. Jobs that overlap are cleaned up when the last one ends."""

    def __init__(self) -> None:
        self._lock = RLock()
        self._open_jobs = 0
        self._leaders: set[int] = set()
        self._older: set[int] = set()
        self._watcher: subprocess.Popen[bytes] | None = None
        self._id = ""
        self._at_end: set[Callable[[], None]] = set()

    @contextmanager
    def job(self) -> Iterator[None]:
        """No process that has `variables`, or that is given to `watch`, outlives the block."""
        with self._lock:
            self._open_jobs += 1
        try:
            yield
        finally:
            with self._lock:
                self._open_jobs -= 1
                while self._at_end and not self._open_jobs:
                    self._at_end.pop()()
                if not self._open_jobs and self._watcher:
                    kill_sessions(self._leaders, self._id, self._older)
                    remove_folders(self._id)
                    watcher, self._watcher = self._watcher, None
                    self._leaders.clear()
                    watcher.communicate(b"\n")

    def start(self) -> None:
        """Start the job's watcher, if it has none. Call this before starting a process.

        The watcher is a shell, so Python starts a second time only if the job is killed.
        """
        with self._lock:
            if self._watcher or not self._open_jobs or sys.platform == "win32":
                return
            import psutil

            self._id, self._older = os.urandom(8).hex(), set(psutil.pids())
            self._watcher = subprocess.Popen(
                ["/bin/sh", "-c", WATCHER, "twinstep-cleanup", sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            self._tell_watcher()

    def variables(self) -> dict[str, str]:
        """The job's id, for a process that is about to start. A worker keeps its parent's."""
        self.start()
        return {JOB_VARIABLE: os.environ.get(JOB_VARIABLE, self._id)}

    def temporary_folder(self) -> Path:
        """Make a private folder. If the caller is killed before removing it, the job does so."""
        return Path(tempfile.mkdtemp(prefix=f"twinstep-{self.variables()[JOB_VARIABLE]}-"))

    def at_end(self, close: Callable[[], None]) -> None:
        """Call this once, when the job ends."""
        with self._lock:
            self._at_end.add(close)

    def watch(self, leader: int) -> None:
        with self._lock:
            self._leaders.add(leader)
            self._tell_watcher()

    def forget(self, leader: int) -> None:
        with self._lock:
            self._leaders.discard(leader)
            self._tell_watcher()

    def kill(self, *leaders: int) -> None:
        kill_sessions(leaders, older=self._older)

    def _tell_watcher(self) -> None:
        if self._watcher and self._watcher.stdin:
            with suppress(OSError):
                words = [self._id, *map(str, self._leaders)]
                self._watcher.stdin.write(f"{' '.join(words)}\n".encode())


cleanup = _Cleanup()

if __name__ == "__main__":
    kill_sessions([*map(int, sys.argv[2:])], job=sys.argv[1])
    remove_folders(sys.argv[1])
