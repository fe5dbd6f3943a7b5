"""How often `places` names a bug's line: `python -m benchmarks.places FOLDER [MUTANTS] [SEED]`.

Each subfolder is a twin game: `program.json`, and a class `Game` in each of `game.py` and
`game.mjs`. Each game and language gets an equal share of the mutants. One counts if it gives a
mismatch in 40 sampled runs, and no crash. To save time, its shortest failing run stands in for the
shrunk one.
"""

import os
import random
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from twinstep.comparison.comparator import Comparator
from twinstep.engines.pool import EnginePool, open_pool
from twinstep.engines.processes import QUICK_NODE_START
from twinstep.engines.spec import EngineSpec, node
from twinstep.errors import JobError
from twinstep.model import Failure, Finding, Program
from twinstep.resources import typescript_build
from twinstep.running.runner import Runner
from twinstep.triage.places import with_places

RUNS, STEPS, TIMEOUT = 40, 60, 5
PYTHON_ADAPTER = """from game import Game
from twinstep_kit import serve_game
serve_game(Game(), name="python", family="twins/1")
"""
NODE_ADAPTER = """import { Game } from "./game.mjs";
import { serveGame } from "./kit/index.js";
serveGame(new Game(), { name: "javascript", family: "twins/1" });
"""
SWAPS = [
    *[("+", "-"), ("+=", "-="), ("<", "<="), (">", ">="), ("==", "!="), ("===", "!==")],
    *[("and", "or"), ("&&", "||"), ("min", "max"), ("True", "False"), ("true", "false")],
]
REPLACEMENTS = {**dict(SWAPS), **{new: old for old, new in SWAPS}, "*": "+"}
STRINGS = r"""'''[\s\S]*?'''|\"\"\"[\s\S]*?\"\"\"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`"""
COMMENTS = {"game.py": r"#.*", "game.mjs": r"//.*|/\*[\s\S]*?\*/"}


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    change: str
    source: str


@dataclass(frozen=True)
class Trial:
    rank: int | None
    """Where the mutant's line stands among its engine's places, from 0."""
    certain: bool
    seconds: float


def mutants_of(file: Path) -> Iterator[Mutant]:
    source = file.read_text(encoding="utf-8")
    for token in re.finditer(rf"{STRINGS}|{COMMENTS[file.name]}|\w+|[-+*/<>=!&|]+", source):
        old = token[0]
        if new := str(int(old) + 1) if old.isdecimal() else REPLACEMENTS.get(old):
            line = source.count("\n", 0, token.start()) + 1
            changed = source[: token.start()] + new + source[token.end() :]
            yield Mutant(file.name, line, f"{old} to {new}", changed)


def failures_of(runner: Runner) -> list[Failure]:
    """Give the mismatches of the commonest kind, shortest first; none if an engine fails."""
    if runner.load():
        return []
    failures: list[Failure] = []
    for outcome in runner.play(runner.sampled(1, range(RUNS), STEPS)):
        if outcome.result is None:
            return []
        failures += outcome.failures
    failures.sort(key=lambda each: each.finding.step or 0)
    keys = [each.finding.key() for each in failures]
    commonest = max(keys, key=keys.count, default=None)
    return [each for each in failures if commonest and commonest.covers(each.finding.key())]


def cpu_seconds() -> float:
    """Count this process, and the children that have ended."""
    return time.process_time() + os.times().children_user + os.times().children_system


def located(pool: EnginePool, folder: Path) -> tuple[Finding, float] | None:
    program = Program("program.json", (folder / "program.json").read_text(encoding="utf-8"))
    runner, failures = Runner(pool, program, Comparator()), []
    with suppress(JobError):
        failures = failures_of(runner)
    if not failures:
        return None
    own, *others = (each.run.prefix(each.finding.step or 0) for each in failures)
    started = cpu_seconds()
    return with_places(runner, failures[0].finding, own, others), cpu_seconds() - started


def trials_of(game: Path, count: int, seed: int) -> Iterator[Trial]:
    with TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(game, Path(scratch, "game")))
        shutil.copytree(typescript_build() / "kit", folder / "kit")
        (folder / "adapter.py").write_text(PYTHON_ADAPTER, encoding="utf-8")
        (folder / "adapter.mjs").write_text(NODE_ADAPTER, encoding="utf-8")
        specs = [
            EngineSpec("game.py", (sys.executable, "-B", "adapter.py"), directory=folder),
            EngineSpec("game.mjs", (node(), "adapter.mjs"), (), folder, QUICK_NODE_START),
        ]
        with open_pool(specs, TIMEOUT) as pool:
            if located(pool, folder):
                sys.exit(f"{game}: the twins differ before any mutation")
            for number, engine in enumerate(pool.engines):
                mutants, left = [*mutants_of(game / engine.name)], (count + number) // 2
                random.Random(f"{seed} {game.name} {engine.name}").shuffle(mutants)
                while left and mutants:
                    mutant = mutants.pop()
                    (folder / mutant.file).write_text(mutant.source, encoding="utf-8")
                    engine.clients[0].restart()
                    if found := located(pool, folder):
                        left -= 1
                        yield scored(game.name, mutant, *found)
                shutil.copy(game / engine.name, folder)
                engine.clients[0].restart()


def scored(game: str, mutant: Mutant, finding: Finding, seconds: float) -> Trial:
    lines = [(each.file, each.line) for each in (finding.places or {}).get(mutant.file, [])]
    right = mutant.file, mutant.line
    said = f"{[line for _, line in lines]}{', certain' if finding.places_certain else ''}"
    print(f"{game}/{mutant.file}:{mutant.line}, {mutant.change}: {said}", flush=True)
    rank = lines.index(right) if right in lines else None
    return Trial(rank, bool(finding.places_certain), seconds)


def main(folder: str, mutants: str = "60", seed: str = "1") -> None:
    games = sorted(each.parent for each in Path(folder).glob("*/program.json"))
    each = -(-int(mutants) // len(games))
    trials = [trial for game in games for trial in trials_of(game, each, int(seed))]
    for measure, count in {
        "The right line is first": sum(t.rank == 0 for t in trials),
        "It is in the top three": sum(t.rank is not None for t in trials),
        "Certain": sum(t.certain for t in trials),
        "Certain, and wrong": sum(t.certain and t.rank != 0 for t in trials),
    }.items():
        print(f"{measure}: {count} of {len(trials)}, {count / len(trials):.0%}")
    seconds = sorted(trial.seconds for trial in trials)
    print(f"CPU seconds added: median {seconds[len(seconds) // 2]:.1f}, most {seconds[-1]:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
