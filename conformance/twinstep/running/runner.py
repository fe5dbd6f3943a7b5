"""Playing runs on sources of results, and comparing them. Every job's runs pass through here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, Protocol

import msgspec

from ..comparison.comparator import Comparator
from ..engines.pool import EnginePool
from ..errors import JobError
from ..inputs.space import InputSpace
from ..model import (
    EVERY_STEP,
    FINAL_ONLY,
    Aborted,
    Cause,
    Failure,
    Finding,
    Mode,
    Program,
    Result,
    Run,
    RunOutcome,
)
from ..model.outcomes import Part, Piece
from ..model.runs import MAX_STEPS, Step, packed_size
from .long_runs import LongRun, steps_in
from .totals import FailureBudget

# A short run shrinks for at least this many steps, which a search for another route needs.
LEAST_SHRINK_STEPS = 3_000
MAX_EVIDENCE_BYTES = 2**18
MAX_HISTORY_RUNS = 200


class Source(Protocol):
    """Where results come from: an engine, a golden file, or an engine's earlier answers."""

    @property
    def name(self) -> str: ...

    def play(
        self, runs: Sequence[Run], mode: Mode, inputs: InputSpace, start: int = 0
    ) -> Iterator[Piece]:
        """For each run from `start` on, any number of parts and then its answer.

        The work may begin at once, in the background.
        """


@dataclass(frozen=True)
class Recorded:
    """A source that holds the results of the runs that it will be asked for."""

    name: str
    results: Sequence[Result | Iterable[Piece]]

    def play(
        self, runs: Sequence[Run], mode: Mode, inputs: InputSpace, start: int = 0
    ) -> Iterator[Piece]:
        for result in self.results[start:]:
            for piece in [result] if isinstance(result, Result) else result:
                if isinstance(piece, Result) and not mode.every_step:
                    piece = msgspec.structs.replace(piece, steps=piece.steps[-1:])
                yield piece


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
    retain: Callable[[Step], Step] = Step.without_vars
    """What is kept of the reference's early steps in a large run, once they are compared."""
    shrink_steps: int | None = None
    """How many steps may be played to shrink one failure. By default, that follows from its run."""
    least_shrink_steps: int = LEAST_SHRINK_STEPS
    follows_briefly: bool = False
    """Whether a difference is followed only a short way, as it is with `--shrink 0`."""
    tracing_seconds: list[float] = field(default_factory=list)
    """How long each search for places has taken. All the runners of a job share one list."""
    lists_variables: bool = False
    """Whether coverage needs the names of the variables that runs end with."""

    def only(self, names: Collection[str]) -> "Runner":
        return replace(self, pool=self.pool.only(names))

    def on_one_process(self, names: Iterable[str]) -> "Runner":
        """Keep these engines, in this order, on one process each, so that its history is known."""
        engines = {each.name: replace(each, clients=each.clients[:1]) for each in self.pool.engines}
        return replace(self, pool=EnginePool([engines[name] for name in dict.fromkeys(names)]))

    def unjudged(self) -> "Runner":
        """Keep the reference alone, and check nothing of its results."""
        return replace(self.only(self.pool.names[:1]), comparator=Comparator())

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

    def load_or_abort(self) -> None:
        """Load the program, for work that cannot go on unless every engine does."""
        if failures := self.load():
            raise Aborted(failures)

    def play(
        self, runs: Sequence[Run], mode: Mode = EVERY_STEP, recorded: Source | None = None
    ) -> Iterator[RunOutcome]:
        """Give each run's outcome, with its failures. `recorded` takes the reference's place."""
        sources = self._sources(recorded)
        names, done = [source.name for source in sources], 0
        while done < len(runs):
            streams = [source.play(runs, mode, self.inputs, done) for source in sources]
            for run, pieces in zip(runs[done:], zip(*streams, strict=False), strict=False):
                done += 1
                if Part not in map(type, pieces):
                    answers: dict[str, Any] = dict(zip(names, pieces, strict=False))
                    outcome = self.compared(RunOutcome(run, mode, answers), recorded is not None)
                    yield _after(runs, done - 1, outcome) if outcome.failures else outcome
                    continue
                arriving = dict(zip(names, zip(pieces, streams, strict=True), strict=True))
                long_run = LongRun(run, mode, arriving, self.retain)
                outcome = self._judged(*long_run.follow(self.comparator, recorded is not None))
                yield _after(runs, done - 1, outcome)
                if not long_run.read_to_its_end:
                    break

    def sampled(self, seed: int, numbers: Sequence[int], length: int) -> list[Run]:
        """Draw the runs of these numbers. The input space may play on the reference to do so."""
        return self.inputs.sampled(seed, numbers, length, self.seeded, self.look)

    def look(self, runs: Sequence[Run]) -> list[Result | None]:
        """Give the reference's final states, unjudged. Its failures show in the comparison."""
        results, budget = list[Result | None](), FailureBudget()
        for outcome in self.unjudged().play(runs, FINAL_ONLY):
            results.append(outcome.result)
            budget.charge(outcome.failures)
            if budget.spent:
                break
        return results + [None] * (len(runs) - len(results))

    def aligned_steps(
        self, run: Run, mode: Mode = EVERY_STEP, recorded: Source | None = None
    ) -> Iterator[dict[str, Step]]:
        """Give each step of a run of any length, by source, with nothing compared or kept.

        A source whose run has ended, or that has failed, is left out of the later steps.
        """
        sources = self._sources(recorded)
        streams = [steps_in(source.play([run], mode, self.inputs)) for source in sources]
        for steps in zip_longest(*streams):
            yield {source.name: step for source, step in zip(sources, steps, strict=True) if step}

    def _sources(self, recorded: Source | None) -> Sequence[Source]:
        return [recorded, *self.pool.engines] if recorded else self.pool.engines

    def compared(self, outcome: RunOutcome, recorded: bool = False) -> RunOutcome:
        return self._judged(outcome, self.comparator.compare(outcome, recorded))

    def _judged(self, outcome: RunOutcome, findings: list[Finding]) -> RunOutcome:
        [first, *_] = outcome.answers.values()
        if findings:
            outcome.failures = [self._failure(finding, outcome) for finding in findings]
            if len(outcome.results) < len(outcome.answers):
                return outcome
        outcome.result = first if isinstance(first, Result) else None
        return outcome

    def play_one(self, run: Run, mode: Mode = EVERY_STEP) -> RunOutcome:
        return next(self.play([run], mode))

    def _failure(self, finding: Finding, outcome: RunOutcome) -> Failure:
        if finding.engine not in outcome.results:
            finding = self.comparator.unanswered(finding)
        run, choices = outcome.run, finding.choices
        if len(choices or ()) < len(run.choices) or not run.picks:
            choices = list(run.choices)  # A refused choice is part of the run.
        seed = run.seed if self.seeded else None
        finding = finding.but(program=self.program.name, choices=choices, seed=seed)
        results = {name: _evidence(r, finding.step) for name, r in outcome.results.items()}
        return Failure(finding, run, outcome.mode, results, uncut=outcome.uncut)


def _after(runs: Sequence[Run], number: int, outcome: RunOutcome) -> RunOutcome:
    history = runs[max(0, number - MAX_HISTORY_RUNS) : number]
    outcome.failures = [replace(failure, histories=[history]) for failure in outcome.failures]
    return outcome


def _evidence(result: Result, step: int | None) -> Result:
    """Drop large states but those near the step, since a job keeps a failure of each kind."""
    if packed_size(result.steps) <= MAX_EVIDENCE_BYTES:
        return result
    centre = min(len(result.steps) - 1, MAX_STEPS if step is None else step)
    steps = [s if abs(n - centre) <= 1 else s.without_vars() for n, s in enumerate(result.steps)]
    return msgspec.structs.replace(result, steps=steps)


def slimmed(outcome: RunOutcome) -> RunOutcome:
    """Drop all packed states but the reference's last, so that many outcomes can be kept."""
    if (result := outcome.result) and packed_size(result.steps):
        result = msgspec.structs.replace(result, steps=result.steps[-1:])
        return RunOutcome(outcome.run, outcome.mode, {}, outcome.failures, result)
    return outcome


def until_unanswered(outcomes: Iterable[RunOutcome]) -> Iterator[RunOutcome]:
    """Give outcomes up to and including the first run that an engine fails to answer."""
    for outcome in outcomes:
        yield outcome
        if outcome.result is None:
            return
