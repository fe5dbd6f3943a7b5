"""The settings of the jobs that read logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .job import Settings, option, words


@dataclass(frozen=True, kw_only=True)
class LogSettings(Settings):
    key: str | None = option(
        None,
        "The field that numbers a log's steps. By default step, frame or tick, or the position.",
        "FIELD",
    )
    match_by: Sequence[str] = option(
        (), "Pair a list's elements by this member, whatever their order.", "MEMBER", many=True
    )
    pattern: str | None = option(
        None, "Read logs as text, with this regular expression's named groups as fields.", "REGEX"
    )

    def log_values(self) -> dict[str, Any]:
        """For a report's `settings`."""
        return {**self.values("key", "pattern"), "match_by": [*words(self.match_by)]}

    def log_options(self) -> list[str]:
        given = [("key", self.key), ("pattern", self.pattern)]
        given += [("match-by", member) for member in words(self.match_by)]
        return [f"--{name}={value}" for name, value in given if value is not None]
