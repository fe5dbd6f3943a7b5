"""Timing whole processes."""

import json
import os
import platform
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

# The command line, which then reports its own peak memory, apart from that of its engines.
METERED = """
import atexit, resource, sys
from twinstep.cli import main
unit = 1 if sys.platform == "darwin" else 1024
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit))
main()
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    report: dict[str, Any]


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    worker_bytes: int


def worker_memory(pid: int) -> int:
    """What the harness's pool of processes holds now. Their engines are not counted."""
    total = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children():
            if "loky" in " ".join(child.cmdline()):
                total += child.memory_info().rss
    return total


def timed(*command: object) -> Timed:
    """A job that does not pass is no measurement."""
    started, peak = time.perf_counter(), 0
    job = Popen([*map(str, command)], stdout=PIPE, stderr=PIPE, text=True)
    while True:
        try:
            output, errors = job.communicate(timeout=POLL_SECONDS)
            break
        except TimeoutExpired:
            peak = max(peak, worker_memory(job.pid))
    if job.returncode:
        sys.exit(f"exit status {job.returncode}:\n{output}{errors}")
    return Timed(time.perf_counter() - started, output, peak)


def twinstep(*words: object) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        job = timed(sys.executable, "-c", METERED, *words, "--json", report)
        peak = int(job.output.split()[-1]) + job.worker_bytes
        return Measured(job.seconds, peak / 1e6, json.loads(report.read_bytes()))


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"
