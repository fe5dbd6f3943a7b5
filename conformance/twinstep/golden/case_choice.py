"""Choosing the few cases that between them show what a survey saw."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..comparison.comparator import Comparator
from ..comparison.rules import Rule
from ..formats.golden_cases import RUNGS, CaseRow, Rung, rung_of
from ..formats.golden_rows import to_run
from ..model import Aborted, Result, Run
from ..model.runs import PlainResult
from ..running.runner import Runner
from ..text import counted
from ..triage.limits import Budget
from ..triage.rerun import with_replay_command
from ..triage.scenario import Scenario, cut_at_its_step
from ..triage.shrink import shrunk
from .behaviours import BEFORE_ENDINGS, Behaviour
from .survey import Candidate, Detail, Survey

RUNG_LINES: dict[Rung, int] = {"choices": 200, "bounds": 100, "endings": 100, "checksum": 30}
"""The lines up to which a rung takes further cases. Each may be in the diff of a changed rule."""
ESSENTIAL_LINES = 1_000
"""The same for an ending, and for a kind of choice or a field that no case of the rung has yet."""
LONG_RUNS, LONG_LINES = 8, 300
SHRINK_PLAYS, LEAST_SHRINK_STEPS = 20, 500
"""Shrinking a case may play it this often. It starts from the shortest run of the whole search."""
MAX_NAME = 60
LONG_RUN = "a long run"


@dataclass(frozen=True)
class ChosenCase:
    name: str
    shows: str
    run: Run


class CaseChoice:
    """The cases of a file. Those that it held already stay as they are wherever they can.

    Given its own cases and the same survey, it adds and changes nothing.
    """

    def __init__(self, runner: Runner, survey: Survey, has_checksum: bool) -> None:
        self._runner, self._survey = runner, survey
        self._rungs = [rung for rung in RUNGS if has_checksum or rung != "checksum"]
        self._cases: list[ChosenCase] = []
        self._shown: dict[Rung, set[Behaviour]] = {rung: set() for rung in RUNGS}
        self._taken: set[str] = set()
        self.remarks: list[str] = []
        """What became of each earlier case that could not be kept."""

    def choose(self, earlier: Sequence[CaseRow]) -> list[ChosenCase]:
        self._taken = {row.name for row in earlier}
        for row in earlier:
            self._carry_over(row)
        survey = self._survey
        shortest_first = sorted(survey.shortest, key=lambda each: survey.shortest[each].length())
        # Each ending gets the case with its name before another case can show it in passing.
        shortest_first.sort(key=lambda each: each.rung == "endings" and not each.is_an_ending)
        commonest_first = sorted(shortest_first, key=lambda each: -survey.runs_showing[each])
        for behaviours, is_due in (
            (shortest_first, self._is_essential),
            (commonest_first, self._has_room),
        ):
            for behaviour in behaviours:
                rung = behaviour.rung
                if rung in self._rungs and behaviour not in self._shown[rung] and is_due(behaviour):
                    self._add(self._name(behaviour), str(behaviour), self._shrunk(behaviour))
        if self._has_room_for_long_runs(share=0.5):  # So that a run cut short adds no other.
            self._add_long_runs()
        return sorted(self._cases, key=lambda case: RUNGS.index(rung_of(case.name)))

    def summary(self) -> str:
        seen = {each for each in self._survey.shortest if each.rung != "checksum"}
        shown = seen & set().union(*self._shown.values())
        return f"its cases show {len(shown):,} of the {counted(len(seen), 'behaviour')} seen"

    def _carry_over(self, row: CaseRow) -> None:
        run, rung = to_run(row), rung_of(row.name)
        result = self._play(run)
        own = [each for each in self._behaviours(result).items() if each[0].rung == rung]
        still_seen = (b for b in self._survey.shortest if (b.rung, str(b)) == (rung, row.shows))
        behaviour, length = next(still_seen, None), len(result.choices)
        why = "no longer shows what it is named for"
        if result.error:
            why = f"can no longer be played past step {length}"
        elif result.ending and rung in BEFORE_ENDINGS:
            why, own = "now reaches an ending", []
        if rung not in self._rungs:
            self.remarks.append(f"{row.name} is dropped, as the game has no checksum")
        elif not result.error and (rung == "long" or row.shows in (str(b) for b, _ in own)):
            self._add(row.name, row.shows, run)
        elif behaviour:
            self._add(row.name, row.shows, self._shrunk(behaviour))
            self.remarks.append(f"{row.name} {why}, so its choices are replaced")
        elif rung == "long" and 2 * length >= run.length():
            self._add(row.name, row.shows, run.prefix(length))
            self.remarks.append(f"{row.name} {why}, so it now stops there")
        elif rung == "choices" and own and not result.error:
            # Its last choice now changes another set of fields.
            self._add(row.name, str(max(own, key=lambda each: each[1])[0]), run)
        else:
            self.remarks.append(f"{row.name} {why}, so it is dropped")

    def _add(self, name: str, shows: str, run: Run) -> None:
        self._cases.append(ChosenCase(name, shows, run))
        self._taken.add(name)
        self._shown[rung_of(name)].update(self._behaviours(self._play(run)))

    def _lines(self, rung: Rung) -> int:
        return sum(1 + case.run.length() for case in self._cases if rung_of(case.name) == rung)

    def _is_essential(self, behaviour: Behaviour) -> bool:
        rung = behaviour.rung
        alike = [b for b in self._shown[rung] if (b.rung, b.subject) == (rung, behaviour.subject)]
        if rung == "checksum":
            is_new = all((b.rung, b.action) != (rung, behaviour.action) for b in self._shown[rung])
        elif behaviour.action.startswith("is ") and not behaviour.is_an_ending:
            is_new = behaviour.action == "is below zero"
        else:
            is_new = not alike or not {*behaviour.fields} <= {f for b in alike for f in b.fields}
        return is_new and self._lines(rung) < ESSENTIAL_LINES

    def _has_room(self, behaviour: Behaviour) -> bool:
        most = RUNG_LINES.get(behaviour.rung, 0)
        return self._lines(behaviour.rung) + self._survey.shortest[behaviour].length() < most

    def _has_room_for_long_runs(self, share: float = 1) -> bool:
        count = sum(rung_of(case.name) == "long" for case in self._cases)
        return count < share * LONG_RUNS and self._lines("long") < share * LONG_LINES

    def _add_long_runs(self) -> None:
        """Take the longest run, and then each that shows the most new details for its length."""
        candidates = self._survey.candidates
        covered: set[Detail] = set()

        def gain(candidate: Candidate) -> float:
            return len(candidate.details.keys() - covered) / (candidate.run.length() + 10)

        best = max(candidates, key=lambda each: (each.run.length(), gain(each)))
        while self._has_room_for_long_runs() and gain(best) and best.run.length():
            covered |= best.details.keys()
            if all(case.run != best.run for case in self._cases):
                self._add(self._unused(lambda n: f"long/run-{n}"), LONG_RUN, best.run)
            best = max(candidates, key=gain)

    def _name(self, behaviour: Behaviour) -> str:
        """Name a case for its behaviour, less the fields that every step changes."""
        fields = [each for each in behaviour.fields if not self._survey.always_changes(each)]
        action = behaviour.action.removeprefix("is ")
        if behaviour.is_an_ending or (behaviour.fields and not fields):
            action = ""
        words = " ".join([behaviour.subject.removeprefix("the "), action, *fields])
        words = re.sub(r"\[\*\]|\.?\*", "", words)
        name = "-".join(re.findall(r"[\w.+]+", words))[:MAX_NAME].strip("-.") or "case"
        return self._unused(lambda n: f"{behaviour.rung}/{name}" + (f"-{n}" if n > 1 else ""))

    def _unused(self, numbered: Callable[[int], str]) -> str:
        names: Iterator[str] = map(numbered, range(1, len(self._taken) + 2))
        return next(name for name in names if name not in self._taken)

    def _behaviours(self, result: Result) -> dict[Behaviour, int]:
        return self._survey.observer.shown(result, self._survey.bounds)

    def _play(self, run: Run) -> Result:
        outcome = self._runner.unjudged().play_one(run)
        if outcome.result is None:
            raise Aborted([with_replay_command(self._runner, outcome.failures[0].finding)])
        return outcome.result

    def _shrunk(self, behaviour: Behaviour) -> Run:
        """Shrink the behaviour's run, as if to show it were to break a rule."""
        run, runner = self._survey.shortest[behaviour], self._runner.unjudged()

        def first_step(result: PlainResult) -> int | None:
            return self._behaviours(result).get(behaviour)

        rules = [Rule("behaviour", str(behaviour), first_step)]
        runner = replace(runner, comparator=Comparator(inputs=runner.inputs, rules=rules))
        failures = runner.play_one(run).failures if run.length() else ()
        if not failures or failures[0].finding.kind != "rule":
            return run
        failure = cut_at_its_step(failures[0])
        steps = max(LEAST_SHRINK_STEPS, SHRINK_PLAYS * run.length())
        budget = Budget(steps if runner.shrink_steps is None else runner.shrink_steps)
        run = shrunk(Scenario.of(runner, failure), failure, budget).run
        # A case that starts as the first one does needs no values on its first line.
        usual = Run(run.choices, seed=self._cases[0].run.seed) if self._cases else run
        return usual if self._behaviours(self._play(usual)).get(behaviour) == run.length() else run
