"""The suite's recorded runs, as cases."""

from functools import cache, partial

from ....comparison.comparator import Comparator
from ....engines.client import EngineFailure
from ....engines.pool import EnginePool
from ....errors import JobError
from ....formats.golden import GoldenFile, open_golden
from ....golden.check import play_rows
from ....inputs.space import InputSpace
from ....model import EVERY_STEP, Program
from ....resources import GOLDEN
from ....running.runner import Runner
from ....running.totals import Totals
from ....suite.case import Attempt, Case
from ..diagnosis.diagnose import explain_run
from ..loading import logic_of, read_story, story_of
from ..sample_op import STRATEGIES, verify_sample

STORY = GOLDEN / "stories" / "lighthouse.json"


@cache
def recording(strategy: str) -> tuple[Program, GoldenFile]:
    program = read_story(STORY)
    golden = open_golden(GOLDEN / "recorded" / f"lighthouse-{strategy}.golden.jsonl")
    if golden.header.logic_hash != logic_of(story_of(program)).hash:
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


def _replay(program: Program, golden: GoldenFile, pool: EnginePool) -> Attempt:
    inputs, totals = InputSpace(), Totals()
    runner = Runner(pool, program, Comparator(inputs=inputs, needs_digests=True), seeded=False)
    pool.client.load(program.text)
    play_rows(runner, {pool.names[0]: totals}, golden.rows(), golden.header.rows, EVERY_STEP)
    if not totals.counts.failed:
        return Attempt()
    failure = totals.failures()[0]
    finding = failure.finding.but(occurrences=totals.counts.failed, detail=f"story: {program.name}")
    if failure.unanswered:
        raise EngineFailure(finding)
    cause = explain_run(program.text, failure.run, failure.mode, failure.results[finding.engine])
    return Attempt(finding.caused_by(cause) if cause else finding)


def _sample(program: Program, golden: GoldenFile, pool: EnginePool) -> Attempt:
    pool.client.load(program.text)
    finding = verify_sample(pool.client, golden)
    return Attempt(finding and finding.but(detail=f"story: {program.name}"))
