"""A team with a program loaded, and a referee."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..engines.player import Results
from ..engines.team import Team
from ..errors import JobError
from ..family import Family, Program
from ..findings import Finding
from ..judge.compare import mismatch
from ..judge.referee import Referee
from ..judge.rules import Rule
from ..judge.tolerances import EXACT, Tolerances
from ..runs import EVERY_STEP, Mode, Result, Run


@dataclass(frozen=True)
class Flaw:
    """A finding with its evidence."""

    finding: Finding
    run: Run
    mode: Mode
    results: dict[str, Result]
    """By engine. An engine that failed to answer has none."""

    @property
    def unanswered(self) -> bool:
        return self.finding.engine not in self.results


@dataclass
class Batch:
    results: list[Result]
    """The reference's, for the leading runs that every engine answered."""
    flaws: dict[int, list[Flaw]] = field(default_factory=dict)
    """By position. Flaws at `len(results)` are failures to answer, which ended the batch."""


@dataclass(frozen=True)
class Expected:
    """Recorded results, which take the place of a reference engine."""

    source: str
    results: Sequence[Result]


@dataclass(frozen=True)
class Panel:
    team: Team
    family: Family
    program: Program
    tolerances: Tolerances = EXACT
    rules: Sequence[Rule] = ()
    options: Sequence[str] = ()
    """Further words that a command needs to reproduce a finding."""

    @property
    def names(self) -> list[str]:
        return [engine.name for engine in self.team.engines]

    @property
    def masks(self) -> int:
        """How many button masks are on offer without being listed."""
        return self.team.engines[0].hello.masks

    def only(self, names: Sequence[str]) -> "Panel":
        return replace(self, team=Team([e for e in self.team.engines if e.name in names]))

    def load(self) -> list[Finding]:
        """Load the program. Raises JobError when every engine refuses it."""
        failures = self.team.load(self.program.text)
        refusals = [name for name, failure in failures.items() if _is_refusal(failure.code)]
        if refusals == self.names:
            reasons = "".join(f"\n{name} {failures[name].finding.message}" for name in refusals)
            raise JobError(
                f"{self.program.name}: no engine loads it, so nothing was compared{reasons}"
            )
        loaded = [name for name in self.names if name not in failures]
        findings = []
        for name, failure in failures.items():
            finding = failure.finding.but(program=self.program.name, field="load")
            if name in refusals and loaded:
                message = f"fails to load a program that {loaded[0]} loads: it {finding.message}"
                finding = finding.but(kind="mismatch", message=message, reference=loaded[0])
            findings.append(finding)
        return findings

    def judge(
        self, runs: Sequence[Run], mode: Mode = EVERY_STEP, expected: Expected | None = None
    ) -> Batch:
        """Play the runs on every engine, up to the first that one fails to answer."""
        if mode.save_restore:
            return self._judge_saves(runs, mode)
        played = dict(zip(self.names, self.team.play(runs, mode), strict=True))
        if expected:
            played = {expected.source: Results(list(expected.results)), **played}
        referee = Referee(
            list(played),
            self.masks,
            self.family.needs_digests,
            self.tolerances,
            self.rules,
            bool(expected),
        )
        batch = self._answered(runs, mode, played)
        columns = [results.results for results in played.values()]
        for index, results in enumerate(zip(*columns, strict=False)):
            if findings := referee.judge(runs[index], results, mode):
                by_engine = dict(zip(played, results, strict=True))
                batch.flaws[index] = [self.flaw(f, runs[index], mode, by_engine) for f in findings]
        return batch

    def flaw(self, finding: Finding, run: Run, mode: Mode, results: dict[str, Result]) -> Flaw:
        if len(finding.choices or ()) < len(run.choices) or not run.picks:
            finding = finding.but(choices=list(run.choices))  # A refused choice is part of the run.
        seed = run.seed if self.family.seeded else None
        return Flaw(finding.but(program=self.program.name, seed=seed), run, mode, results)

    def _judge_saves(self, runs: Sequence[Run], mode: Mode) -> Batch:
        """Each engine against its own plain play. All must list the feature."""
        plain = dict(zip(self.names, self.team.play(runs, EVERY_STEP), strict=True))
        if any(results.failure for results in plain.values()):
            return self._answered(runs, mode, plain)
        saved = dict(zip(self.names, self.team.play(runs, mode), strict=True))
        for results in saved.values():
            if failure := results.failure:
                message = f"when asked to save and restore its state, it {failure.message}"
                results.failure = failure.but(message=message, rule="play.save-restore")
        batch = self._answered(runs, mode, saved)
        for index in range(len(batch.results)):
            for name in self.names:
                ours, theirs = plain[name].results[index], saved[name].results[index]
                if finding := mismatch(name, "plain play", ours, theirs, self.tolerances):
                    message = "differs from its own plain play when it saves and restores its state"
                    finding = finding.but(message=message, rule="play.save-restore")
                    flaw = self.flaw(finding, runs[index], mode, {name: theirs})
                    batch.flaws.setdefault(index, []).append(flaw)
        return batch

    def _answered(self, runs: Sequence[Run], mode: Mode, played: dict[str, Results]) -> Batch:
        count = min(len(results.results) for results in played.values())
        batch = Batch(next(iter(played.values())).results[:count])
        others = {n: r.results[count] for n, r in played.items() if len(r.results) > count}
        for results in played.values():
            if results.failure and len(results.results) == count:
                flaw = self.flaw(results.failure, runs[count], mode, others)
                batch.flaws.setdefault(count, []).append(flaw)
        return batch


def _is_refusal(code: str | None) -> bool:
    return code not in (None, "unknown_op")
