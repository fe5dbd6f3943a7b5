"""How a job's settings are declared, and the groups of them that jobs share."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

from ..comparison.rules import Rule
from ..engines.client import DEFAULT_TIMEOUT
from ..errors import JobError
from ..model.report import WHOLE, Shard
from ..model.runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, MAX_PATHS, MAX_SEED, MAX_STEPS

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]

MAX_JOBS = 256
MAX_TIMEOUT = 86_400


@dataclass(frozen=True)
class Option:
    """A setting as the command line takes it."""

    help: str
    metavar: str = ""
    """It also gives the type: N, SECONDS, a path if it starts with FILE or DIR, none for a flag."""
    within: tuple[int, int] | None = None
    many: bool = False
    flag: str | None = None
    """Where it is not the setting's own name. An argument has the flag ""."""
    parse: Callable[[Any], Any] | None = None
    """Turns what was typed into the setting."""


def option(default: Any, help: str, metavar: str = "", **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(help, metavar, **more)})


def argument(help: str, metavar: str, default: Any = MISSING, **more: Any) -> Any:
    return option(default, help, metavar, flag="", **more)


def number(default: int | None, help: str, low: int, high: int) -> Any:
    return option(default, help, "N", within=(low, high))


@dataclass(frozen=True)
class Settings:
    def validate(self) -> None:
        for each in fields(self):
            value, declared = getattr(self, each.name), each.metadata.get("option")
            if declared and declared.within and value is not None:
                in_range(f"--{each.name.replace('_', '-')}", value, *declared.within)

    def values(self, *names: str) -> dict[str, Any]:
        """For a report's `settings`."""
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, kw_only=True)
class TimeoutSettings(Settings):
    timeout: float = option(DEFAULT_TIMEOUT, "How long to wait for one reply.", "SECONDS")

    def validate(self) -> None:
        super().validate()
        if not 0 < self.timeout <= MAX_TIMEOUT:
            raise JobError(f"--timeout must be above 0 and at most {MAX_TIMEOUT:,} seconds")


@dataclass(frozen=True, kw_only=True)
class EngineSettings(TimeoutSettings):
    """What every job that compares engines takes."""

    engines: Sequence[str] = option(
        (),
        "An engine. By default those in twinstep.toml, or python and typescript.",
        "NAME[=COMMAND]",
        many=True,
        flag="--engine",
    )
    config: PathLike | None = option(
        None, "Where engines are declared. By default ./twinstep.toml.", "FILE"
    )
    build: bool = True
    jobs: int | None = number(
        None, "Processes of each engine. By default 1, or up to 3 in a large diff.", 1, MAX_JOBS
    )
    ignore: Sequence[str] = option(
        (), "Do not compare this field; * is a wildcard.", "FIELD", many=True
    )
    float32: Sequence[str] = option((), "Compare this field as a 32-bit float.", "FIELD", many=True)
    rules: Sequence[Rule | PathLike] = option((), "Behaviour rules to check.", "FILE.py", many=True)


@dataclass(frozen=True, kw_only=True)
class SeedSettings(Settings):
    seed: int = number(DEFAULT_SEED, f"Decides the runs, from 1 to {MAX_SEED}.", 1, MAX_SEED)


@dataclass(frozen=True, kw_only=True)
class SamplingSettings(SeedSettings):
    paths: int = number(500, "How many runs to sample.", 1, MAX_PATHS)
    max_steps: int = number(DEFAULT_MAX_STEPS, "The most choices that a run takes.", 1, MAX_STEPS)


def _parse_shard(text: str) -> Shard:
    numbers = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise JobError("--shard: write I/N, where I is from 1 to N")
    return Shard(int(numbers[1]), int(numbers[2]))


@dataclass(frozen=True, kw_only=True)
class ShardSettings(Settings):
    shard: Shard = option(
        WHOLE, "Do part I of N; join the parts with `twinstep merge`.", "I/N", parse=_parse_shard
    )


@dataclass(frozen=True, kw_only=True)
class ClusterSettings(ShardSettings):
    scheduler: str | None = option(None, "Run the units of work on this Dask cluster.", "ADDRESS")


def in_range(option: str, value: int, low: int, high: int) -> int:
    if not low <= value <= high:
        raise JobError(f"{option} must be from {low:,} to {high:,}, not {value:,}")
    return value


def words(values: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one word, and not a sequence of letters."""
    return (values,) if isinstance(values, str) else tuple(values)


def paths_in(values: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(values)] if isinstance(values, str | os.PathLike) else [*map(Path, values)]
