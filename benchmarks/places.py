"""How often `places` names a bug's line: `python -m benchmarks.places FOLDER [MUTANTS] [SEED]`.

Each subfolder is a twin game: `program.json`, and a class `Game` in each of `game.py` and
`game.mjs`. Each game and language gets an equal share of the one-token mutants. A game may also
list porting mistakes in `bugs.json`, each as a `file`, an `old` text and a `new` one, and those are
counted apart. A bug counts if it gives a mismatch in 40 sampled runs, and no crash. To save time,
its shortest failing run stands in for the shrunk one.
"""

import json
import math
import os
import random
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from twinstep.comparison.comparator import Comparator
from twinstep.engines.pool import EnginePool, open_pool
from twinstep.engines.processes import QUICK_NODE_START
from twinstep.engines.spec import EngineSpec, node
from twinstep.errors import JobError
from twinstep.model import Failure, Finding, Program
from twinstep.resources import typescript_build
from twinstep.running.runner import Runner
from twinstep.triage import limits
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
    cpu_seconds: float


def mutants_of(file: Path) -> Iterator[Mutant]:
    source = file.read_text(encoding="utf-8")
    for token in re.finditer(rf"{STRINGS}|{COMMENTS[file.name]}|\w+|[-+*/<>=!&|]+", source):
        old = token[0]
        if new := str(int(old) + 1) if old.isdecimal() else REPLACEMENTS.get(old):
            line = source.count("\n", 0, token.start()) + 1
            changed = source[: token.start()] + new + source[token.end() :]
            yield Mutant(file.name, line, f"{old} to {new}", changed)


def listed_bugs_of(file: Path) -> Iterator[Mutant]:
    source, listing = file.read_text(encoding="utf-8"), file.with_name("bugs.json")
    for bug in json.loads(listing.read_bytes()) if listing.exists() else ():
        if bug["file"] == file.name:
            line = source.count("\n", 0, source.index(bug["old"])) + 1
            yield Mutant(file.name, line, bug["new"], source.replace(bug["old"], bug["new"]))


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


def located(pool: EnginePool, folder: Path) -> tuple[Finding, float, float] | None:
    program = Program("program.json", (folder / "program.json").read_text(encoding="utf-8"))
    runner, failures = Runner(pool, program, Comparator()), []
    with suppress(JobError):
        failures = failures_of(runner)
    if not failures:
        return None
    own = failures[0].run.prefix(failures[0].finding.step or 0)
    others = [f.run.prefix((f.finding.step or 0) + limits.ALTERED_STEPS_PAST) for f in failures[1:]]
    started, spent = time.monotonic(), cpu_seconds()
    finding = with_places(runner, failures[0].finding, own, others)
    return finding, time.monotonic() - started, cpu_seconds() - spent


def trials_of(
    game: Path, bugs_of: Callable[[Path], Iterator[Mutant]], count: int, seed: int
) -> Iterator[Trial]:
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
                mutants, left = [*bugs_of(game / engine.name)], (count + number) // 2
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


def scored(game: str, mutant: Mutant, finding: Finding, seconds: float, cpu: float) -> Trial:
    lines = [(each.file, each.line) for each in (finding.places or {}).get(mutant.file, [])]
    right = mutant.file, mutant.line
    said = f"{[line for _, line in lines]}{', certain' if finding.places_certain else ''}"
    print(f"{game}/{mutant.file}:{mutant.line}, {mutant.change}: {said}", flush=True)
    rank = lines.index(right) if right in lines else None
    return Trial(rank, bool(finding.places_certain), seconds, cpu)


def main(folder: str, mutants: str = "60", seed: str = "1") -> None:
    # These games meet the counted budget first, unless other work slows the machine.
    limits.ALTERING_SECONDS = math.inf
    games = sorted(each.parent for each in Path(folder).glob("*/program.json"))
    each = -(-int(mutants) // len(games))
    for title, bugs_of, count in (
        ("One-token mutants", mutants_of, each),
        ("Listed bugs", listed_bugs_of, sys.maxsize),
    ):
        if trials := [t for game in games for t in trials_of(game, bugs_of, count, int(seed))]:
            summarise(title, trials)


def summarise(title: str, trials: Sequence[Trial]) -> None:
    print(f"\n{title}")
    for measure, count in {
        "The right line is first": sum(t.rank == 0 for t in trials),
        "It is in the top three": sum(t.rank is not None for t in trials),
        "Certain": sum(t.certain for t in trials),
        "Certain, and wrong": sum(t.certain and t.rank != 0 for t in trials),
    }.items():
        print(f"{measure}: {count} of {len(trials)}, {count / len(trials):.0%}")
    for unit, times in {
        "Seconds": [trial.seconds for trial in trials],
        "CPU seconds": [trial.cpu_seconds for trial in trials],
    }.items():
        print(f"{unit} added: median {median(times):.1f}, most {max(times):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
