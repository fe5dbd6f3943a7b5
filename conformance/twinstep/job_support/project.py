"""A project's engines by family, and the family that each file of its `[checks]` belongs to."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..engines.config import Checks, read_config
from ..engines.pool import ONE_GAME, open_pool
from ..engines.processes import run_build
from ..engines.spec import EngineSpec
from ..errors import JobError
from ..families.functions.declarations import FAMILY as FUNCTIONS
from ..families.functions.declarations import declares_functions
from ..families.registry import family_named, resolve_engines
from ..formats.folders import all_files_in, data_files_in, files_for
from ..formats.golden import golden_files_in, golden_files_under, open_golden
from ..formats.regression import is_regression_file, read_regressions
from ..formats.runs import read_run_files
from ..model import Aborted, Record
from ..text import counted, listed
from .job import words
from .settings import EngineSettings

ByFamily = dict[str, list[EngineSpec]]


class Project:
    """Builds and greets the chosen engines, since only an engine can say what its family is.

    An engine that does not start is recorded as an error, and the others are still checked.
    """

    def __init__(
        self, config: Path, checks: Checks, settings: EngineSettings, record: Record
    ) -> None:
        self.config, self.checks, self._settings = config, checks, settings
        self._engines = resolve_engines(words(settings.engines), config, build=False)
        self.chosen = self._by_family(self._engines, record)
        self.all_started = sum(map(len, self.chosen.values())) == len(self._engines)

    @cached_property
    def others(self) -> ByFamily:
        """The declared engines that `--engine` left out, as far as they start on this machine."""
        names = {engine.name for engine in self._engines}
        declared = read_config(self.config).values()
        return self._by_family(e for e in declared if e.name not in names and e.restartable)

    def _by_family(self, engines: Iterable[EngineSpec], record: Record | None = None) -> ByFamily:
        families: ByFamily = {}
        for engine in engines:
            with (record or Record()).catching_errors() as part:
                if self._settings.build:
                    run_build(engine)
                with open_pool([engine], self._settings.timeout) as pool:
                    failures = pool.start()
                    part.describe(engines=pool.identities())
                    if failures:
                        raise Aborted(failures)
                    families.setdefault(pool.family(), []).append(engine)
        return families

    def compared(self, family: str) -> list[EngineSpec]:
        """Give the family's chosen engines. One alone is held to the first other declared one."""
        engines = self.chosen[family]
        return engines if len(engines) > 1 else [*self.others.get(family, [])[:1], *engines]

    def paths(self, entry: str) -> list[Path]:
        """Find what an entry names, from the configuration's folder. It may hold wildcards."""
        folder = self.config.parent
        if entry and (folder / entry).exists():
            return [folder / entry]
        if matches := glob.glob(entry, root_dir=folder, recursive=True):  # noqa: PTH207
            return [folder / match for match in sorted(matches)]
        raise JobError(f"{self.config}: [checks]: there is no file or folder {entry!r}")

    def files(self, kind: str, path: Path) -> Iterator[tuple[str, Path]]:
        """Give each file that a path stands for in this kind of check, after its family."""
        if kind == "golden":
            yield from ((open_golden(file).header.family, file) for file in golden_files_in(path))
        elif kind == "regressions":
            files = files_for(path, _regression_files, "regression file")
            yield from ((read_regressions(file).family, file) for file in files)
        elif kind == "vectors":
            files = files_for(path, _vector_files, "file of vectors")
            yield from ((FUNCTIONS, file) for file in files)
        elif kind == "runs":
            named = read_run_files([path]).programs()
            families = {self.family_of(each) for each in (*named, *self.programs_for_runs(path))}
            if len(families) > 1:
                raise JobError(f"{path}: holds runs of {listed(sorted(families))}; list them apart")
            yield families.pop(), path
        else:
            yield from ((self.family_of(file), file) for file in self._programs(path))

    def programs_for_runs(self, path: Path) -> list[Path]:
        """Give the project's one program, if some of these recorded runs name none."""
        if not (unnamed := [run for run in read_run_files([path]).runs if not run.program]):
            return []
        entries = [entry for kind, entry in self.checks.values() if kind in ("diff", "selfcheck")]
        files = {f for entry in entries for each in self.paths(entry) for f in self._programs(each)}
        if len(programs := [file for file in files if not _declares_functions(file)]) != 1:
            raise JobError(
                f'{unnamed[0].name}: names no "program", and `diff` and `selfcheck` in [checks]'
                f" list {counted(len(programs), 'program')} of games; add that member to the run"
            )
        return programs

    @cached_property
    def _families(self) -> ByFamily:
        return self.others | self.chosen

    def _programs(self, path: Path) -> list[Path]:
        def in_folder(folder: Path) -> list[Path]:
            found = (family_named(name).find_programs(folder) for name in self._families)
            return sorted({file for files in found for file in files})

        return files_for(path, in_folder, "program")

    def family_of(self, program: Path) -> str:
        """Find a program's family. Among several, it is the one whose engines load the program.

        If that does not settle it, nothing is guessed: the wrong engines could well pass.
        """
        if _declares_functions(program):
            return FUNCTIONS
        names = [name for name in self._families if name != FUNCTIONS] or [FUNCTIONS]
        if len(names) == 1:
            return names[0]
        loading = [name for name in names if self._loads(name, program)]
        if len(loading) == 1:
            return loading[0]
        if not loading:
            raise JobError(f"{program}: no engine of {listed(names)} loads it")
        raise JobError(
            f"{program}: engines of {listed(loading)} load it, so its family is not known;"
            f" {ONE_GAME}. If not, make each adapter's `load` refuse the other game's programs, or"
            " give each game a twinstep.toml of its own"
        )

    def _loads(self, family: str, program: Path) -> bool:
        engines: Sequence[EngineSpec] = self._families[family]
        try:
            text = family_named(family).prepare(program).text
        except JobError:
            return False
        with open_pool(engines, self._settings.timeout) as pool:
            pool.start()
            return len(pool.load(text)) < len(engines)


def _declares_functions(program: Path) -> bool:
    with suppress(JobError):  # Its job says what is wrong with the file.
        return declares_functions(program)
    return False


def _regression_files(folder: Path) -> list[Path]:
    """Every JSON file counts, so that a damaged one is an error and is not passed over."""
    files = all_files_in(folder)
    return [file for file in files if file.suffix == ".json" or is_regression_file(file)]


def _vector_files(folder: Path) -> list[Path]:
    return data_files_in(folder) + golden_files_under(folder)
