"""Paths and helpers that the tests share."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FERRY = ROOT / "golden/stories/ferry.json"
LIGHTHOUSE = ROOT / "golden/stories/lighthouse.json"
TWINSTEP = [sys.executable, "-P", "-m", "twinstep"]


@dataclass
class Finished:
    status: int
    out: str
    err: str
    report: dict | None


def twinstep(*words, cwd=None, env=None, report=False):
    """Run the real command line. With `report`, also read what `--json` wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "report.json")
        done = subprocess.run(
            [*TWINSTEP, *map(str, words), *(["--json", str(path)] if report else [])],
            cwd=cwd or scratch,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        written = json.loads(path.read_text()) if report else None
    return Finished(done.returncode, done.stdout, done.stderr, written)


def python_engine(folder, name, source):
    """The `--engine` value that runs some Python source."""
    script = Path(folder, f"{name}_engine.py")
    script.write_text(source, encoding="utf-8")
    return f"{name}={shlex.join([sys.executable, str(script)])}"


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")
    return path


def ferry():
    return json.loads(FERRY.read_text(encoding="utf-8"))
