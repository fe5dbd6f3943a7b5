"""Engines declared in a `twinstep.toml`."""

from pathlib import Path
from typing import Literal

import msgspec

from ..errors import JobError
from ..files import read_text
from .spec import EngineSpec, split_command

DEFAULT_PATH = Path("twinstep.toml")


class _Engine(msgspec.Struct, forbid_unknown_fields=True):
    command: str
    directory: str = "."
    environment: dict[str, str] = {}
    build: str | list[str] = []
    known_failures: list[str] = []


class _Config(msgspec.Struct, forbid_unknown_fields=True):
    engines: dict[str, object]
    version: Literal[1] = 1


def read_config(path: Path) -> dict[str, EngineSpec]:
    try:
        config = msgspec.toml.decode(read_text(path), type=_Config)
    except msgspec.DecodeError as error:
        raise JobError(f"{path}: {error}") from None
    if not config.engines:
        raise JobError(f"{path}: declares no engine; add an [engines.NAME] table")
    return {name: _spec(path, name, table) for name, table in config.engines.items()}


def _spec(path: Path, name: str, table: object) -> EngineSpec:
    try:
        engine = msgspec.convert(table, _Engine)
        build = [engine.build] if isinstance(engine.build, str) else engine.build
        return EngineSpec(
            name=name,
            command=split_command(engine.command),
            options=(*(() if path == DEFAULT_PATH else ("--config", str(path))), "--engine", name),
            directory=(path.parent / engine.directory).resolve(),
            environment=engine.environment,
            build=tuple(map(split_command, build)),
            known_failures=tuple(engine.known_failures),
        )
    except (msgspec.ValidationError, JobError) as error:
        raise JobError(f"{path}: [engines.{name}]: {error}") from None
