"""Timing whole processes."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LIGHTHOUSE = ROOT / "golden/stories/lighthouse.json"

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


def timed(*command: object) -> tuple[float, str]:
    """A job that does not pass is no measurement."""
    started = time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"exit status {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started, done.stdout


def twinstep(*words: object) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        seconds, output = timed(sys.executable, "-c", METERED, *words, "--json", report)
        return Measured(seconds, int(output.split()[-1]) / 1e6, json.loads(report.read_bytes()))


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"
