"""Telling each log's format, and the field that numbers its steps."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import JobError
from ..text import clipped, quoted
from .cells import Csv, Matches, compile_pattern
from .dumps import Dumps
from .json_lines import JsonLines, LineDecoder
from .log import BATCH_BYTES, Log

DEFAULT_KEYS = ("step", "frame", "tick")


def open_logs(paths: Sequence[Path], key: str | None, pattern: str | None) -> list[Log]:
    compiled = None if pattern is None else compile_pattern(pattern)
    decoders: dict[str | None, LineDecoder] = {}
    logs = [_open(path, compiled, decoders) for path in paths]
    for index, log in enumerate(logs):
        if earlier := paths[:index].count(log.path):
            log.name += f" ({earlier + 1})"
    names = [log.names() for log in logs]
    wanted = DEFAULT_KEYS if key is None else (key,)
    # If one log has a step and a tick, and another only a tick, then the ticks line up.
    shared = [each for each in wanted if all(_spelling(each, own) for own in names)]
    for log, own in zip(logs, names, strict=True):
        log.key = next(filter(None, (_spelling(each, own) for each in shared or wanted)), None)
        if key is not None and log.key is None and own:
            known = clipped(", ".join(own))
            raise JobError(f"{log.path}: has no field {quoted(key)} for --key; it has {known}")
    # Any spelling that cannot change comes first, and then the one with the fewest capitals.
    fixed = [name for log, own in zip(logs, names, strict=True) if log.typed for name in own]
    spell_columns(logs, [*fixed, *sorted((name for own in names for name in own), reverse=True)])
    return logs


def spell_columns(logs: Iterable[Log], spellings: Iterable[str]) -> None:
    """Give each column the first of these spellings that differs from its own in case alone."""
    preferred: dict[str, str] = {}
    for name in spellings:
        preferred.setdefault(name.casefold(), name)
    for log in logs:
        if not log.typed:
            folded = {name.casefold(): name for name in log.names()}
            if len(folded) == len(log.names()):  # Or the log itself tells `x` from `X`.
                log.renamed |= {
                    n: preferred[fold] for fold, n in folded.items() if fold in preferred
                }


def _spelling(wanted: str, names: list[str]) -> str | None:
    alike = (name for name in names if name.casefold() == wanted.casefold())
    return wanted if wanted in names else next(alike, None)


def _open(
    path: Path, pattern: re.Pattern[str] | None, decoders: dict[str | None, LineDecoder]
) -> Log:
    if path.is_dir():
        return Dumps(path)
    if path.exists() and not path.is_file():
        raise JobError(f"{path}: not a regular file, and a log may have to be read twice")
    log = JsonLines(path, decoders)
    with log.opened() as file:
        start = file.read(BATCH_BYTES).lstrip()
    if not start:
        raise JobError(f"{path}: it is empty")
    if pattern:
        return Matches(path, pattern)
    if start.startswith(b"{"):
        return log
    if re.match(rb"\[\s*[{\]]", start):
        raise JobError(f"{path}: it is a JSON array; write one object on each line (jq -c '.[]')")
    return Csv(path)
