"""The suite's recorded runs, as cases."""

from functools import cache, partial

from ...engines.failure import EngineFailure
from ...engines.team import Team
from ...errors import JobError
from ...family import Program
from ...golden.file import GoldenFile, open_golden
from ...golden.verify import verify_rows, verify_sample
from ...panel.panel import Panel
from ...resources import GOLDEN
from ..family import StoryFamily
from ..loading import read_story
from .case import Attempt, Case

STORY = GOLDEN / "stories" / "lighthouse.json"
# Listed, not found by a pattern, so that a lost file is an error and not a smaller suite.
STRATEGIES = ("deterministic", "random", "greedy", "cover")


@cache
def recording(strategy: str) -> tuple[Program, GoldenFile]:
    program = read_story(STORY)
    golden = open_golden(GOLDEN / "recorded" / f"lighthouse-{strategy}.golden.jsonl")
    if golden.header.logic_hash != StoryFamily().logic(program).hash:
        raise JobError(
            f"the logic of {STORY} has changed since {golden.path.name} was recorded;"
            f" run `twinstep golden update {golden.path.parent}`"
        )
    return program, golden


def recorded_cases() -> list[Case]:
    cases = []
    for strategy in STRATEGIES:
        program, golden = recording(strategy)
        cases += [
            Case(
                f"stories/lighthouse-{strategy}",
                ("play.results",),
                "A mistake that shows only in a story of real size.",
                partial(_replay, program, golden),
                ("load", "play"),
            ),
            Case(
                f"strategies/lighthouse-{strategy}",
                (f"strategy.{strategy}",),
                "A mistake that shows only in a long sample.",
                partial(_sample, program, golden),
                ("load", "sample"),
            ),
        ]
    return cases


def _replay(program: Program, golden: GoldenFile, team: Team) -> Attempt:
    panel = Panel(team, StoryFamily(), program)
    team.engines[0].seats[0].player.load(program.text)
    [tally] = verify_rows(panel, golden.rows(), golden.header.rows).values()
    if not tally.counts.failed:
        return Attempt()
    flaw = tally.flaws()[0]
    finding = flaw.finding.but(occurrences=tally.counts.failed, detail=f"story: {program.name}")
    if flaw.unanswered:
        raise EngineFailure(finding)
    cause = panel.family.explain(program, flaw.run, flaw.mode, flaw.results[finding.engine])
    return Attempt(finding.caused_by(cause) if cause else finding)


def _sample(program: Program, golden: GoldenFile, team: Team) -> Attempt:
    session = team.engines[0].seats[0].session
    session.load(program.text)
    finding = verify_sample(session, golden)
    return Attempt(finding and finding.but(detail=f"story: {program.name}"))
