"""The engines and tolerances of a `twinstep.toml`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..errors import JobError
from ..files import read_text
from ..model.conditions import Variable
from ..text import quoted
from .spec import EngineSpec, split_command
from .tcp import LOOPBACK, StartedByUser, Tcp

DEFAULT_PATH = Path("twinstep.toml")
DEFAULT_WAIT_SECONDS = 300
BACKSLASHES = "in double quotes \\ starts an escape, so write paths with / or in single quotes"
ENGINES_CHECK = "engines"
"""The check that every `[checks]` implies: each engine starts, and has something to pass."""

Checks = dict[str, tuple[str, str]]
"""Each check's kind and path, by its name."""


class _Engine(msgspec.Struct, forbid_unknown_fields=True):
    command: str | None = None
    transport: Literal["pipes", "tcp"] = "pipes"
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None
    wait_seconds: Annotated[float, msgspec.Meta(gt=0)] | None = None
    directory: str = "."
    environment: dict[str, str] = {}
    vary: list[Variable] = []
    build: str | list[str] = []
    known_failures: list[str] = []


class _Tolerances(msgspec.Struct, forbid_unknown_fields=True):
    ignore: str | list[str] = []
    float32: str | list[str] = []
    ulps: dict[str, Any] | list[str] = []
    within: dict[str, Any] | list[str] = []


class ChecksumTable(msgspec.Struct, forbid_unknown_fields=True):
    field: str | None = None
    canonical: str | None = None
    leaves_out: str | list[str] = []


class _Checks(msgspec.Struct, forbid_unknown_fields=True):
    """In the order in which they run, since stored results give the plainest findings."""

    golden: str | list[str] = []
    vectors: str | list[str] = []
    regressions: str | list[str] = []
    runs: str | list[str] = []
    diff: str | list[str] = []
    selfcheck: str | list[str] = []


class _Config(msgspec.Struct, forbid_unknown_fields=True):
    engines: dict[str, object] = {}
    tolerances: _Tolerances | None = None
    checks: _Checks | None = None
    checksum: ChecksumTable | None = None
    assets: str | list[str] = []
    version: Literal[1] = 1


def find_config(given: Path | None) -> Path | None:
    return given or (DEFAULT_PATH if DEFAULT_PATH.exists() else None)


def read_config(path: Path) -> dict[str, EngineSpec]:
    """The engines. A file with any other table may have none."""
    config = _decoded(path)
    if not (
        config.engines or config.checks or config.tolerances or config.checksum or config.assets
    ):
        raise JobError(f"{path}: declares no engine; add an [engines.NAME] table")
    return {name: _spec(path, name, table) for name, table in config.engines.items()}


def tolerance_options(path: Path) -> dict[str, list[str]]:
    """The values that the file gives each tolerance's option, as a command line would."""
    table = _decoded(path).tolerances or _Tolerances()
    return {name: _words(value) for name, value in msgspec.structs.asdict(table).items()}


def checksum_table(path: Path | None) -> ChecksumTable:
    return (_decoded(path).checksum if path else None) or ChecksumTable()


def asset_patterns(path: Path) -> list[str]:
    return _words(_decoded(path).assets)


def declared_checks(path: Path) -> Checks:
    """Read `[checks]`. The result is empty only if the file has no such table."""
    if (table := _decoded(path).checks) is None:
        return {}
    kinds = msgspec.structs.asdict(table)
    checks = {f"{kind}/{entry}": (kind, entry) for kind in kinds for entry in _words(kinds[kind])}
    if not checks:
        raise JobError(f"{path}: [checks] lists nothing; give it paths under {', '.join(kinds)}")
    return checks


def _words(value: str | list[str] | dict[str, Any]) -> list[str]:
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) else value
    words = []
    for key, limit in value.items():
        # TOML reads `hero.x = 1` as a table in a table.
        nested = isinstance(limit, dict)
        words += [f"{key}.{word}" for word in _words(limit)] if nested else [f"{key}={limit}"]
    return words


def _decoded(path: Path) -> _Config:
    try:
        return msgspec.toml.decode(read_text(path), type=_Config)
    except msgspec.DecodeError as error:
        about_escapes = re.search("Unescaped|hex value|scalar value", str(error))
        raise JobError(f"{path}: {error}{f'; {BACKSLASHES}' if about_escapes else ''}") from None


def _spec(path: Path, name: str, table: object) -> EngineSpec:
    try:
        engine = msgspec.convert(table, _Engine)
        build = [engine.build] if isinstance(engine.build, str) else engine.build
        for text in (engine.command or "", engine.directory, *build):
            # "bin\tool" is valid TOML, with a tab in it.
            if sys.platform == "win32" and re.search(r"\S[\b\t\n\f\r]\S", text):
                raise JobError(f"{quoted(text)} holds a control character; {BACKSLASHES}")
        spec = EngineSpec(
            name=name,
            command=() if engine.command is None else split_command(engine.command),
            written_command=engine.command,
            options=(*(() if path == DEFAULT_PATH else ("--config", str(path))), "--engine", name),
            directory=(path.parent / engine.directory).resolve(),
            environment=engine.environment,
            vary=tuple(engine.vary),
            build=tuple(map(split_command, build)),
            known_failures=tuple(engine.known_failures),
        )
        return _with_transport(spec, engine)
    except (msgspec.ValidationError, JobError) as error:
        raise JobError(f"{path}: [engines.{name}]: {error}") from None


def _with_transport(spec: EngineSpec, engine: _Engine) -> EngineSpec:
    if spec.command:
        if engine.port or engine.wait_seconds:
            raise JobError(
                "`port` and `wait_seconds` are for an engine that you start, which has no"
                " `command`; one that twinstep starts finds its port in TWINSTEP_PORT"
            )
        return replace(spec, transport=Tcp if engine.transport == "tcp" else None)
    if engine.transport != "tcp" or not engine.port:
        raise JobError(
            'needs a `command`; or, for an engine that you start, `transport = "tcp"` and a `port`'
        )
    if engine.environment and not engine.build:
        raise JobError("`environment` cannot reach an engine that you start")
    waiting = StartedByUser(engine.port, engine.wait_seconds or DEFAULT_WAIT_SECONDS)
    address = f"{LOOPBACK}:{engine.port}"
    return replace(spec, command=(address,), transport=waiting, restartable=False)
