"""Each kit's time for 10,000 floats a step: python -m benchmarks.kits [STEPS [LANGUAGE...]]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial

from twinstep.engines.config import read_config
from twinstep.engines.spec import EngineSpec

from .measure import ROOT, machine

FLOATS = 10_000
STEPS_PER_REQUEST = 20
ROUNDS = 3


def requests(steps: int) -> bytes:
    batch = [["take", "1"], ["observe"]] * STEPS_PER_REQUEST
    messages: list[dict[str, object]] = [
        {"op": "hello"},
        {"op": "load", "program": str(FLOATS)},
        {"op": "execute", "instructions": [["resume"], ["reset", 1]]},
    ]
    messages += [
        {"op": "execute", "instructions": batch} for _ in range(steps // STEPS_PER_REQUEST)
    ]
    return "".join(json.dumps({"id": 1, **message}) + "\n" for message in messages).encode()


def processor_seconds(engine: EngineSpec, steps: int) -> float:
    """Give the CPU time of the engine's whole process, start-up included."""
    with tempfile.TemporaryFile() as given:
        given.write(requests(steps))
        given.seek(0)
        before = os.times()
        with subprocess.Popen(
            engine.command, cwd=engine.directory, stdin=given, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout
            size = sum(map(len, iter(partial(process.stdout.read, 1 << 20), b"")))
    if process.returncode or size < steps * FLOATS * 8:
        sys.exit(f"{engine.command} did not report every step")
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def main() -> None:
    steps = int(sys.argv[1]) if sys.argv[1:] else 5_000
    steps -= steps % STEPS_PER_REQUEST
    languages = sys.argv[2:] or sorted(path.parent.name for path in ROOT.glob("kits/*/usage.txt"))
    engines = {
        language: read_config(ROOT / "kits" / language / "twinstep.toml")["floats"]
        for language in ["javascript", *languages]
    }
    for engine in engines.values():
        for command in engine.build:
            subprocess.run(command, cwd=engine.directory, stdout=sys.stderr, check=True)
    rounds = [
        {language: processor_seconds(engine, steps) for language, engine in engines.items()}
        for _ in range(ROUNDS)
    ]
    seconds = {name: statistics.median(each[name] for each in rounds) for name in engines}
    print(f"{machine()}; {steps:,} steps")
    for language, taken in seconds.items():
        print(f"{language}: {taken:.2f} s, {taken / seconds['javascript']:.2f} of JavaScript's")


if __name__ == "__main__":
    main()
