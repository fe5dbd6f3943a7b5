"""Holding engines to the checksums that a recorded run stored."""

from ..comparison.checksums import checksum_in, in_its_base, unlike_stored
from ..formats.runs import RecordedRun
from ..model import Failure, Finding, Result, Run, Step
from ..model.checksums import Checksum
from ..model.conditions import AboutChecksum, StoredChecksum
from ..text import counted
from .runner import Runner
from .totals import Totals

USUAL_NAME = Checksum("checksum")
"""Where a recorded run's checksums are looked for, if the user has declared no variable."""


def failure_under(
    condition: AboutChecksum, runner: Runner, run: Run, finding: Finding, last: Step
) -> Failure:
    """Make the failure of a finding about the state `last`, in which the run ends."""
    finding = finding.but(
        program=runner.program.name,
        choices=[*run.choices],
        seed=run.seed if runner.seeded else None,
        step=run.length(),
        condition=condition,
    )
    results = {finding.engine: Result([last], [*run.choices])}
    return Failure(finding, run, results=results, condition=condition)


def check_stored(runner: Runner, totals: Totals, recorded: RecordedRun, run: Run) -> None:
    """Add each engine's first checksum that is not as stored. The run then counts as failed."""
    name, stored = recorded.name, recorded.checksums
    declared = runner.comparator.tolerances.checksum
    checksum, agreeing = declared or USUAL_NAME, {*runner.pool.names}
    if run.picks and (result := runner.look([run])[0]):
        taken = Run(result.choices, seed=run.seed)
    else:
        taken = run
    last_agreed: dict[str, int] = {}
    reached = 0
    for number, steps in enumerate(runner.aligned_steps(taken.prefix(len(stored) - 1))):
        reached = number + 1
        if (written := stored[number]) is None:
            continue
        for engine in (each for each in steps if each in agreeing):
            step = steps[engine]
            actual = checksum_in(step.state, checksum)
            if not declared and actual is None:
                totals.errors.append(
                    f"{name} holds checksums; name the variable that they are of with --checksum"
                )
                return
            value = in_its_base(written, actual, recorded.bases)
            if not (finding := unlike_stored(engine, step, checksum, value)):
                last_agreed[engine] = number
                continue
            agreeing.remove(engine)
            if engine in last_agreed:
                finding = finding.with_detail(f"it last agreed at step {last_agreed[engine]:,}")
            condition = StoredChecksum(checksum=checksum, stored=value)
            totals.add_failure(
                failure_under(condition, runner, taken.prefix(number), finding.but(case=name), step)
            )
            totals.failed_already.append(run)
    if unchecked := sum(value is not None for value in stored[reached : run.length() + 1]):
        totals.errors.append(
            f"{name}: the engines stop before {counted(unchecked, 'stored checksum')}"
        )
