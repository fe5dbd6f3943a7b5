"""`twinstep compare` against `cmp` and a plain `json.loads` loop, on logs that part near the end.

python -m benchmarks.logs [MEGABYTES] [--bodies N] [--rounds N]
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from .measure import METERED, Timed, machine, timed

DISTINCT_STATES = 997
STEPS_AFTER = 10
TRACE_LINE_BYTES = 74
TRACE_PATTERN = " ".join(
    [
        *(rf"{name}:(?P<{name.lower()}>\w\w)" for name in "AFBCDEHL"),
        r"SP:(?P<sp>\w+) PC:(?P<pc>\w+)",
    ]
)
PLAIN_LOOP = """
import json, sys
for one, other in zip(open(sys.argv[1]), open(sys.argv[2])):
    if json.loads(one) != json.loads(other):
        sys.exit(1)
"""

State = dict[str, Any]


def states(bodies: int) -> Iterator[State]:
    draw = random.Random(1)
    for _ in range(DISTINCT_STATES):
        units = [
            {
                "id": number,
                "x": draw.uniform(-99, 99),
                "y": draw.choice([0.0, 3.0, draw.random()]),
                "hp": draw.randrange(100),
                "state": draw.choice(["idle", "walking"]),
            }
            for number in range(bodies)
        ]
        yield {"rng": draw.getrandbits(32), "paused": draw.random() < 0.1, "bodies": units}


def respelled(value: Any) -> Any:
    """Spell a value as another language might: members in another order, and 3 for 3.0."""
    if isinstance(value, dict):
        return {name: respelled(each) for name, each in reversed(value.items())}
    if isinstance(value, list):
        return [*map(respelled, value)]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def write_log(path: Path, members: list[str], steps: int, parts_at: int | None) -> None:
    with path.open("w") as file:
        for step in range(steps):
            score = int(parts_at is not None and step >= parts_at)
            file.write(f'{{"step": {step}, "score": {score}, {members[step % len(members)]}}}\n')


def write_trace(path: Path, steps: int, parts_at: int | None) -> None:
    """Write a Game Boy's registers before each instruction."""
    draw = random.Random(1)
    registers = [
        " ".join(f"{name}:{draw.getrandbits(8):02X}" for name in "AFBCDEHL")
        for _ in range(DISTINCT_STATES)
    ]
    usual, wrong = (
        [f"{each} SP:FFFE PC:{pc + n:04X} PCMEM:00,C3,13,02\n" for n, each in enumerate(registers)]
        for pc in (0, 1)
    )
    same = steps if parts_at is None else parts_at
    with path.open("w") as file:
        file.writelines(islice(cycle(usual), same))
        file.writelines(wrong[step % DISTINCT_STATES] for step in range(same, steps))


def cost(*command: object) -> Timed:
    """Time a command that must find a difference."""
    return timed(*command, status=1)


def race(
    rounds: int, label: str, words: list[object], finding: str, rival: Callable[[], Timed]
) -> None:
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(cost(sys.executable, "-c", METERED, "compare", *words))
        theirs.append(rival())
    if finding not in ours[0].output:
        sys.exit(f"the wrong finding:\n{ours[0].output}")
    megabytes = max(int(each.output.split()[-1]) for each in ours) / 1e6
    print(f"{label}; {megabytes:.0f} MB of memory")
    for clock, member in (("elapsed", "seconds"), ("CPU", "cpu_seconds")):
        mine, other = (min(getattr(each, member) for each in side) for side in (ours, theirs))
        print(f"  {clock}: {mine:.2f} s against {other:.2f} s, a ratio of {mine / other:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", type=int, nargs="?", default=1000, help="of each log")
    parser.add_argument("--bodies", type=int, default=12, help="in each step")
    parser.add_argument("--rounds", type=int, default=3, help="of which the best counts")
    given = parser.parse_args()
    plain = [json.dumps(state)[1:-1] for state in states(given.bodies)]
    other = [json.dumps(respelled(s), separators=(",", ":"))[1:-1] for s in states(given.bodies)]
    line_bytes = sum(map(len, plain)) // len(plain) + len('{"step": 123456, "score": 0, }\n')
    steps = given.megabytes * 10**6 // line_bytes
    parts_at = steps - STEPS_AFTER
    print(f"{machine()}; {steps:,} steps of {line_bytes:,} bytes; the best of {given.rounds}")
    with tempfile.TemporaryDirectory() as scratch:
        logs = [Path(scratch, name) for name in ("a.jsonl", "b.jsonl")]
        write_log(logs[0], plain, steps, None)
        write_log(logs[1], plain, steps, parts_at)
        finding, cmp = f"step {parts_at}, field vars.score", partial(cost, "cmp", *logs)
        race(given.rounds, "spelled alike, against cmp", [*logs], finding, cmp)
        steps //= 10  # Both sides of this race are slow, and grow alike.
        write_log(logs[0], plain, steps, None)
        write_log(logs[1], other, steps, steps - STEPS_AFTER)
        finding = f"step {steps - STEPS_AFTER}, field vars.score"
        loop = partial(cost, sys.executable, "-c", PLAIN_LOOP, *logs)
        race(given.rounds, "a tenth, spelled otherwise, against json.loads", [*logs], finding, loop)
        steps = given.megabytes * 10**6 // TRACE_LINE_BYTES
        write_trace(logs[0], steps, None)
        write_trace(logs[1], steps, steps - STEPS_AFTER)
        words = [*logs, "--hex=*", f"--pattern={TRACE_PATTERN}"]
        finding = f"step {steps - STEPS_AFTER}, field vars.pc"
        race(given.rounds, f"a trace of {steps:,} lines, against cmp", words, finding, cmp)


if __name__ == "__main__":
    main()
