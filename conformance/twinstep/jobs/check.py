"""`twinstep check`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..errors import JobError
from ..family import sha256
from ..findings import WHOLE, Report, Shard
from ..selection import require_matches
from ..story.suite import all_cases, check_suite, select
from .check_recorded import check_recorded
from .replay_cases import replay_cases
from .stage import PathLike, Setup, engines_of, paths_in, reporting, run_job, timeout_of, words


def check(
    *,
    story: PathLike | None = None,
    golden: PathLike | Sequence[PathLike] | None = None,
    regression: PathLike | Sequence[PathLike] | None = None,
    only: Sequence[str] = (),
    known_failures: Sequence[str] = (),
    strict: bool = False,
    shard: Shard = WHOLE,
    **setup: Unpack[Setup],
) -> Report:
    """Check engines against the built-in suite, or your own golden or regression files."""
    report = Report(job="check")
    only, known_failures, files = words(only), words(known_failures), paths_in(golden or ())
    saved = paths_in(regression or ())
    settings = {"only": list(only), "strict": strict, "known_failures": list(known_failures)}
    with reporting(report):
        if (golden is not None and not files) or (regression is not None and not saved):
            raise JobError("the list of files to check is empty")
        if files and known_failures:
            raise JobError("known failures are cases of the built-in suite; leave out --golden")
        if saved and (files or story or known_failures):
            raise JobError("--regression cannot go with --golden, --story or --known-failures")
        if saved:
            report = run_job("check", setup, lambda s, r: replay_cases(s, r, saved, only, shard))
        elif files:
            program = Path(story) if story else None
            report = run_job(
                "check", setup, lambda s, r: check_recorded(s, r, program, files, only, shard)
            )
        elif story:
            raise JobError("--story needs --golden FILE; make one with `twinstep golden record`")
        elif setup.get("ignore") or setup.get("float32") or setup.get("rules"):
            raise JobError(
                "the built-in suite is exact: --ignore, --float32 and rules need --golden"
                " or --regression"
            )
        else:
            report = _built_in(only, known_failures, strict, shard, setup)
    report.settings.update(settings)
    report.shard = shard
    return report


def _built_in(
    only: Sequence[str], known: Sequence[str], strict: bool, shard: Shard, setup: Setup
) -> Report:
    cases = all_cases()
    selected = select(cases, only)
    names = sha256(" ".join(case.name for case in selected).encode())
    # Dealt like cards, so that no shard holds only what an engine need not support.
    selected = selected[shard.index - 1 :: shard.count]
    if not selected:
        raise JobError("no case falls in this shard")
    engines = [replace(e, known_failures=(*e.known_failures, *known)) for e in engines_of(setup)]
    for engine in engines:
        source = f"known failures of {engine.name}"
        require_matches(source, engine.known_failures, [case.name for case in cases])
    report = check_suite(engines, selected, timeout=timeout_of(setup), strict=strict)
    report.settings["cases"] = names
    return report
