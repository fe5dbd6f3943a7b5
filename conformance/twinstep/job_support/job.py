"""Declaring a job, which takes its settings and gives a report whatever goes wrong."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ..errors import JobError
from ..model import WHOLE, Record, Report
from .warnings import fail_on_warnings

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]

P = ParamSpec("P")
S = TypeVar("S", bound="Settings")

SETTINGS: dict[str, Any] = {}
"""The class of each job's settings, by the job's name."""


@dataclass(frozen=True)
class Option:
    """A setting as the command line takes it."""

    help: str
    metavar: str = ""
    """The value's name in the help. N, SECONDS, FILE and DIR also give its type; "" is a flag."""
    within: tuple[int, int] | None = None
    many: bool = False
    flag: str | None = None
    """The option's name, if that is not the setting's own. A positional argument has ""."""
    parse: Callable[[Any], Any] | None = None
    """Turns what was typed into the setting."""


def option(default: Any, help: str, metavar: str = "", **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


def argument(help: str, metavar: str, default: Any = MISSING, **more: Any) -> Any:
    return option(default, help, metavar, flag="", **more)


def number(default: int | None, help: str, low: int, high: int) -> Any:
    return option(default, help, "N", within=(low, high))


@dataclass(frozen=True, kw_only=True)
class Settings:
    verbose: bool = option(False, "Print all the detail of the report.")

    def validate(self) -> None:
        for each in fields(self):
            value, declared = getattr(self, each.name), each.metadata.get("option")
            if declared and declared.within and value is not None:
                in_range(f"--{each.name.replace('_', '-')}", value, *declared.within)

    def conclude(self, record: Record) -> None:
        """Add what these settings have to say, once the work is over."""

    def values(self, *names: str) -> dict[str, Any]:
        """Give these settings by name, as a report's `settings` has them."""
        return {name: getattr(self, name) for name in names}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C as it leaves a job, with the report of what had been found by then."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


def job(
    name: str, settings_class: Callable[P, S]
) -> Callable[[Callable[[S, Record], None]], Callable[P, Report]]:
    """Decorate `work(settings, record)`. The job takes the arguments of the settings' class."""

    def decorate(work: Callable[[S, Record], None]) -> Callable[P, Report]:
        @wraps(work)
        def run(*arguments: P.args, **keywords: P.kwargs) -> Report:
            settings = settings_class(*arguments, **keywords)
            whole = Record()
            whole.describe(job=name, shard=getattr(settings, "shard", WHOLE))
            record = whole.child(fail_on_warnings) if getattr(settings, "strict", False) else whole
            try:
                with record.catching_errors():
                    settings.validate()
                    work(settings, record)
            except KeyboardInterrupt:
                settings.conclude(record)
                raise Interrupted(whole.report()) from None
            settings.conclude(record)
            return whole.report()

        signature = inspect.signature(settings_class).replace(return_annotation=Report)
        vars(run)["__signature__"] = signature
        SETTINGS[name] = settings_class
        return run

    return decorate


def in_range(option: str, value: int, low: int, high: int) -> int:
    if not low <= value <= high:
        raise JobError(f"{option} must be from {low:,} to {high:,}, not {value:,}")
    return value


def words(values: Sequence[str]) -> tuple[str, ...]:
    """Make a tuple of a setting's values. A lone string is one value, and not its letters."""
    return (values,) if isinstance(values, str) else tuple(values)


def paths_in(values: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(values)] if isinstance(values, str | os.PathLike) else [*map(Path, values)]
