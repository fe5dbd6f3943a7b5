"""Playing runs on sources of results, and comparing them. Every job's runs pass through here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import msgspec

from ..comparison.comparator import Comparator
from ..engines.pool import EnginePool
from ..errors import JobError
from ..inputs.space import InputSpace
from ..model import (
    EVERY_STEP,
    Answer,
    Cause,
    Failure,
    Finding,
    Mode,
    Program,
    Result,
    Run,
    RunOutcome,
)


class Source(Protocol):
    """Where results come from: an engine, a golden file, or an engine's earlier answers."""

    @property
    def name(self) -> str: ...

    def play(self, runs: Sequence[Run], mode: Mode) -> Iterator[Answer]:
        """One answer for each run, in order. The work may start at once, in the background."""


@dataclass(frozen=True)
class Recorded:
    """A source that holds the results of the runs that it will be asked for."""

    name: str
    results: Sequence[Result]

    def play(self, runs: Sequence[Run], mode: Mode) -> Iterator[Answer]:
        if mode.every_step:
            return iter(self.results)
        return (msgspec.structs.replace(each, steps=each.steps[-1:]) for each in self.results)


@dataclass(frozen=True)
class Runner:
    """A program on a pool of engines, and the way in which their results are compared.

    Every run gets one outcome, in order, with an answer from every source. An engine that fails
    is started again only if the caller reads on, so the caller decides when to give up.
    """

    pool: EnginePool
    program: Program
    comparator: Comparator
    inputs: InputSpace = field(default_factory=InputSpace)
    seeded: bool = True
    """Whether a run's seed can matter."""
    explain: Callable[[Run, Mode, Result], Cause | None] = lambda run, mode, result: None
    """Gives the known mistake that leads to exactly this result."""
    options: Sequence[str] = ()
    """The command-line words for the tolerances and rules, which a rerun needs."""

    def only(self, names: Collection[str]) -> "Runner":
        return replace(self, pool=self.pool.only(names))

    def load(self) -> list[Finding]:
        """Load the program. Raises JobError when every engine refuses it."""
        failures, names = self.pool.load(self.program.text), self.pool.names
        refusals = [name for name, failure in failures.items() if failure.is_refusal]
        if refusals == names:
            reasons = "".join(f"\n{name} {failures[name].finding.message}" for name in refusals)
            raise JobError(
                f"{self.program.name}: no engine loads it, so nothing was compared{reasons}"
            )
        loaded = [name for name in names if name not in failures]
        findings = []
        for name, failure in failures.items():
            finding = failure.finding.but(program=self.program.name, field="load")
            if name in refusals and loaded:
                message = f"fails to load a program that {loaded[0]} loads: it {finding.message}"
                finding = finding.but(kind="mismatch", message=message, reference=loaded[0])
            findings.append(finding)
        return findings

    def play(
        self, runs: Sequence[Run], mode: Mode = EVERY_STEP, recorded: Source | None = None
    ) -> Iterator[RunOutcome]:
        """Each run's outcome, with its failures. `recorded` takes the place of the reference."""
        sources: list[Source] = [*([recorded] if recorded else []), *self.pool.engines]
        names = [source.name for source in sources]
        columns = zip(*[source.play(runs, mode) for source in sources], strict=False)
        for run, answers in zip(runs, columns, strict=False):
            outcome = RunOutcome(run, mode, dict(zip(names, answers, strict=False)))
            yield self.compared(outcome, recorded is not None)

    def compared(self, outcome: RunOutcome, recorded: bool = False) -> RunOutcome:
        [first, *_] = outcome.answers.values()
        if findings := self.comparator.compare(outcome, recorded):
            outcome.failures = [self._failure(finding, outcome) for finding in findings]
            if len(outcome.results) < len(outcome.answers):
                return outcome
        outcome.result = first if isinstance(first, Result) else None
        return outcome

    def play_one(self, run: Run, mode: Mode = EVERY_STEP) -> RunOutcome:
        return next(self.play([run], mode))

    def _failure(self, finding: Finding, outcome: RunOutcome) -> Failure:
        run, choices = outcome.run, finding.choices
        if len(choices or ()) < len(run.choices) or not run.picks:
            choices = list(run.choices)  # A refused choice is part of the run.
        seed = run.seed if self.seeded else None
        finding = finding.but(program=self.program.name, choices=choices, seed=seed)
        return Failure(finding, run, outcome.mode, outcome.results)


def until_unanswered(outcomes: Iterable[RunOutcome]) -> Iterator[RunOutcome]:
    """Up to and including the first run that an engine fails to answer."""
    for outcome in outcomes:
        yield outcome
        if outcome.result is None:
            return
