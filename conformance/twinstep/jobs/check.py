"""`twinstep check`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..engines.config import DEFAULT_PATH, declared_checks
from ..engines.pool import EnginePool, open_pool
from ..errors import JobError
from ..families.registry import suites
from ..files import read_text
from ..formats.golden import golden_files_in
from ..job_support.context import engines_of, open_job
from ..job_support.golden_selection import check_files
from ..job_support.job import PathLike, Paths, job, option, paths_in, words
from ..job_support.regression_cases import replay_cases
from ..job_support.settings import ShardSettings, VarySettings
from ..job_support.vector_files import check_vectors
from ..model import WHOLE, Finding, Record, sha256
from ..model.record import leaving_out
from ..selection import require_matches, selects
from ..suite.case import Case, Suite, select
from ..suite.ladder import run_suite


def _listed(path: Path) -> list[str]:
    lines = (line.partition("#")[0].strip() for line in read_text(path).splitlines())
    return [line for line in lines if line]


@dataclass(frozen=True, kw_only=True)
class CheckSettings(VarySettings, ShardSettings):
    golden: Paths | None = option(
        None, "Check this recorded file, or those in this folder.", "FILE|DIR", many=True
    )
    story: PathLike | None = option(None, "The program that --golden was recorded from.", "FILE")
    vectors: Paths | None = option(
        None, "Check functions against these expected results.", "FILE", many=True
    )
    regression: Paths | None = option(
        None, "Replay these saved failures, not the suite.", "FILE", many=True
    )
    only: Sequence[str] = option(
        (), "A case, a rung or a wildcard to run alone.", "PATTERN", many=True
    )
    known_failures: Sequence[str] = option(
        (), "Cases that must still fail, one a line.", "FILE", parse=_listed
    )
    stop_at_ending: bool = option(False, "The runs of [checks] may go on past the ending.")


@job("check", CheckSettings)
def check(settings: CheckSettings, record: Record) -> None:
    """Check engines against the files of --golden, --vectors or --regression.

    Without those, run the [checks] of twinstep.toml, or the built-in suite if it has none.
    """
    config = settings.config_file()
    given = (settings.golden, settings.vectors, settings.regression, settings.story)
    checks = declared_checks(config) if config and all(each is None for each in given) else {}
    kinds = {kind for kind, _ in checks.values()}
    if settings.vary and not (settings.regression or kinds - {"golden", "vectors"}):
        raise JobError("--vary is for self-checks, which this job has none of; use selfcheck")
    if config and checks:
        from .declared_checks import run_declared  # It imports the other jobs.

        if settings.shard != WHOLE:
            raise JobError("[checks] cannot be split by --shard; give each machine an --only")
        only, known = words(settings.only), words(settings.known_failures)
        stop = settings.stop_at_ending
        run_declared(config, checks, settings, record, _job_of_given, only, known, stop)
    elif settings.stop_at_ending:
        raise JobError("--stop-at-ending is for the recorded runs that [checks] lists")
    else:
        _check_given(settings, record)


def _check_given(settings: CheckSettings, record: Record) -> None:
    only, known, story = words(settings.only), words(settings.known_failures), settings.story
    files, saved = paths_in(settings.golden or ()), paths_in(settings.regression or ())
    files = [*dict.fromkeys(file for path in files for file in golden_files_in(path))]
    record.describe(
        settings={"only": [*only], "strict": settings.strict, "known_failures": [*known]}
    )
    lists = (settings.golden, settings.vectors, settings.regression)
    if any(given is not None and not given for given in lists):
        raise JobError("the list of files to check is empty")
    if saved and (files or story or known):
        raise JobError("--regression cannot go with --golden, --story or --known-failures")
    if settings.vectors and (files or saved or story):
        raise JobError("--vectors cannot go with --golden, --story or --regression")
    if settings.vectors or saved or files:
        shard = settings.shard
        with open_job(settings, record) as context:
            record.describe(settings={"rules": context.rule_names})
            if settings.vectors:
                check_vectors(context, record, paths_in(settings.vectors), only, known, shard)
            elif saved:
                replay_cases(context, saved, record.child(leaving_out("traces")), only, shard)
            else:
                program = Path(story) if story else None
                check_files(context, record, files, program, only, known, shard)
    elif story:
        raise JobError("--story needs --golden FILE; make one with `twinstep golden record`")
    elif settings.given_tolerances() or settings.rules:
        raise JobError(
            "the built-in suite is exact: tolerances and rules need --golden or --regression"
        )
    else:
        _built_in(settings, record)


_job_of_given = job("check", CheckSettings)(_check_given)


def _built_in(settings: CheckSettings, record: Record) -> None:
    if not (settings.engines or settings.config_file()):
        record.note(f"there is no {DEFAULT_PATH} here, so these are twinstep's own story engines")
    known = words(settings.known_failures)
    engines = [replace(e, known_failures=(*e.known_failures, *known)) for e in engines_of(settings)]
    with open_pool(engines, settings.timeout) as pool:
        bad_hellos = pool.start()
        record.describe(engines=pool.identities())
        suite = _suite_of(pool, bad_hellos, [*words(settings.only), *engines[0].known_failures])
        cases = suite.cases()
        for engine in engines:
            source = f"known failures of {engine.name}"
            require_matches(source, engine.known_failures, [case.name for case in cases])
        selected = _selected(cases, settings, record)
        run_suite(suite, selected, pool, bad_hellos, record, settings.strict)


def _suite_of(pool: EnginePool, bad_hellos: Sequence[Finding], patterns: Sequence[str]) -> Suite:
    """Choose the suite of the first engine that has one. It refuses the other families itself."""
    known, failed = suites(), {finding.engine for finding in bad_hellos}
    for engine in pool.engines:
        if engine.name not in failed and engine.hello.family in known:
            return known[engine.hello.family]
    # With no family to go by, the names that the user gave must not hide what is wrong.
    return max(
        known.values(),
        key=lambda suite: any(selects(patterns, case.name) for case in suite.cases()),
    )


def _selected(cases: list[Case], settings: CheckSettings, record: Record) -> list[Case]:
    selected = select(cases, words(settings.only))
    record.describe(settings={"cases": sha256(" ".join(case.name for case in selected).encode())})
    # Shards take cases in turn, so that none holds only what an engine need not support.
    return settings.shard.cases(selected, in_turn=True)
