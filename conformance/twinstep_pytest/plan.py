"""What the options and ini settings ask for."""

import glob
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from twinstep.engines.client import DEFAULT_TIMEOUT
from twinstep.engines.config import DEFAULT_PATH, read_config
from twinstep.errors import JobError
from twinstep.families.story.family import TWINS
from twinstep.jobs.diff import DiffSettings


@dataclass(frozen=True)
class Plan:
    engines: dict[str, str]
    """Each engine's name, and the NAME or NAME=COMMAND that selects it."""
    config: Path | None
    suite: bool
    strict: bool
    golden: dict[str, Path]
    """Files, by their names in node ids."""
    diff: dict[str, Path]
    paths: int
    timeout: float
    ignore: list[str]
    float32: list[str]


def read_plan(config: pytest.Config) -> Plan:
    """Raises JobError. It starts no engine, so that collection is quick and always the same."""
    toml = _engines_file(config)
    options = _setting(config, "twinstep_engine") or (read_config(toml) if toml else TWINS)
    engines = {option.partition("=")[0]: option for option in options}
    if len(engines) < len(options):
        raise JobError("two engines have the same name")
    golden, diff = _files(config, "twinstep_golden"), _files(config, "twinstep_diff")
    return Plan(
        engines=engines,
        config=toml,
        suite=_setting(config, "twinstep") or not (golden or diff),
        strict=_setting(config, "twinstep_strict"),
        golden=golden,
        diff=diff,
        paths=_number(config, "twinstep_paths", int, DiffSettings.paths),
        timeout=_number(config, "twinstep_timeout", float, DEFAULT_TIMEOUT),
        ignore=_setting(config, "twinstep_ignore"),
        float32=_setting(config, "twinstep_float32"),
    )


def _setting(config: pytest.Config, name: str) -> Any:
    return config.getoption(name) or config.getini(name)


def _number(config: pytest.Config, name: str, kind: type, default: float) -> Any:
    try:
        return kind(_setting(config, name) or default)
    except ValueError:
        raise JobError(f"{name} cannot be {_setting(config, name)!r}") from None


def _engines_file(config: pytest.Config) -> Path | None:
    if (config.invocation_params.dir / DEFAULT_PATH).exists():
        return DEFAULT_PATH
    return path if (path := config.rootpath / DEFAULT_PATH).exists() else None


def _files(config: pytest.Config, name: str) -> dict[str, Path]:
    """An option's paths start from the working directory, and a setting's from its file."""
    here = config.invocation_params.dir
    base = here if config.getoption(name) or not config.inipath else config.inipath.parent
    files = {}
    for pattern in _setting(config, name):
        matches = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
        # A wildcard that matches nothing stays, as an item that fails.
        for match in [pattern] if (base / pattern).exists() or not matches else sorted(matches):
            files[Path(match).as_posix()] = Path(match) if base == here else base / match
    return files
