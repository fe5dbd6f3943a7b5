"""How a run went."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from msgspec import Struct

from .conditions import Condition
from .findings import Finding
from .runs import EVERY_STEP, Mode, Result, Run, Step

Answer = Result | Finding
"""What a source gives for a run: its result, or why there is none."""


class Part(Struct, frozen=True, gc=False):
    """The next steps of a run that goes on. Its answer then holds only what is left."""

    steps: list[Step]
    choices: list[str]


Piece = Part | Answer


@dataclass(frozen=True)
class Failure:
    """A finding with the evidence that is needed to play it again."""

    finding: Finding
    run: Run
    mode: Mode = EVERY_STEP
    results: dict[str, Result] = field(default_factory=dict)
    """Each source's result. An engine that failed to answer has none."""
    condition: Condition | None = None
    """The condition under which the engine differs from its own plain play, if it does."""
    uncut: Run | None = None
    """The run as it was asked for, if it was large and `run` stops at the failure."""
    failing_runs: Sequence[bytes] = ()
    """The runs that failed in this way, which `Totals` packs and `failing_runs` unpacks."""
    histories: Sequence[Sequence[Run]] = ()
    """Runs that the engine is known to have played just before this one, in order."""
    shrunk: bool = False
    """Whether its family has shrunk it already, and it must stay of the kind that it is."""

    @property
    def unanswered(self) -> bool:
        return self.finding.engine not in self.results

    def reworded(self, **changes: Any) -> Self:
        return replace(self, finding=self.finding.but(**changes))


class RunOutcome(Struct, gc=False):
    """One run, with each source's answer and, once they are compared, what is wrong with them."""

    run: Run
    mode: Mode
    answers: dict[str, Answer]
    """Each source's answer, the reference's first."""
    failures: Sequence[Failure] = ()
    result: Result | None = None
    """The reference's result, if every source answered."""
    uncut: Run | None = None
    """The run as it was asked for, if it was large and `run` stops at a failure."""
    start: Step | None = None
    """Step 0 of a long run, if this is a later window of it."""

    @property
    def results(self) -> dict[str, Result]:
        return {name: each for name, each in self.answers.items() if isinstance(each, Result)}
