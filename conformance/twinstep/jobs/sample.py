"""`twinstep sample`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path

from twinstep_story import STRATEGIES, Strategy

from ..errors import JobError
from ..families.story.loading import read_story, story_of
from ..families.story.sampling.figures import Sample, coverage_target, edges_of, sample_row
from ..families.story.sampling.tables import COLUMNS, render_csv, tables_of
from ..files import write_file
from ..formats.own_files import holds_other_work
from ..job_support.job import PathLike, argument, in_range, job, number, option
from ..job_support.settings import SeedSettings
from ..model import Finding, Record
from ..model.runs import DEFAULT_MAX_STEPS, MAX_PATHS, MAX_STEPS
from ..progress import progress
from ..text import counted, quoted

DEFAULT_PATHS = (10, 200)
CSV_START = re.compile(re.escape(",".join(COLUMNS).encode()) + rb"\r?\n")
CAVEAT = (
    "Strategies are samplers and these figures are structural proxies:"
    " neither models a player or measures a story's quality."
)

Strategies = str | Strategy | Sequence[str | Strategy] | Mapping[str, Strategy]


@dataclass(frozen=True)
class SampleSettings(SeedSettings):
    story: PathLike = argument("A story.", "FILE")
    _: KW_ONLY
    strategies: Strategies = option(
        (),
        "deterministic, random, greedy or cover. By default all four.",
        "NAME",
        many=True,
        flag="--strategy",
    )
    """Also a `twinstep_story.Strategy`, which goes by its `__name__` or by its key in a mapping.
    What a strategy of your own raises is passed on to you."""
    paths: int | Sequence[int] = option(
        (), "How many paths a row has. By default 10 and 200.", "N", many=True
    )
    max_steps: int = number(DEFAULT_MAX_STEPS, "The most choices that a run takes.", 1, MAX_STEPS)
    require_coverage: bool = option(False, "Exit 1 unless some row reaches the story's target.")
    csv: PathLike | None = option(None, "Write the table as CSV.", "FILE")


@job("sample", SampleSettings)
def sample(settings: SampleSettings, record: Record) -> None:
    """Show how much of a story each strategy walks.

    Strategies are samplers and the figures are structural proxies: neither models a player or
    measures a story's quality.
    """
    paths, csv, required = settings.paths, settings.csv, settings.require_coverage
    plan = _plan(_named(settings.strategies), [paths] if isinstance(paths, int) else paths)
    record.describe(settings=settings.values("seed", "max_steps", "require_coverage"))
    program = read_story(Path(settings.story))
    story, target = story_of(program), coverage_target(program)
    if csv and holds_other_work(Path(csv), CSV_START):
        raise JobError(f"{csv}: not a table that twinstep wrote; write the CSV elsewhere")
    if required and target is None:
        raise JobError(
            f"{program.name}: --require-coverage needs a target;"
            " set metrics.coverage_target_permille in the story"
        )
    with progress("sampling", sum(count for _, _, count in plan)) as advance:
        walk = partial(sample_row, story, seed=settings.seed, max_steps=settings.max_steps)
        rows = [
            walk(name, strategy, paths=count, advance=advance) for name, strategy, count in plan
        ]
    figures = Sample(program.name, len(story.nodes), edges_of(story), target, rows)
    record.describe(sample=figures)
    record.add(*tables_of(figures))
    _judge(record, figures, required)
    record.note(CAVEAT)
    if csv:
        write_file(Path(csv), render_csv(figures))


def _named(strategies: Strategies) -> dict[str, Strategy]:
    if isinstance(strategies, Mapping):
        return dict(strategies)
    named: dict[str, Strategy] = {}
    for given in (
        [strategies] if isinstance(strategies, str) or callable(strategies) else strategies
    ):
        if isinstance(given, str) and given not in STRATEGIES:
            raise JobError(f"unknown strategy {quoted(given)}; use {', '.join(STRATEGIES)}")
        name = given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
        strategy = STRATEGIES[given] if isinstance(given, str) else given
        if named.setdefault(name, strategy) is not strategy:
            raise JobError(f"two strategies are called {quoted(name)}; name them in a dict")
    return named


def _plan(named: dict[str, Strategy], paths: Sequence[int]) -> list[tuple[str, Strategy, int]]:
    """Each row's strategy and number of paths."""
    counts = [in_range("--paths", count, 1, MAX_PATHS) for count in dict.fromkeys(paths)]
    # Every deterministic path is the same, so it gets more than one only when asked by name.
    once = None if named and counts else STRATEGIES["deterministic"]
    return [
        (name, strategy, count)
        for name, strategy in (named or STRATEGIES).items()
        for count in ([1] if strategy is once else counts or DEFAULT_PATHS)
    ]


def _judge(record: Record, sample: Sample, required: bool) -> None:
    """The target is met if one row reaches it alone."""
    best = max(sample.rows, key=lambda row: row.permille)
    reached = (
        f"the best row, {best.strategy} at {counted(best.n, 'path')}, walks {best.edges:,} of"
        f" {counted(len(sample.edges), 'edge')} ({best.permille} permille)"
    )
    target = sample.target_permille
    if target is None or best.permille >= target:
        verdict = "No coverage target" if target is None else f"Coverage target {target} met"
        record.note(f"{verdict}: {reached}.")
        record.count("passed")
        return
    miss = Finding(
        engine="sample",
        kind="rule",
        rule="sample.coverage-target",
        program=sample.program,
        message=f"coverage target {target} missed: {reached}",
        fix="sample more paths, or run `twinstep lint` to find edges that cannot be walked",
    )
    if required:
        record.add(miss)
        record.count("failed")
    else:
        record.warn(miss)
        record.count("passed")
        record.count("warned")
