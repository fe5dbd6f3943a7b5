"""How time and memory grow with the job: python -m benchmarks.growth [SMALLER_PATHS]"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from twinstep.engines.pool import Engine, open_pool
from twinstep.families.registry import resolve_engines
from twinstep.inputs.space import InputSpace
from twinstep.model.runs import EVERY_STEP, Result, Run

from .measure import LIGHTHOUSE, machine, twinstep

ROUNDS = 5


def ring(nodes: int) -> str:
    """Give a story in which a walk never ends."""
    dialogue = [
        {
            "id": f"n{n}",
            "text": "Some prose. " * 5,
            "choices": [
                {"id": "on", "goto": f"n{(n + 1) % nodes}", "effects": {"add": {"a": 3}}},
                {"id": "skip", "goto": f"n{(n + 7) % nodes}", "when": ["aff", "a", ">=", 50]},
            ],
        }
        for n in range(nodes)
    ]
    state = {"vars": ["a"], "flags": [], "items": []}
    characters = [{"id": "a", "affinity": {"init": 0}}]
    return json.dumps(
        {"meta": {"start": "n0"}, "state": state, "characters": characters, "dialogue": dialogue}
    )


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def show(label: str, small: float, large: float, note: str = "") -> None:
    print(f"{label:46}{small:9.3f} s {large:9.3f} s {large / small:5.1f}x  {note}", flush=True)


def play(engine: Engine, steps: int) -> None:
    [result] = engine.play([Run(picks=random.choices((0, 1), k=steps))], EVERY_STEP, InputSpace())
    assert isinstance(result, Result) and len(result.choices) == steps


def engine_growth(name: str) -> None:
    with open_pool(resolve_engines([name]), timeout=60) as pool:
        pool.start()
        loads = [best_time(partial(pool.client.load, ring(nodes))) for nodes in (2_000, 20_000)]
        show(f"{name}: load and validate 2,000, 20,000 nodes", loads[0], loads[1])
        plays = [best_time(partial(play, pool.engines[0], steps)) for steps in (1_000, 10_000)]
        show(f"{name}: a run of 1,000, 10,000 steps", plays[0], plays[1])


def main(paths: int = 10_000) -> None:
    print("Targets: at most 11x, and 300 MB")
    print(f"Each job at one size and at ten times that size; {machine()}")
    with tempfile.TemporaryDirectory() as scratch:
        jobs: dict[str, Callable[[int], list[object]]] = {
            "diff": lambda n: ["diff", LIGHTHOUSE, "--paths", n],
            "golden record": lambda n: [
                *("golden", "record", LIGHTHOUSE, "--paths", n),
                *("--out", Path(scratch, f"{n}.jsonl")),
            ],
            "check": lambda n: ["check", "--golden", Path(scratch, f"{n}.jsonl")],
        }
        for name, words in jobs.items():
            small, large = twinstep(*words(paths)), twinstep(*words(10 * paths))
            memory = f"harness {small.megabytes:.0f} MB, {large.megabytes:.0f} MB"
            show(f"{name}: {paths:,}, {10 * paths:,} paths", small.seconds, large.seconds, memory)
    # Last, because a child's peak memory starts from that of its parent.
    for name in ("python", "typescript"):
        engine_growth(name)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
