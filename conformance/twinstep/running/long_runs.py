"""Comparing a run that arrives in parts, in memory that does not grow with its states."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec.structs import replace

from ..comparison.comparator import Comparator
from ..comparison.excerpts import STEPS_BEFORE
from ..model.findings import Finding
from ..model.outcomes import Answer, Part, Piece, RunOutcome
from ..model.runs import MAX_STEPS, Mode, Result, Run, Step, packed_size

# A run whose states take less than this is compared whole, as if it had come in one reply.
WINDOW_BYTES = 4 * 2**20


class _Arriving:
    """What one source has sent of the run."""

    def __init__(self, first: Piece, rest: Iterator[Piece]) -> None:
        self.steps: list[Step] = []
        self.choices: list[str] = []
        self.answer: Answer | None = None
        self.unread_bytes = 0
        self._rest = chain([first], rest)

    def pull(self) -> None:
        piece = next(self._rest)
        if not isinstance(piece, Finding):
            self.steps += piece.steps
            self.choices += piece.choices
            self.unread_bytes += packed_size(piece.steps)
        if not isinstance(piece, Part):
            self.answer = piece

    def between(self, start: int, end: int | None) -> Answer:
        """Those steps as a result of their own. With no `end`, it goes on to the run's end."""
        if end is not None and not (isinstance(self.answer, Result) and len(self.steps) <= end):
            return Result(self.steps[start:end], self.choices[start : end - 1])
        assert self.answer
        if isinstance(self.answer, Finding):
            return self.answer
        return replace(self.answer, steps=self.steps[start:], choices=self.choices[start:])


class LongRun:
    """Compares a window of steps at a time, each as if it were a run of its own.

    Every step is compared before `retain` replaces it. The run stops at its first failure, and the
    outcome is then that of the run up to just past it, wherever the parts happened to end. An
    engine that fails to answer stops the run only if no two sources are left to compare.
    """

    def __init__(
        self,
        run: Run,
        mode: Mode,
        streams: dict[str, tuple[Piece, Iterator[Piece]]],
        retain: Callable[[Step], Step],
    ) -> None:
        self._run, self._mode, self._retain = run, mode, retain
        self._sources = {name: _Arriving(*stream) for name, stream in streams.items()}
        self._answering = dict(self._sources)
        self._start: Step | None = None
        self._compared = self._kept_from = 0

    @property
    def read_to_its_end(self) -> bool:
        return all(source.answer for source in self._sources.values())

    def follow(self, comparator: Comparator, recorded: bool) -> tuple[RunOutcome, list[Finding]]:
        sources = self._answering.values()
        looks_back = [rule.looks_back for rule in comparator.rules]
        overlap = max([STEPS_BEFORE + 1, *(MAX_STEPS if n is None else n for n in looks_back)])
        while True:
            going = [source for source in sources if not source.answer]
            start, end = max(0, self._compared - overlap), min(len(s.steps) for s in sources)
            large = max(source.unread_bytes for source in sources) > WINDOW_BYTES
            failed = [n for n, s in self._answering.items() if isinstance(s.answer, Finding)]
            if going and large and end > self._compared:
                # Each source must be coherent so far, but none is at its end yet.
                findings = self._compare(comparator, recorded, start, end, whole=False)
                if findings:
                    return self._up_to(findings, end)
                self._drop(end, end - overlap)
            elif failed and (not going or large):
                for name in failed:
                    del self._answering[name]
                if len(sources) < 2:
                    answers = {n: s.between(0, None) for n, s in self._sources.items() if s.answer}
                    return RunOutcome(self._run, self._mode, answers), self._unanswered()
            elif not going:
                findings = self._compare(comparator, recorded, start, None, whole=True)
                if findings and self._compared:
                    return self._up_to(findings, None)
                return self._outcome(self._sources, 0, None), self._unanswered() + findings
            elif large and end < min(len(source.steps) for source in going):
                # One source has ended and another goes on, perhaps for very long.
                comparing = Comparator(comparator.tolerances)
                findings = self._compare(comparing, recorded, start, end + 1, whole=True)
                if findings:
                    return self._up_to(findings, end + 1)
                going[0].pull()
            else:
                min(going, key=lambda source: len(source.steps)).pull()

    def _unanswered(self) -> list[Finding]:
        """The failures of the engines that are no longer compared."""
        answers = (s.answer for name, s in self._sources.items() if name not in self._answering)
        return [answer for answer in answers if isinstance(answer, Finding)]

    def _outcome(self, sources: dict[str, _Arriving], start: int, end: int | None) -> RunOutcome:
        run = self._run.between(start, None if end is None else end - 1)
        answers = {name: source.between(start, end) for name, source in sources.items()}
        return RunOutcome(run, self._mode, answers)

    def _compare(
        self, comparator: Comparator, recorded: bool, start: int, end: int | None, whole: bool
    ) -> list[Finding]:
        window = self._outcome(self._answering, start, end)
        window.start = self._start = self._start or [*self._answering.values()][-1].steps[0]
        if not whole:
            window.answers = {
                name: Result(r.steps, r.choices) for name, r in window.results.items()
            }
        findings = comparator.compare(window, recorded)
        earlier = next(iter(self._answering.values())).choices[:start] if findings else []
        return [finding.after(earlier) if start else finding for finding in findings]

    def _up_to(self, findings: list[Finding], end: int | None) -> tuple[RunOutcome, list[Finding]]:
        findings = self._unanswered() + findings
        steps = [finding.step for finding in findings if finding.step is not None]
        if len(steps) == len(findings) and (end or math.inf) > max(steps) + 1:
            end = max(steps) + 1
        cut = [f.but(choices=f.choices and f.choices[: end and end - 1]) for f in findings]
        outcome = self._outcome(self._answering, 0, end)
        answers = {each.engine: each for each in self._unanswered()} | outcome.answers
        outcome.answers = {name: answers[name] for name in self._sources}
        return replace(outcome, uncut=self._run), cut

    def _drop(self, compared: int, kept_from: int) -> None:
        for number, source in enumerate(self._answering.values()):
            retain, steps = Step.without_vars if number else self._retain, source.steps
            for index in range(self._kept_from, kept_from):
                step = retain(steps[index])
                steps[index] = steps[index - 1] if index and steps[index - 1] == step else step
            source.unread_bytes = packed_size(steps[compared:])
        self._compared, self._kept_from = compared, max(self._kept_from, kept_from)


def steps_in(pieces: Iterable[Piece]) -> Iterator[Step]:
    """The steps of one run, as far as the source gets."""
    for piece in pieces:
        if not isinstance(piece, Finding):
            yield from piece.steps
        if not isinstance(piece, Part):
            return
