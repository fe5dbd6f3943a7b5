"""Comparing the files of folders that are no steps, such as `final.json`, by their names."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

from ..comparison.tolerances import Tolerances
from ..state import field_of
from ..text import counted, listed
from .comparator import LogComparator
from .comparing import LogComparison
from .dumps import JSON_SUFFIXES, Dumps
from .log import Log, LogWarning
from .streams import LogFile, opened


class NamedFiles:
    """Compares each name's files as logs of one step, until some differ."""

    def __init__(self, logs: Sequence[Log], tolerances: Tolerances, outline: bool) -> None:
        self._logs, self._outline = logs, outline
        self._files = {log.name: log.by_name if isinstance(log, Dumps) else {} for log in logs}
        names = sorted({name for files in self._files.values() for name in files})
        tolerances.notice(map(field_of, names))
        self._names = [name for name in names if not tolerances.ignores(field_of(name))]
        self.compared: list[str] = []
        self.comparisons: list[LogComparison] = []
        """A comparison for each name whose files are not the same bytes."""

    def run(self, comparator_for: Callable[[Sequence[Log]], LogComparator]) -> None:
        for name in self._names:
            owners = [log for log in self._logs if name in self._files[log.name]]
            files = [self._files[log.name][name] for log in owners]
            if len(files) < 2:
                continue
            self.compared.append(name)
            if len({*map(_digest, files)}) == 1:
                continue
            is_json = name.lower().endswith(JSON_SUFFIXES) and all(map(_holds_an_object, files))
            form = "json" if is_json else "outline" if self._outline else "bytes"
            logs = [_as_log(*each, form) for each in zip(owners, files, strict=True)]
            comparison = LogComparison(logs, comparator_for(logs))
            comparison.run()
            self.comparisons.append(comparison)
            if comparison.comparator.blamed:
                return

    def notes(self) -> Iterator[str]:
        if self.compared:
            count = counted(len(self.compared), "file")
            yield f"compared by name: {count} ({listed(self.compared)})"

    def warnings(self) -> Iterator[LogWarning]:
        for log, files in self._files.items():
            if lacking := [name for name in self._names if name not in files]:
                message = f"lacks {counted(len(lacking), 'file')} of another log: {listed(lacking)}"
                yield LogWarning(
                    "unshared-files", log, message, "add them, or name them in --ignore"
                )
        for comparison in self.comparisons:
            yield from comparison.warnings()


def _as_log(folder: Log, file: LogFile, form: str) -> Log:
    log = Dumps(folder.file.path, [(0, file)], form)
    log.hex = folder.hex
    return log


def _digest(file: LogFile) -> bytes:
    cuts: list[str] = []
    with opened(file, cuts.append, binary=True) as stream:
        digest = hashlib.file_digest(stream, "sha256").digest()
    return str(file).encode() if cuts else digest


def _holds_an_object(file: LogFile) -> bool:
    with opened(file, lambda _: None) as stream:
        return stream.peek().lstrip().startswith(b"{")
