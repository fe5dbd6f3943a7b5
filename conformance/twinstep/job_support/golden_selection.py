"""Checking several golden files, with `--only` and known failures shared out among them.

Files of cases have many names in common. So `FILE:NAME`, where FILE is a file's name without its
folder, stands for the case of that file alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec.structs import replace as replace_members

from ..engines.pool import EnginePool
from ..errors import JobError
from ..formats.golden import has_header, open_golden
from ..formats.golden_cases import RUNGS
from ..model import Outcomes, Record, Shard
from ..selection import require_matches, selects, unmatched
from ..suite.known_failures import note_unused
from .context import JobContext
from .golden_files import case_name, check_recorded
from .programs import judging
from .warnings import about_throws


def check_files(
    context: JobContext,
    record: Record,
    files: Sequence[Path],
    story: Path | None,
    only: Sequence[str],
    known: Sequence[str],
    shard: Shard,
) -> None:
    """Check each file. The `known` failures hold for every engine, beside its own."""
    lists = {engine.name: engine.spec.known_failures for engine in context.pool.engines}
    has_patterns = known or any(lists.values()) or (only and files[1:])
    names = {path: _names_in(path) for path in files} if has_patterns else {}
    cases = [
        spelling
        for path, own in names.items()
        for name in own
        if selects(RUNGS, name)
        for spelling in (name, f"{path.name}:{name}")
    ]
    if known and not cases:
        raise JobError(
            "known failures are cases of the built-in suite, or of a file from `golden record"
            " --cases`; leave out --golden"
        )
    require_matches("--known-failures", known, cases)
    if cases:
        require_matches("--only", only, [*cases, *(n for own in names.values() for n in own)])
        for engine, patterns in lists.items():
            note_unused(record, engine, unmatched(patterns, cases), "case")
    for path in files:
        wanted = _for_file(path, only)
        if cases and only:
            wanted = [each for each in wanted if any(selects([each], n) for n in names[path])]
            if not wanted:
                continue
        named = record.child(partial(_named_for, path)) if files[1:] else record
        with judging(named.child(about_throws), path) as part:
            check_recorded(_knowing(context, path, known), part, path, story, wanted, shard)


def _names_in(path: Path) -> list[str]:
    return [*map(case_name, open_golden(path).rows())] if has_header(path) else []


def _for_file(path: Path, patterns: Sequence[str]) -> list[str]:
    return [pattern.removeprefix(f"{path.name}:") for pattern in patterns]


def _knowing(context: JobContext, path: Path, known: Sequence[str]) -> JobContext:
    engines = []
    for engine in context.pool.engines:
        own = _for_file(path, [*engine.spec.known_failures, *known])
        engines.append(replace(engine, spec=replace(engine.spec, known_failures=tuple(own))))
    return replace(context, pool=EnginePool(engines))


def _named_for(path: Path, found: Outcomes) -> Outcomes:
    """Put the file's name before those of its cases."""
    start = f"{path.name}:"
    return found.but(
        findings=[f.but(case=f"{start}{f.case}") if f.rung else f for f in found.findings],
        cases=[replace_members(v, case=start + v.case) if v.rung else v for v in found.cases],
        case_seconds={(e, start + case): time for (e, case), time in found.case_seconds.items()},
    )
