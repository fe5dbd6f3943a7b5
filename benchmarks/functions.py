"""Compared calls a second, Python against JavaScript: python -m benchmarks.functions [CALLS]"""

import json
import sys
import tempfile
from pathlib import Path

from twinstep.families.functions.calls import CALLS_PER_RUN

from .measure import ROOT, machine, twinstep

EXAMPLE = ROOT / "examples/arithmetic"
TARGET = 50_000


def main(calls: int = 1_000_000) -> None:
    declared = json.loads((EXAMPLE / "functions.json").read_bytes())
    print(f"{calls:,} calls of each function, start-up and self-checks included; {machine()}")
    for name in ("multiply_32_bits", "add"):
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, "functions.json")
            alone = {name: declared["functions"][name]}
            program.write_text(json.dumps(declared | {"functions": alone}))
            options = ["--config", EXAMPLE / "twinstep.toml", "--paths", calls // CALLS_PER_RUN]
            measured = twinstep("diff", program, *options)
        [[_, _, compared, _]] = measured.report["tables"][0]["rows"]
        rate = compared / measured.seconds
        print(f"{name}: {rate:,.0f} calls a second, {rate / TARGET:.2f} times the target")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
