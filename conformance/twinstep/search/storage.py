"""Saving an explorer's population, and continuing from it."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import msgspec

from ..errors import JobError
from ..files import MAX_BYTES, one_writer, write_file
from ..formats.population import Stored, StoredPath, read_population
from ..spans import in_slices
from ..text import counted
from .explorer import Explorer

REPLAYED_AT_ONCE = 48


class Store:
    """An explorer's population file, which other jobs may share. Call `restore` before `save`."""

    def __init__(self, file: Path, explorer: Explorer, family: str) -> None:
        self._family = family
        self.file = file
        self.explorer = explorer
        program = explorer.runner.program
        self._program = Path(program.name).name.encode(errors="replace").decode()
        self._hash = program.hash
        # An engine's failure is no reason to lose a path.
        self._unjudged: list[StoredPath] = []
        self._unjudged_failures: list[StoredPath] = []
        self._own = Stored(1, family, self._program, self._hash, runs=0, paths=[])
        """What this job last restored or saved. Anything else in the file is another job's."""

    def restore(self) -> None:
        """Replay what the file holds, if it exists, on every engine."""
        if not self.file.exists():
            return
        stored, explorer = self._read(), self.explorer
        self._own = stored
        dropped = self._replay(stored.paths)
        other = stored.program != self._program and stored.program_hash != self._hash
        if other and dropped > len(stored.paths) / 2:
            raise JobError(
                f"{self.file}: this population is for {stored.program}, "
                f"and most of its paths do not replay on {self._program}; name another file"
            )
        played = list(explorer.play([failure.run() for failure in stored.failures]))
        self._unjudged_failures = stored.failures[len(played) :]
        explorer.runs = stored.runs
        explorer.population.clean()
        for path in explorer.population.paths():
            path.selections = stored.selections.get(path.fingerprint(), 0)
        notes = explorer.totals.notes
        paths = counted(len(stored.paths), "stored path")
        notes.append(f"{self.file}: continued from {paths}, after {counted(stored.runs, 'run')}")
        if dropped:
            notes.append(f"{self.file}: dropped {dropped:,} of them, which no longer replay")

    def save(self) -> None:
        explorer = self.explorer
        kept = (*explorer.endings.values(), *explorer.population.paths())
        paths = _longest(StoredPath(tuple(p.choices), p.seed, p.ending) for p in kept)
        runs = (explorer.inputs.storable(failure.run) for failure in explorer.totals.failures())
        failures = [StoredPath(tuple(r.choices), r.seed, picks=tuple(r.picks)) for r in runs]
        own = Stored(
            twinstep_population=1,
            family=self._family,
            program=self._program,
            program_hash=self._hash,
            runs=explorer.runs,
            paths=list(dict.fromkeys(paths + self._unjudged)),
            failures=list(dict.fromkeys(failures + self._unjudged_failures)),
            selections={path.fingerprint(): path.selections for path in kept if path.selections},
        )
        with one_writer(self.file):
            stored = self._with_others(own) if self.file.exists() else own
            data = msgspec.json.encode(stored) + b"\n"
            if len(data) > MAX_BYTES:
                raise JobError(f"{self.file}: the population has outgrown the limit of 64 MiB")
            write_file(self.file, data)
            self._own = own

    def _read(self) -> Stored:
        stored = read_population(self.file)
        if stored.family != self._family:
            raise JobError(
                f"{self.file}: this population is for {stored.family} engines, "
                f"not {self._family}; name another file"
            )
        return stored

    def _with_others(self, own: Stored) -> Stored:
        """Add to this job's population what other jobs have saved in the file."""
        now, before = self._read(), self._own
        if now.program not in (own.program, before.program) and now.program_hash != self._hash:
            raise JobError(f"{self.file}: a job on {now.program} is using it; name another file")
        selections = {key: n for key, n in now.selections.items() if key not in before.selections}
        return msgspec.structs.replace(
            own,
            runs=max(own.runs, now.runs + own.runs - before.runs),
            paths=_joined(own.paths, now.paths, set(before.paths)),
            failures=_joined(own.failures, now.failures, set(before.failures)),
            selections=selections | own.selections,
        )

    def _replay(self, paths: list[StoredPath]) -> int:
        """Give the number of paths that no longer replay."""
        dropped = 0
        for some in in_slices(paths, REPLAYED_AT_ONCE):
            results = [result for _, result in self.explorer.play([path.run() for path in some])]
            self._unjudged += some[len(results) :]
            for path, result in zip(some, results, strict=False):
                if result is None:
                    self._unjudged.append(path)
                elif path.replays_as(result):
                    self.explorer.learn(path.seed, result)
                else:
                    dropped += 1
        return dropped


def _joined(
    own: list[StoredPath], in_file: list[StoredPath], superseded: set[StoredPath]
) -> list[StoredPath]:
    return list(dict.fromkeys(own + [path for path in in_file if path not in superseded]))


def _longest(paths: Iterable[StoredPath]) -> list[StoredPath]:
    """Leave out each path that another begins with, as replaying that one brings it back."""
    ordered = sorted(set(paths), key=lambda path: (path.seed, path.choices))
    prefixes = {path for path, after in pairwise(ordered) if after.begins_with(path)}
    return [path for path in ordered if path not in prefixes]
