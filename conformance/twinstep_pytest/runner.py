"""Running the harness's jobs for the items."""

from contextlib import chdir
from functools import cached_property
from pathlib import Path
from typing import Any

from twinstep import Report, check, diff
from twinstep.errors import JobError
from twinstep.families.registry import resolve_engines

from .plan import Plan


class JobRunner:
    """Jobs run in the folder where pytest started, wherever another test has moved to."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self.folder = folder

    @cached_property
    def unready(self) -> dict[str, str]:
        """Build the engines, once, and give the reason for each that cannot be used."""
        reasons = {}
        for name, option in self.plan.engines.items():
            try:
                with chdir(self.folder):
                    resolve_engines([option], self.plan.config)
            except JobError as error:
                reasons[name] = str(error)
        return reasons

    def suite(self, engine: str, cases: list[str]) -> Report:
        with chdir(self.folder):
            return self._refusal([engine]) or check(
                only=cases, strict=self.plan.strict, **self._setup([engine])
            )

    def golden(self, engine: str, file: Path) -> Report:
        with chdir(self.folder):
            return self._refusal([engine]) or check(golden=file, **self._tolerant([engine]))

    def diff(self, program: Path) -> Report:
        engines = list(self.plan.engines)
        with chdir(self.folder):
            return self._refusal(engines) or diff(
                program, paths=self.plan.paths, **self._tolerant(engines)
            )

    def _refusal(self, engines: list[str]) -> Report | None:
        errors = [self.unready[name] for name in engines if name in self.unready]
        return Report(job="build", errors=errors) if errors else None

    def _setup(self, engines: list[str]) -> dict[str, Any]:
        plan, options = self.plan, [self.plan.engines[name] for name in engines]
        return {"engines": options, "config": plan.config, "timeout": plan.timeout, "build": False}

    def _tolerant(self, engines: list[str]) -> dict[str, Any]:
        return {**self._setup(engines), "ignore": self.plan.ignore, "float32": self.plan.float32}
