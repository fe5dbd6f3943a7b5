"""What a game's cases catch, and how large their diffs are: python -m benchmarks.cases [GAME...]"""

import ast
import copy
import difflib
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from twinstep import Report, check, golden_record, golden_update
from twinstep.engines.spec import EngineSpec
from twinstep.formats.golden import open_golden
from twinstep.formats.golden_rows import Row
from twinstep_kit.game import game_handlers

from .measure import ROOT, machine

sys.path.insert(0, str(ROOT / "tests"))
from in_memory import memory_engine

MUTANTS, CHANGED_CONSTANTS = 100, 7
SWAPS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult},
    **{ast.FloorDiv: ast.Mult, ast.Mod: ast.FloorDiv, ast.BitAnd: ast.BitOr, ast.BitXor: ast.BitOr},
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.And: ast.Or, ast.Or: ast.And},
}
NAMES = {"min": "max", "max": "min", "any": "all", "all": "any"}


@dataclass(frozen=True)
class Game:
    source: str
    class_name: str
    program: str
    served: dict[str, Any] = field(default_factory=dict)
    """What the adapter tells the kit."""
    options: dict[str, Any] = field(default_factory=dict)

    def built(self, tree: ast.Module) -> Any:
        names: dict[str, Any] = {"__name__": __name__, "__file__": str(ROOT / self.source)}
        exec(compile(tree, self.source, "exec"), names)
        return names[self.class_name]

    def engine(self, tree: ast.Module) -> list[EngineSpec]:
        adapter, served = self.built(tree), {"name": "game", "family": "game/1", **self.served}
        return [memory_engine("game", lambda: game_handlers(adapter(), **served))]

    def trace(self, adapter: Any, row: Row) -> Iterator[str]:
        """Play a row with no harness, which would take a minute for each mutant that survives."""
        given: Callable[[str], Any] = json.loads if self.served else str
        game = adapter()
        game.load(self.program)
        game.reset(row.seed)
        yield repr(game.observe())
        for choice in row.choices:
            game.choose(given(choice))
            yield repr(game.observe())


def text_of(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


GAMES = {
    "dungeon": Game(
        "benchmarks/engines/dungeon.py",
        "Game",
        '{"floors": 5}',
        options={"checksum": "checksum", "canonical": "text"},
    ),
    "platformer": Game(
        "examples/platformer/game.py",
        "Platformer",
        text_of("examples/platformer/levels/2-ditches.txt"),
        {"buttons": ("left", "right", "jump")},
    ),
    "skirmish": Game(
        "examples/skirmish/skirmish.py",
        "Skirmish",
        text_of("examples/skirmish/field.json"),
        {"inputs": json.loads(text_of("examples/skirmish/orders.json"))},
    ),
}


def edits(node: ast.AST) -> Iterator[tuple[str, Any]]:
    """Give the node's one-token changes, each as a member and its new value."""
    match node:
        case ast.Constant(value=bool(value)):
            yield "value", not value
        case ast.Constant(value=int(value) | float(value)):
            yield from (("value", value + 1), ("value", value - 1))
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in SWAPS:
            yield "op", SWAPS[type(op)]()
        case ast.Compare(ops=ops):
            for index, each in enumerate(ops):
                if type(each) in SWAPS:
                    yield "ops", [*ops[:index], SWAPS[type(each)](), *ops[index + 1 :]]
        case ast.Name(id=name) if name in NAMES:
            yield "id", NAMES[name]


def mutants(tree: ast.Module) -> Iterator[tuple[str, ast.Module]]:
    """Give every mutant in a seeded order, each with a description."""
    every = [(n, edit) for n, node in enumerate(ast.walk(tree)) for edit in edits(node)]
    random.Random(1).shuffle(every)
    for number, (member, value) in every:
        node: Any = next(islice(ast.walk(mutant := copy.deepcopy(tree)), number, None))
        before = ast.unparse(node)
        setattr(node, member, value)
        yield f"{member} in line {node.lineno}: {before} to {ast.unparse(node)}", mutant


def caught_by_sample(game: Game, tree: ast.Module, path: Path) -> Iterator[tuple[str, ast.Module]]:
    """Give the mutants that start, and then differ from a row of the golden file."""
    rows, original = [*open_golden(path).rows()], game.built(tree)
    traces = [[*game.trace(original, row)] for row in rows]
    for description, mutant in mutants(tree):
        started = False
        try:
            adapter = game.built(mutant)
            started = bool(next(game.trace(adapter, rows[0])))
            pairs = zip(rows, traces, strict=True)
            if all([*game.trace(adapter, row)] == trace for row, trace in pairs):
                continue
        except Exception:
            if not started:
                continue
        yield description, mutant


def required(report: Report) -> None:
    if not report.ok:
        sys.exit(f"{report.job} failed: {report.errors} {report.findings}")


def diff_lines(game: Game, mutant: ast.Module, path: Path) -> int | None:
    """Count the lines that an update removes and adds. None if the mutant cannot be recorded."""
    before = path.read_bytes()
    report = golden_update(path, engines=game.engine(mutant), accept=True, **game.options)
    changes = difflib.unified_diff(*(t.decode().split("\n") for t in (before, path.read_bytes())))
    count = sum(line[0] in "+-" for line in islice(changes, 2, None))
    path.write_bytes(before)
    return count if report.ok else None


def measure(name: str, game: Game, folder: Path) -> None:
    tree = ast.parse(text_of(game.source))
    program, sample, cases = (folder / f"{name}.{each}" for each in ("txt", "sample", "cases"))
    program.write_text(game.program, encoding="utf-8")
    engines, seconds = game.engine(tree), []
    for path in (sample, cases):
        started = time.process_time()
        required(golden_record(program, path, cases=path == cases, engines=engines, **game.options))
        seconds.append(time.process_time() - started)
    required(check(golden=cases, engines=engines, **game.options))
    caught = [*islice(caught_by_sample(game, tree, sample), MUTANTS)]
    missed = [
        description
        for description, mutant in caught
        if check(golden=cases, engines=game.engine(mutant), shrink=0, **game.options).status != 1
    ]
    constants = (mutant for description, mutant in caught if description.startswith("value"))
    sizes = (diff_lines(game, mutant, cases) for mutant in constants)
    diffs = sorted(islice((size for size in sizes if size is not None), CHANGED_CONSTANTS))
    print(
        f"{name}: {open_golden(cases).header.rows} cases catch {len(caught) - len(missed)} of"
        f" {len(caught)} mutants; {cases.stat().st_size / 1e3:.0f} kB against"
        f" {sample.stat().st_size / 1e3:.0f} kB; recorded in {seconds[1] / seconds[0]:.1f} times"
        f" the CPU time; diffs of {diffs} lines, median {statistics.median(diffs)}",
        *(f"  missed: {description}" for description in missed),
        sep="\n",
        flush=True,
    )


def main(*names: str) -> None:
    print(f"Targets: 95 of 100 mutants, 200 kB, and diffs of 200 lines; {machine()}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or GAMES:
            measure(name, GAMES[name], Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
