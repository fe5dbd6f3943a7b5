"""What an engineer does with a first difference: follows it, and tries the other failing runs."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ..comparison.following import AlignedSteps, Follower
from ..comparison.tolerances import Tolerances
from ..engines.pool import EnginePool
from ..model import Failure, Finding, Run
from ..running.failing_runs import failing_runs
from ..running.runner import Runner
from ..state import DigestState, spelled_number

OTHER_RUNS = 24
WORK_ON_OTHER_RUNS = 150_000
STEPS_OF_OTHER_RUNS = 30_000
LATE_STEP = 3
GENERATOR = re.compile(r"rng|rand|seed|lcg|xorshift|generator", re.IGNORECASE)


def led_by_its_reference(pool: EnginePool, finding: Finding) -> EnginePool:
    """The first engine is not the reference where it is the odd one out."""
    return EnginePool(sorted(pool.engines, key=lambda engine: engine.name != finding.reference))


def pair_of(pool: EnginePool, finding: Finding) -> EnginePool:
    pool = led_by_its_reference(pool, finding)
    return pool.only([pool.names[0], finding.engine])


def followed(
    finding: Finding, tolerances: Tolerances, own: AlignedSteps, others: Iterable[AlignedSteps] = ()
) -> Finding:
    """The finding with what its own run and the others show. Those are read only if needed."""
    follower = Follower(finding, tolerances).follow(own)
    if finding.cause:  # It says more than any pattern.
        return follower.explained().but(pattern=None, hint=None)
    examined: list[Follower] = []
    work = WORK_ON_OTHER_RUNS
    for steps in islice(others, OTHER_RUNS) if follower.showed_it else ():
        examined.append(Follower(finding.but(step=None), tolerances, work // 4).follow(steps))
        work -= work // 4 - examined[-1].work_left
        if work <= 0:
            break
    return follower.explained(examined)


def from_its_results(failure: Failure, tolerances: Tolerances) -> Finding:
    """For a failure that is not simply played again, such as a self-check's."""
    finding = failure.finding
    names = [name for name in (finding.reference, finding.engine) if name in failure.results]
    results = [failure.results[name] for name in names if name]
    if len({*names}) < 2 or isinstance(results[0].steps[-1].vars, DigestState):
        return finding
    rows = zip(*(result.steps for result in results), strict=False)
    steps = (dict(zip(map(str, names), row, strict=True)) for row in rows)
    return followed(finding, tolerances, enumerate(steps, results[0].first_step()))


def examined(runner: Runner, finding: Finding, run: Run, others: list[Run]) -> Finding:
    """`run` starts with the finding's choices, and goes on."""
    pair = runner.only([finding.reference or "", finding.engine])
    steps = (enumerate(pair.aligned_steps(other)) for other in others)
    return followed(
        finding, runner.comparator.tolerances, enumerate(runner.aligned_steps(run)), steps
    )


def going_on(failure: Failure, found: Failure, whole: Run) -> Run:
    """The shrunk run, and then what followed the difference in the run that was `found`."""
    if failure.run.picks or failure.finding.step is None or found.finding.step is None:
        return failure.run
    rest = whole.between(found.finding.step, None)
    choices = [*failure.run.choices[: failure.finding.step], *rest.choices]
    return Run(choices, rest.picks, whole.seed)


def other_runs(origin: Failure) -> Iterator[Run]:
    """The first of the runs that failed in this way, as far as they are worth playing."""
    steps = 0
    for _, run in islice(failing_runs(origin), OTHER_RUNS):
        if steps < STEPS_OF_OTHER_RUNS:
            yield run
        steps += run.length()


def with_advice(runner: Runner, finding: Finding) -> Finding:
    """A draw on one side shows only when a later draw is used, which may be long after."""
    unexplained = not (finding.pattern or finding.cause or finding.mark or finding.advice)
    if not (unexplained and finding.differences and runner.seeded and finding.actual_steps):
        return finding
    reported = any(map(GENERATOR.search, finding.actual_steps[-1].vars))
    numbers = [*map(spelled_number, (finding.expected, finding.actual))]
    a_slip = None not in numbers and abs((numbers[0] or 0) - (numbers[1] or 0)) == 1
    if reported or a_slip or (finding.step or 0) < LATE_STEP:
        return finding
    return finding.but(
        advice=f"nothing that is reported differs before step {finding.step}, so the cause may lie"
        " in state that is not. If the game has a random generator, report its state in vars, or"
        " pass each draw through mark(label, value)."
    )
