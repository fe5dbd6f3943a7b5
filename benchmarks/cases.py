"""What a game's cases catch, and how large their diffs are: python -m benchmarks.cases [GAME...]"""

import ast
import copy
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from twinstep import Report, golden_record, golden_update
from twinstep.formats.golden import GoldenFile, open_golden
from twinstep.formats.golden_cases import as_case, to_lines
from twinstep.formats.golden_rows import Row, to_row, to_run
from twinstep.golden.case_check import RecordedSuite
from twinstep.golden.check import Recording
from twinstep.model.runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, Run
from twinstep.running.runner import Runner
from twinstep_kit.game import game_handlers

from .measure import ROOT, machine

sys.path.insert(0, str(ROOT / "tests"))
from in_memory import loaded, memory_engine

MUTANTS, SAMPLE_ROWS, CHANGED_CONSTANTS = 100, 500, 15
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
    edit: tuple[str, str]
    """A designer's change of one constant: the old text of the source, and the new."""
    served: dict[str, Any] = field(default_factory=dict)
    """What the adapter tells the kit."""
    options: dict[str, Any] = field(default_factory=dict)

    def built(self, tree: ast.Module) -> Any:
        names: dict[str, Any] = {"__name__": __name__, "__file__": str(ROOT / self.source)}
        exec(compile(tree, self.source, "exec"), names)
        return names[self.class_name]

    def engine(self, tree: ast.Module) -> list[Any]:
        adapter, served = self.built(tree), {"name": "game", "family": "game/1", **self.served}
        return [memory_engine("game", lambda: game_handlers(adapter(), **served))]

    def trace(self, adapter: Any, run: Run) -> Iterator[str]:
        """Play a run with no harness, which would be slow for each mutant that survives."""
        given: Callable[[str], Any] = json.loads if self.served else str
        game = adapter()
        game.load(self.program)
        game.reset(run.seed)
        yield repr(game.observe())
        for choice in run.choices:
            game.choose(given(choice))
            yield repr(game.observe())


def text_of(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


GAMES = {
    "dungeon": Game(
        "benchmarks/engines/dungeon.py",
        "Game",
        '{"floors": 5}',
        ('"goblin", 9, 3, 5', '"goblin", 9, 3, 7'),
        options={"checksum": "checksum", "canonical": "text"},
    ),
    "platformer": Game(
        "examples/platformer/game.py",
        "Platformer",
        text_of("examples/platformer/levels/2-ditches.txt"),
        ("TOP_FALL = 10, 120", "TOP_FALL = 10, 130"),
        {"buttons": ("left", "right", "jump")},
    ),
    "skirmish": Game(
        "examples/skirmish/skirmish.py",
        "Skirmish",
        text_of("examples/skirmish/field.json"),
        ("-= 2 + self", "-= 3 + self"),
        {"inputs": json.loads(text_of("examples/skirmish/orders.json"))},
    ),
    # This game was written once the choice of cases was settled, and had no part in it.
    "caravan": Game(
        "benchmarks/engines/caravan.py", "Game", '{"days": 40}', ("TOLL = 4", "TOLL = 5")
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


def caught_by_sample(
    game: Game, tree: ast.Module, runs: list[Run]
) -> Iterator[tuple[str, ast.Module]]:
    """Give the mutants that start, and then differ at a step of these runs."""
    original = game.built(tree)
    traces = [[*game.trace(original, run)] for run in runs]
    for description, mutant in mutants(tree):
        started = False
        try:
            adapter = game.built(mutant)
            started = bool(next(game.trace(adapter, runs[0])))
            pairs = zip(runs, traces, strict=True)
            if all([*game.trace(adapter, run)] == trace for run, trace in pairs):
                continue
        except Exception:
            if not started:
                continue
        yield description, mutant


def sample_of(runner: Runner) -> list[Run]:
    """Give the runs of a default golden file, by their choices."""
    runs = runner.sampled(DEFAULT_SEED, range(SAMPLE_ROWS), DEFAULT_MAX_STEPS)
    played = zip(runs, runner.look(runs), strict=True)
    return [Run(result.choices, seed=run.seed) for run, result in played if result]


def required(report: Report) -> None:
    if not report.ok:
        sys.exit(f"{report.job} failed: {report.errors} {report.findings}")


def fails_a_case(runner: Runner, golden: GoldenFile, rows: list[Row]) -> bool:
    """Try the cases as `check` does, but stop at the first failure and do not investigate it."""
    recording = Recording("cases", len(rows), lambda: rows, lambda *_: "")
    suite = RecordedSuite(runner, recording, golden.header.checksum_fields)
    return any(case.attempt(runner.pool).finding for case in suite.cases())


def diff_size(before: Sequence[Any], after: Sequence[Any]) -> int:
    """Count the lines that are removed and added."""
    kept = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return len(before) + len(after) - 2 * sum(block.size for block in kept)


def diff_on_replay(runner: Runner, golden: GoldenFile, rows: list[Any]) -> int | None:
    """Give the diff's size if every case keeps its choices. None if the mutant throws."""
    new, fields = [], golden.header.checksum_fields
    for row, outcome in zip(rows, runner.play([*map(to_run, rows)]), strict=True):
        if not outcome.result:
            return None
        new.append(as_case(to_row(row.i, row.seed, outcome.result), row.name, row.shows, fields))
    return diff_size(
        *(
            [*map(msgspec.json.Encoder(order="sorted").encode, to_lines(each))]
            for each in (rows, new)
        )
    )


def diff_on_update(game: Game, path: Path) -> int:
    before, edited = path.read_bytes(), text_of(game.source).replace(*game.edit)
    required(
        golden_update(path, engines=game.engine(ast.parse(edited)), accept=True, **game.options)
    )
    return diff_size(before.splitlines(), path.read_bytes().splitlines())


def measure(name: str, game: Game, folder: Path) -> None:
    tree, program, path = ast.parse(text_of(game.source)), folder / name, folder / f"{name}.jsonl"
    program.write_text(game.program, encoding="utf-8")
    required(golden_record(program, path, cases=True, engines=game.engine(tree), **game.options))
    golden = open_golden(path)
    rows, size = [*golden.rows()], path.stat().st_size
    with loaded(game.engine(tree), game.program, **game.options) as runner:
        assert not fails_a_case(runner, golden, rows)
        caught = [*islice(caught_by_sample(game, tree, sample_of(runner)), MUTANTS)]
    missed, diffs = [], list[int]()
    for description, mutant in caught:
        with loaded(game.engine(mutant), game.program, **game.options) as runner:
            is_due = description.startswith("value") and len(diffs) < CHANGED_CONSTANTS
            if not fails_a_case(runner, golden, rows):
                missed.append(f"  missed: {description}")
            elif is_due and (lines := diff_on_replay(runner, golden, rows)):
                diffs.append(lines)
    print(
        f"{name}: {len(rows)} cases, of {sum(len(row.changes) for row in rows)} steps and"
        f" {size / 1e3:.0f} kB, catch {len(caught) - len(missed)} of {len(caught)} mutants",
        *missed,
        f"  changed constants, with the same choices: diffs of {sorted(diffs)} lines",
        sep="\n",
        flush=True,
    )
    edit = " to ".join(game.edit)
    print(f"  an update for {edit}: a diff of {diff_on_update(game, path)} lines", flush=True)


def main(*names: str) -> None:
    print(f"Targets: 95 of 100 mutants, 200 kB, and diffs of 200 lines; {machine()}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or GAMES:
            measure(name, GAMES[name], Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
