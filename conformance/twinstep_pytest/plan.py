"""What the options and ini settings ask for, and running jobs accordingly."""

import glob
from collections.abc import Callable, Collection
from contextlib import chdir
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from twinstep import Report
from twinstep.engines.client import DEFAULT_TIMEOUT
from twinstep.engines.config import DEFAULT_PATH, declared_checks, read_config
from twinstep.errors import JobError
from twinstep.families.registry import resolve_engines
from twinstep.families.story.family import TWINS
from twinstep.job_support.settings import ToleranceSettings

NUMBER_KINDS = {int: "a whole number", float: "a number"}


class Plan:
    """The engines, files and settings of a pytest run. A bad option raises JobError.

    Making a plan starts no engine, so that collection is quick and always the same.
    """

    def __init__(self, config: pytest.Config) -> None:
        self.folder = config.invocation_params.dir
        self.toml = toml = _engines_file(config)
        self.chosen: list[str] = _setting(config, "twinstep_engine")
        self.declared = [*read_config(toml)] if toml else []
        options = self.chosen or self.declared or TWINS
        # Each engine's name, and the NAME or NAME=COMMAND that selects it.
        self.engines: dict[str, str] = {option.partition("=")[0]: option for option in options}
        if len(self.engines) < len(options):
            raise JobError("two engines have the same name")
        self.golden, self.diff = _files(config, "twinstep_golden"), _files(config, "twinstep_diff")
        self.selfcheck = _files(config, "twinstep_selfcheck")
        self.has_programs = bool(self.golden or self.diff or self.selfcheck)
        bare = _setting(config, "twinstep") or not self.has_programs
        self.checks = declared_checks(toml) if toml and bare else {}
        self.suite = bare and not self.checks
        self.strict = _setting(config, "twinstep_strict")
        self.sampling = {  # What is left out takes each job's own default.
            name: count
            for name in ("paths", "rollback")
            if (count := _number(config, f"twinstep_{name}", int)) is not None
        }
        timeout = _number(config, "twinstep_timeout", float)
        self.timeout = DEFAULT_TIMEOUT if timeout is None else timeout
        self.tolerances: dict[str, Any] = {
            name: tuple(_setting(config, f"twinstep_{name}"))
            for name in ("ignore", "float32", "ulps", "within")
        }
        self.tolerances_in_force = ToleranceSettings(config=toml, **self.tolerances).tolerances()

    @cached_property
    def build_errors(self) -> dict[str, str]:
        """Build the engines, once, and give the reason for each that cannot be used."""
        reasons = {}
        # A check may compare a chosen engine with another that is declared.
        others = {name: name for name in self.declared if self.checks}
        for name, option in (others | self.engines).items():
            try:
                with chdir(self.folder):
                    resolve_engines([option], self.toml)
            except JobError as error:
                reasons[name] = str(error)
        return reasons

    def run(self, job: Callable[..., Report], names: Collection[str], **settings: Any) -> Report:
        """Run a job on these engines in the folder where pytest started, wherever a test went."""
        if errors := [self.build_errors[name] for name in names if name in self.build_errors]:
            return Report(job="build", errors=errors)
        settings.setdefault("engines", [self.engines[name] for name in names])
        with chdir(self.folder):
            return job(
                config=self.toml, timeout=self.timeout, build=False, strict=self.strict, **settings
            )


def _setting(config: pytest.Config, name: str) -> Any:
    return config.getoption(name) or config.getini(name)


def _number(config: pytest.Config, name: str, kind: type) -> Any:
    """Read a number, which pytest may give as text or as a float, or None if it is not set."""
    try:
        given = _setting(config, name)
        return None if given in (None, "") else kind(str(given).removesuffix(".0"))
    except (TypeError, ValueError) as error:
        raise JobError(f"{name} must be {NUMBER_KINDS[kind]}: {error}") from None


def _engines_file(config: pytest.Config) -> Path | None:
    if (config.invocation_params.dir / DEFAULT_PATH).exists():
        return DEFAULT_PATH
    return path if (path := config.rootpath / DEFAULT_PATH).exists() else None


def _files(config: pytest.Config, name: str) -> dict[str, Path]:
    """Find files, by their names in node ids. A setting's paths start from its file's folder."""
    here = config.invocation_params.dir
    base = here if config.getoption(name) or not config.inipath else config.inipath.parent
    files = {}
    for pattern in _setting(config, name):
        matches = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207
        # A wildcard that matches nothing stays, as an item that fails.
        for match in [pattern] if (base / pattern).exists() or not matches else sorted(matches):
            files[Path(match).as_posix()] = Path(match) if base == here else base / match
    return files
