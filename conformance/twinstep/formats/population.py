"""The file in which a search is kept. Its schema is `population.json`."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ..errors import JobError
from ..files import read_text
from ..model.runs import Result, Run, Seed

VERSION = 1


class StoredPath(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    choices: tuple[str, ...]
    seed: Seed = 1
    ending: str = ""
    picks: tuple[Annotated[int, Meta(ge=0, lt=2**31)], ...] = ()
    """Only in a failure, where an engine may never have said which choices these are."""

    def run(self) -> Run:
        return Run(self.choices, self.picks, self.seed)

    def begins_with(self, other: "StoredPath") -> bool:
        return self.seed == other.seed and self.choices[: len(other.choices)] == other.choices

    def replays_as(self, result: Result) -> bool:
        return result.error is None and result.ending == self.ending


class Stored(Struct, forbid_unknown_fields=True):
    twinstep_population: Literal[1]
    family: str
    program: str
    program_hash: str
    runs: Annotated[int, Meta(ge=0)]
    paths: list[StoredPath]
    failures: list[StoredPath] = []
    selections: dict[str, Annotated[int, Meta(ge=0, le=2**53)]] = {}
    """How often each path was selected, by its fingerprint. Without these counts, each job would
    begin again with the shortest paths."""


def read_population(file: Path) -> Stored:
    advice = "it is left as it is, so name another file or remove this one"
    try:
        document = msgspec.json.decode(read_text(file))
        if not isinstance(document, dict) or "twinstep_population" not in document:
            raise JobError(f"{file}: not a population file; {advice}")
        if document["twinstep_population"] != VERSION:
            raise JobError(f"{file}: this twinstep reads population version {VERSION}; {advice}")
        return msgspec.convert(document, Stored)
    except (msgspec.DecodeError, RecursionError) as error:
        raise JobError(f"{file}: damaged, or not a population file ({error}); {advice}") from None
