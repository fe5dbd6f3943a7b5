"""What a pass and a finding cost in each JavaScript host: `python -m benchmarks.browsers`.

It runs only on Linux, where this process can adopt a browser's processes and so count their time.
"""

import ctypes
import os
from contextlib import chdir, suppress

from .measure import ROOT, machine, twinstep

PR_SET_CHILD_SUBREAPER = 36
OPTIONS = ("--paths", 10, "--explore", 0, "--self-checks", 0, "--timeout", 60)


def children_seconds() -> float:
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return os.times().children_user + os.times().children_system


def cost(command: str, status: int) -> tuple[float, int]:
    """Give the CPU seconds of comparing an engine with the portable game on Node, and findings."""
    before = children_seconds()
    engines = ("--engine", "reference={node} portable.mjs first", "--engine", f"other={command}")
    report = twinstep("diff", "boxes.json", *engines, *OPTIONS, status=status).report
    return children_seconds() - before, len(report["findings"])


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    print(machine())
    with chdir(ROOT / "examples/matter"):
        twinstep("replay", "boxes.json", "--engine", "chromium")  # Its build installs the library.
        for host in ("{node}", "{jsc}", "{chromium}", "{firefox}"):
            passing, _ = cost(f"{host} portable.mjs", 0)
            failing, findings = cost(f"{host} game.mjs", 1)
            print(
                f"{host}: a pass {passing:.1f} s; {findings} findings {failing:.1f} s", flush=True
            )
