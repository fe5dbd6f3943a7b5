"""What a search found, as tables and notes."""

from collections.abc import Sequence
from itertools import chain

from ..model import Record, Table, Trace
from ..running import tracing
from ..text import counted, excerpt
from ..triage.rerun import replay_command
from .explorer import Explorer
from .population import RunPrefix

SHOWN_PATHS = 10
CHOICES_WIDTH = 240


def summarise(explorer: Explorer, record: Record) -> None:
    endings = dict(sorted(explorer.endings.items()))
    choices = {ending: path.choices for ending, path in endings.items()}
    labels = tracing.labels_of(explorer.inputs, chain(*choices.values()))
    record.describe(endings=choices, labels=labels)
    if seeds := {ending: path.seed for ending, path in endings.items() if path.seed != 1}:
        record.describe(settings={"ending_seeds": seeds})
    if endings:
        record.add(_endings_table(explorer, endings))
    paths = explorer.population.paths()
    if paths and explorer.plan.tiers:
        record.add(_population_table(explorer, paths), _best_table(explorer, paths[0]))
    else:
        record.note(f"population: {counted(len(paths), 'path')}, kept for what is new")
    for ending in explorer.plan.deaths:
        if ending not in endings:
            record.note(f"no run reached the ending {ending}, which --death names")


def best_run(explorer: Explorer, goal: str | None) -> RunPrefix | None:
    """Choose the run to show: the one to the goal, the best scored, or one to the rarest ending."""
    paths = explorer.population.paths()
    if goal in explorer.endings:
        return explorer.endings[goal]
    if paths and explorer.plan.tiers:
        return paths[0]
    if alive := [ending for ending in explorer.endings if ending not in explorer.plan.deaths]:
        return explorer.endings[min(alive, key=explorer.totals.coverage.endings.__getitem__)]
    return max(paths, key=lambda path: path.length, default=None)


def trace_of_path(explorer: Explorer, path: RunPrefix) -> Trace:
    outcome = explorer.runner.play_one(path.run())
    if outcome.failures:
        explorer.totals.add(outcome)
    return tracing.trace_of(explorer.runner, outcome)


def how_to_replay(explorer: Explorer, path: RunPrefix) -> str:
    subject = f"the run to {path.ending}" if path.ending else "the best run"
    if len(" ".join(path.choices)) > CHOICES_WIDTH:
        return (
            f"{subject} has {path.length:,} steps: --html FILE shows it, "
            "and --json FILE has every ending's choices for `twinstep replay`"
        )
    return f"replay {subject}: {replay_command(explorer.runner, path.run())}"


def _endings_table(explorer: Explorer, endings: dict[str, RunPrefix]) -> Table:
    reached = explorer.totals.coverage.endings
    rows: list[list[str | int]] = [
        [ending, reached[ending], path.length, path.seed, _shown_choices(explorer, path)]
        for ending, path in endings.items()
    ]
    columns = ["ending", "runs", "steps", "seed", "choices"]
    if all(path.seed == 1 for path in endings.values()):
        seed = columns.index("seed")
        del columns[seed]
        for row in rows:
            del row[seed]
    return Table("Endings", columns, rows)


def _population_table(explorer: Explorer, paths: Sequence[RunPrefix]) -> Table:
    rows: list[list[str | int]] = [
        [rank, path.at or "", path.ending, path.length, *_values(explorer, path)]
        for rank, path in enumerate(paths[:SHOWN_PATHS], 1)
    ]
    title = f"Population: the best {len(rows)} of {len(paths):,}"
    variables = [tier.name for tier in explorer.plan.tiers]
    return Table(title, ["rank", "at", "ending", "steps", *variables], rows)


def _best_table(explorer: Explorer, best: RunPrefix) -> Table:
    tiers = zip(explorer.plan.tiers, _values(explorer, best), strict=True)
    rows: list[list[str | int]] = [
        [number, tier.name, "highest" if tier.sign > 0 else "lowest", value]
        for number, (tier, value) in enumerate(tiers, 1)
    ]
    return Table("Best score", ["tier", "variable", "seeks", "value"], rows)


def _values(explorer: Explorer, path: RunPrefix) -> list[str | int]:
    values = (tier.sign * part for tier, part in zip(explorer.plan.tiers, path.score, strict=True))
    return [value if isinstance(value, int) else repr(value) for value in values]


def _shown_choices(explorer: Explorer, path: RunPrefix) -> str:
    width = CHOICES_WIDTH if explorer.inputs.listed else CHOICES_WIDTH // 4
    return excerpt(explorer.inputs.show(path.choices), width)
