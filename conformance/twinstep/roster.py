"""From what the user wrote after `--engine` to engines that are ready to start."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .engines.build import run_build
from .engines.config import DEFAULT_PATH, read_config
from .engines.spec import EngineSpec, node, split_command
from .errors import JobError
from .resources import typescript_build

TWINS = ("python", "typescript")


def _python_module(module: str) -> tuple[str, ...]:
    # -P: a folder of the same name in the working directory must not stand in for the engine.
    return (sys.executable, "-P", "-m", module)


def _bink() -> tuple[str, ...]:
    if importlib.util.find_spec("bink") is None:
        raise JobError('the engine bink needs the ink extra: pip install ".[ink]" in a clone')
    return _python_module("twinstep_ink.bink_adapter")


def _inkjs() -> tuple[str, ...]:
    return (node(), str(typescript_build() / "ink" / "adapter.js"))


BUILT_IN: dict[str, Callable[[], tuple[str, ...]]] = {
    "python": lambda: _python_module("twinstep_story.adapter"),
    "typescript": lambda: (node(), str(typescript_build() / "adapter.js")),
    "inkjs": _inkjs,
    "bink": _bink,
}


def resolve_engines(
    engines: Sequence[str] = (), config: Path | None = None, build: bool = True
) -> list[EngineSpec]:
    """Look up each NAME or NAME=COMMAND, and run the build steps.

    With none given, the engines are those that the configuration declares, or else the twins.
    """
    if config is None and DEFAULT_PATH.exists():
        config = DEFAULT_PATH
    declared = read_config(config) if config else {}
    specs = [_resolve(option, declared) for option in engines or declared or TWINS]
    names = [spec.name for spec in specs]
    for name in names:
        if names.count(name) > 1:
            raise JobError(f"two engines are named {name}; name one with --engine 'NAME=COMMAND'")
    for spec in specs if build else ():
        run_build(spec)
    return specs


def _resolve(option: str, declared: dict[str, EngineSpec]) -> EngineSpec:
    if option in declared:
        return declared[option]
    if option in BUILT_IN:
        return EngineSpec(option, BUILT_IN[option](), ("--engine", option))
    name, equals, command = option.partition("=")
    if not (name and equals):
        known = ", ".join({**declared, **BUILT_IN})
        raise JobError(f"no engine is named {option!r}; use one of {known}, or 'NAME=COMMAND'")
    return EngineSpec(name, split_command(command), ("--engine", option))
