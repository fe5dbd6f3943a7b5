"""The families that the harness knows something about, and the engines that it ships."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from ..engines.config import DEFAULT_PATH, find_config, read_config
from ..engines.processes import run_build
from ..engines.spec import EngineSpec, split_command
from ..errors import JobError
from ..family import Family
from ..suite.case import Suite
from .functions.family import FunctionsFamily
from .ink.family import InkFamily
from .kit.family import KitFamily
from .story.family import TWINS, StoryFamily

KNOWN = {
    family.name: family for family in (StoryFamily(), InkFamily(), KitFamily(), FunctionsFamily())
}
BUILT_IN = {
    name: locate for family in KNOWN.values() for name, locate in family.built_in_engines().items()
}


def family_named(name: str) -> Family:
    return KNOWN.get(name) or Family(name)


def suites() -> dict[str, Suite]:
    """Give each family's suite by the family's name. The story suite is first."""
    return {each.name: suite for each in KNOWN.values() if (suite := each.suite())}


def advice_on_engines(programs: Sequence[Path], family: str | None) -> list[str]:
    """A hint for a job that failed because its engines do not run such programs."""
    inside = [file for path in programs for file in glob.glob("*.ink", root_dir=path)]  # noqa: PTH207
    files = [*programs, *map(Path, inside)]
    if family == "story/1" and any(file.name.endswith((".ink", ".ink.json")) for file in files):
        return ["for an ink story, add --engine inkjs --engine bink"]
    return []


def resolve_engines(
    engines: Sequence[str] = (), config: Path | None = None, build: bool = True
) -> list[EngineSpec]:
    """Look up each NAME or NAME=COMMAND, and run the build steps.

    With none given, the engines are those that the configuration declares, or else the twins.
    """
    config = find_config(config)
    if not (config or engines):
        _refuse_below_a_project()
    declared = read_config(config) if config else {}
    specs = [resolve_engine(option, declared) for option in engines or declared or TWINS]
    names = [spec.name for spec in specs]
    for name in names:
        if names.count(name) > 1:
            raise JobError(f"two engines are named {name}; name one with --engine 'NAME=COMMAND'")
    for spec in specs if build else ():
        run_build(spec)
    return specs


def _refuse_below_a_project() -> None:
    """The twins would pass in place of the project's engines.

    Its file is not used unasked, since it runs commands and may be somebody else's.
    """
    above = (Path(*[".."] * up, DEFAULT_PATH) for up in range(1, len(Path.cwd().parts)))
    if config := next(filter(os.path.isfile, above), None):
        raise JobError(
            f"this folder has no {DEFAULT_PATH}, but there is {config}; run twinstep there, or"
            " give --config. For the built-in engines, give --engine python --engine typescript"
        )


def resolve_engine(option: str | EngineSpec, declared: dict[str, EngineSpec]) -> EngineSpec:
    if isinstance(option, EngineSpec):  # Such as a test's engine, which runs in memory.
        return option
    if option in declared:
        return declared[option]
    if locate := BUILT_IN.get(option):
        return EngineSpec(
            option, locate(), ("--engine", option), locate=locate, written_command=option
        )
    name, equals, command = option.partition("=")
    if not (name and equals):
        known = ", ".join({**declared, **BUILT_IN})
        raise JobError(f"no engine is named {option!r}; use one of {known}, or 'NAME=COMMAND'")
    return EngineSpec(name, split_command(command), ("--engine", option), written_command=command)
