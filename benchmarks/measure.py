"""Timing whole processes."""

import json
import os
import platform
import resource
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[1]
LIGHTHOUSE = ROOT / "golden/stories/lighthouse.json"
POLL_SECONDS = 1

# The command line, which then reports the peak memory of its largest child, and its own.
METERED = """
import atexit, resource, sys
from twinstep.cli import main
unit = 1 if sys.platform == "darwin" else 1024
processes = (resource.RUSAGE_CHILDREN, resource.RUSAGE_SELF)
atexit.register(lambda: print(*(resource.getrusage(p).ru_maxrss * unit for p in processes)))
main()
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    engine_megabytes: float
    report: dict[str, Any]


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu_seconds: float
    output: str
    worker_bytes: int


def worker_memory(pid: int) -> int:
    """Give the bytes that the harness's workers hold now. Their engines are not counted."""
    total = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children():
            if "loky" in " ".join(child.cmdline()):
                total += child.memory_info().rss
    return total


def children_cpu_seconds() -> float:
    """Give the CPU time of every child process that has ended, and of those that it waited for."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(*command: object, status: int = 0) -> Timed:
    """Time a command. One that ends with another status is no measurement, so that exits."""
    started, used, peak = time.perf_counter(), children_cpu_seconds(), 0
    job = Popen([*map(str, command)], stdout=PIPE, stderr=PIPE, text=True)
    while True:
        try:
            output, errors = job.communicate(timeout=POLL_SECONDS)
            break
        except TimeoutExpired:
            peak = max(peak, worker_memory(job.pid))
    if job.returncode != status:
        sys.exit(f"exit status {job.returncode}:\n{output}{errors}")
    return Timed(time.perf_counter() - started, children_cpu_seconds() - used, output, peak)


def twinstep(*words: object, status: int = 0) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        job = timed(sys.executable, "-c", METERED, *words, "--json", report, status=status)
        engine, own = map(int, job.output.split()[-2:])
        megabytes = (own + job.worker_bytes) / 1e6
        members = json.loads(report.read_bytes())
        return Measured(job.seconds, job.cpu_seconds, megabytes, engine / 1e6, members)


def ratios(seconds: list[float], against: list[float]) -> str:
    """Give the median and the range of the ratios within each round."""
    each = [one / other for one, other in zip(seconds, against, strict=True)]
    return f"{statistics.median(each):.2f}x ({min(each):.2f} to {max(each):.2f})"


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"
