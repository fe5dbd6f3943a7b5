"""`twinstep sample`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from twinstep_story import STRATEGIES, Strategy

from ..errors import JobError
from ..files import leading_bytes, write_file
from ..findings import Finding, Report, Sample
from ..progress import progress
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, MAX_PATHS, MAX_STEPS
from ..story.loading import read_story, story_of
from ..story.sampling import coverage_target, edges_of, sample_row
from ..story.sampling.tables import render_csv, tables_of
from ..text import counted, quoted
from .stage import PathLike, in_range, reporting, valid_seed

DEFAULT_PATHS = (10, 200)
CAVEAT = (
    "Strategies are samplers and these figures are structural proxies:"
    " neither models a player or measures a story's quality."
)

Strategies = str | Strategy | Sequence[str | Strategy] | Mapping[str, Strategy]


def sample(
    story: PathLike,
    *,
    strategies: Strategies = (),
    paths: int | Sequence[int] = (),
    seed: int = DEFAULT_SEED,
    max_steps: int = DEFAULT_MAX_STEPS,
    require_coverage: bool = False,
    csv: PathLike | None = None,
) -> Report:
    """Walk a story with each strategy, and count what it reaches. `Report.sample` has the rows.

    A strategy is a built-in name or a `twinstep_story.Strategy`, which goes by its `__name__` or by
    its key in a mapping. What a strategy of your own raises is passed on to you.
    """
    report = Report(job="sample")
    with reporting(report):
        plan = _plan(_named(strategies), [paths] if isinstance(paths, int) else paths)
        report.settings = {
            "seed": valid_seed(seed),
            "max_steps": in_range("--max-steps", max_steps, 1, MAX_STEPS),
            "require_coverage": require_coverage,
        }
        program = read_story(Path(story))
        loaded, target = story_of(program), coverage_target(program)
        if csv and Path(csv).is_file() and leading_bytes(Path(csv)).startswith((b"{", b"[")):
            raise JobError(f"{csv}: this is a story or other JSON; write the CSV elsewhere")
        if require_coverage and target is None:
            raise JobError(
                f"{program.name}: --require-coverage needs a target;"
                " set metrics.coverage_target_permille in the story"
            )
        with progress("sampling", sum(count for _, _, count in plan)) as advance:
            rows = [
                sample_row(
                    loaded, name, strategy, paths=n, seed=seed, max_steps=max_steps, advance=advance
                )
                for name, strategy, n in plan
            ]
        report.sample = Sample(program.name, len(loaded.nodes), edges_of(loaded), target, rows)
        report.tables = tables_of(report.sample)
        _judge(report, report.sample, require_coverage)
        report.notes.append(CAVEAT)
        if csv:
            write_file(Path(csv), render_csv(report.sample))
    return report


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


def _judge(report: Report, sample: Sample, required: bool) -> None:
    """The target is met if one row reaches it alone."""
    best = max(sample.rows, key=lambda row: row.permille)
    reached = (
        f"the best row, {best.strategy} at {counted(best.n, 'path')}, walks {best.edges:,} of"
        f" {counted(len(sample.edges), 'edge')} ({best.permille} permille)"
    )
    target = sample.target_permille
    if target is None or best.permille >= target:
        verdict = "No coverage target" if target is None else f"Coverage target {target} met"
        report.notes.append(f"{verdict}: {reached}.")
        report.counts.passed = 1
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
        report.findings.append(miss)
        report.counts.failed = 1
    else:
        report.warnings.append(miss)
        report.counts.passed = report.counts.warned = 1
