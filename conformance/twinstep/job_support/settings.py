"""The groups of settings that jobs share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import msgspec

from ..comparison.rules import Rule
from ..comparison.tolerances import EXACT, GivenLimits, Tolerances, read_tolerances
from ..engines.client import DEFAULT_TIMEOUT
from ..engines.config import checksum_table, find_config, tolerance_options
from ..errors import JobError
from ..formats.runs import RunFiles, read_run_files
from ..model import WHOLE, Record, Shard
from ..model.checksums import Checksum
from ..model.conditions import Variable
from ..model.runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, MAX_PATHS, MAX_SEED, MAX_STEPS
from ..state import FieldPath
from .job import PathLike, Paths, Settings, number, option, paths_in, words
from .warnings import about_unused

DEFAULT_PATHS = 500
MAX_JOBS = 256
MAX_TIMEOUT = 86_400


@dataclass(frozen=True, kw_only=True)
class TimeoutSettings(Settings):
    timeout: float = option(DEFAULT_TIMEOUT, "How long to wait for one reply.", "SECONDS")

    def validate(self) -> None:
        super().validate()
        if not 0 < self.timeout <= MAX_TIMEOUT:
            raise JobError(f"--timeout must be above 0 and at most {MAX_TIMEOUT:,} seconds")


@dataclass(frozen=True, kw_only=True)
class StrictSettings(Settings):
    strict: bool = option(False, "Fail on warnings too.")

    def conclude(self, record: Record) -> None:
        if self.strict:
            record.describe(settings={"strict": True})


@dataclass(frozen=True, kw_only=True)
class ToleranceSettings(StrictSettings):
    """What every job that compares takes, with engines or without."""

    config: PathLike | None = option(
        None, "Where engines and tolerances are declared. By default ./twinstep.toml.", "FILE"
    )
    ignore: Sequence[str] = option(
        (), "Do not compare this field; * is a wildcard.", "FIELD", many=True
    )
    float32: Sequence[str] = option((), "Compare this field as a 32-bit float.", "FIELD", many=True)
    ulps: GivenLimits = option(
        (), "Let this field's floats differ by N units in the last place.", "FIELD=N", many=True
    )
    within: GivenLimits = option((), "Let this field's numbers differ by X.", "FIELD=X", many=True)
    checksum: str | None = option(None, "The variable that holds the game's checksum.", "FIELD")
    canonical: str | None = option(None, "The variable that holds the text it hashes.", "FIELD")

    def config_file(self) -> Path | None:
        """Give the file that --config names, or else ./twinstep.toml if it is there."""
        return find_config(Path(self.config) if self.config else None)

    def tolerances(self) -> Tolerances:
        """Give the tolerances of twinstep.toml and of the options, always as the same object."""
        return self._tolerances

    def given_tolerances(self) -> Tolerances:
        """Give the tolerances of the options, without those of twinstep.toml."""
        return read_tolerances(words(self.ignore), words(self.float32), self.ulps, self.within)

    def conclude(self, record: Record) -> None:
        if tolerances := vars(self).get("_tolerances"):  # Only if the job asked for them.
            record.describe(tolerances=tolerances.describe())
            found = record.outcomes()
            # A job that compared no step has seen no field, so it calls no tolerance unused.
            if found.counts.passed or any(each.step is not None for each in found.findings):
                record.describe(matched=tolerances.matched())
                record.warn(*about_unused(tolerances.matched()))
        super().conclude(record)

    @cached_property
    def _tolerances(self) -> Tolerances:
        declared = EXACT
        if path := self.config_file():
            options = tolerance_options(path)
            try:
                declared = read_tolerances(**options)
            except JobError as error:
                raise JobError(f"{path}: [tolerances]: {error}") from None
        return replace(declared.joined(self.given_tolerances()), checksum=self._checksum(path))

    def _checksum(self, config: Path | None) -> Checksum | None:
        table = checksum_table(config)
        field, canonical = (
            FieldPath.parse(name).name if name else None
            for name in (self.checksum or table.field, self.canonical or table.canonical)
        )
        skipped = words(table.leaves_out)
        if not field:
            if canonical or skipped or self.checksum is not None:
                raise JobError("name the checksum's variable: --checksum, or `field` in [checksum]")
            return None
        if field == canonical:
            raise JobError(f"{field} cannot be both the checksum and the text that it hashes")
        if any(set(pattern) == {"*"} for pattern in skipped):
            raise JobError(f"{config}: [checksum]: leaves_out '*' leaves nothing to cover")
        return Checksum(field, canonical, skipped)


@dataclass(frozen=True, kw_only=True)
class EngineSettings(ToleranceSettings, TimeoutSettings):
    """What every job that compares engines takes."""

    engines: Sequence[str] = option(
        (),
        "An engine. By default those in twinstep.toml, or python and typescript.",
        "NAME[=COMMAND]",
        many=True,
        flag="--engine",
    )
    build: bool = True
    jobs: int | None = number(
        None, "Processes of each engine. By default 1, or up to 3 in a large diff.", 1, MAX_JOBS
    )
    rules: Sequence[Rule | PathLike] = option((), "Behaviour rules to check.", "FILE.py", many=True)
    shrink: int | None = number(
        None,
        "The steps that may be played to shrink a finding; 0 for none. By default about 45 plays"
        " of the failing run.",
        0,
        10**12,
    )

    def varied(self) -> tuple[str, ...]:
        """Give the variables of `--vary`, where the job takes that option."""
        return ()


@dataclass(frozen=True, kw_only=True)
class VarySettings(EngineSettings):
    vary: Sequence[str] = option(
        (), "Let self-checks also play with this environment variable.", "NAME=VALUE", many=True
    )

    def varied(self) -> tuple[str, ...]:
        try:
            return msgspec.convert(words(self.vary), tuple[Variable, ...])
        except msgspec.ValidationError:
            raise JobError("--vary: write NAME=VALUE, such as SEAT=1") from None


@dataclass(frozen=True, kw_only=True)
class SeedSettings(Settings):
    seed: int = number(DEFAULT_SEED, f"Decides the runs, from 1 to {MAX_SEED}.", 1, MAX_SEED)


@dataclass(frozen=True, kw_only=True)
class SamplingSettings(SeedSettings):
    paths: int = number(DEFAULT_PATHS, "How many runs to sample.", 1, MAX_PATHS)
    max_steps: int = number(DEFAULT_MAX_STEPS, "The most choices that a run takes.", 1, MAX_STEPS)


@dataclass(frozen=True, kw_only=True)
class LengtheningSettings(SamplingSettings):
    """Sampling in which some runs go on further, unless the user has limited their length."""

    max_steps: int = number(
        None,
        f"The most choices that a run takes. By default {DEFAULT_MAX_STEPS}, and more for a few of"
        " the runs that get that far.",
        1,
        MAX_STEPS,
    )
    lengthens: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if vars(self)["max_steps"] is None:
            vars(self).update(max_steps=DEFAULT_MAX_STEPS, lengthens=True)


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


@dataclass(frozen=True, kw_only=True)
class RunsSettings(Settings):
    runs: Paths = option((), "Recorded inputs: a file, or a folder of them.", "FILE|DIR", many=True)
    stop_at_ending: bool = option(False, "Compare a recorded run only up to the game's ending.")

    def run_files(self, record: Record) -> RunFiles | None:
        """Read the files of `--runs`, which a phase then passes to `recorded_runs`."""
        if not (paths := paths_in(self.runs)):
            if self.stop_at_ending:
                raise JobError("--stop-at-ending goes with --runs")
            return None
        files = replace(read_run_files(paths), stop_at_ending=self.stop_at_ending)
        if program := getattr(self, "program", None):
            files = files.only_of(Path(program))
        record.describe(inputs={"--runs": files.hash()})  # Only shards of the same runs merge.
        return files

    def runs_options(self) -> list[str]:
        options = [f"--runs={path}" for path in paths_in(self.runs)]
        return [*options, "--stop-at-ending"] if self.stop_at_ending else options
