"""Paths and helpers that the tests share."""

import gc
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

from twinstep.cli import main
from twinstep.parallel import ENDING_SIGNALS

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


def twinstep(*words, cwd=None, env=None, report=False, process=False):
    """Run the command line. With `report`, also read what `--json` wrote.

    It runs in this process, unless `process` or `env` is given or the test is marked `processes`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "report.json")
        words = [*map(str, words), *(["--json", str(path)] if report else [])]
        run = partial(run_as_process, env=env) if process or env else run_command
        status, out, err = run(words, cwd or scratch)
        assert "Traceback" not in err, err
        written = json.loads(path.read_text()) if report else None
    return Finished(status, out, err, written)


def run_as_process(words, folder, env=None):
    done = subprocess.run(
        [*TWINSTEP, *words],
        cwd=folder,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    return done.returncode, done.stdout, done.stderr


def run_in_this_process(words, folder):
    """Call the command's `main`, and undo what it does to the process."""
    with ExitStack() as stack:
        out, err = (
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(2)
        )
        for number in ENDING_SIGNALS:
            stack.callback(signal.signal, number, signal.getsignal(number))
        stack.callback(gc.set_threshold, *gc.get_threshold())
        stack.enter_context(patch.object(gc, "freeze"))
        stack.enter_context(patch.multiple(sys, argv=["twinstep", *words], stdout=out, stderr=err))
        stack.enter_context(chdir(folder))
        with pytest.raises(SystemExit) as exit_:
            main()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        for file in (out, err):
            file.seek(0)
        return exit_.value.code or 0, out.read(), err.read()


run_command = run_as_process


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
