"""The phase of `diff` in which each engine is checked against itself."""

from dataclasses import dataclass, replace

from ..errors import JobError
from ..family import Family
from ..model.conditions import MAX_ROLLBACK
from ..running.runner import Runner
from ..running.sampling import FULL_LENGTH_PICKS
from ..running.totals import Totals
from ..self_checks.counting import check_against_themselves
from ..self_checks.plans import LIGHT
from .job import number
from .settings import SamplingSettings

DEFAULT_RUNS = 40
MAX_RUNS = 10_000
# The runs' inputs are all held at once.
MAX_INPUTS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class SelfChecksSettings(SamplingSettings):
    self_checks: int | None = number(
        None,
        f"Runs on which each engine is checked against itself. By default up to {DEFAULT_RUNS},"
        " within a budget.",
        0,
        MAX_RUNS,
    )
    rollback: int = number(0, "In the self-checks, roll back up to N steps.", 0, MAX_ROLLBACK)

    def validate(self) -> None:
        super().validate()
        if self.rollback and self.self_checks == 0:
            raise JobError("--rollback is a self-check, so it cannot go with --self-checks 0")
        if (self.self_checks or 0) * self.max_steps > MAX_INPUTS:
            raise JobError(
                f"--self-checks times --max-steps may be at most {MAX_INPUTS:,};"
                " for more, use `twinstep selfcheck`"
            )


def self_checked(
    settings: SelfChecksSettings, sampled: int, family: Family, runner: Runner, totals: Totals
) -> None:
    """Check each engine against itself, on the job's first recorded and `sampled` runs."""
    count, effort = settings.self_checks, LIGHT
    if count == 0:
        totals.notes.append("no engine was checked against itself, as --self-checks is 0")
        return
    if count is None:
        count, effort = DEFAULT_RUNS, family.self_check_effort
        sampled = min(sampled, max(2, FULL_LENGTH_PICKS // settings.max_steps))
    else:
        effort, sampled = replace(effort, first_runs=count), sampled and count
    effort = replace(effort, rollback=settings.rollback, bounded=settings.self_checks is None)
    runs = [run for _, run in totals.recorded[: count - min(sampled, count // 2)]]
    numbers = range(min(sampled, count - len(runs)))
    if runs := runs + runner.sampled(settings.seed, numbers, settings.max_steps):
        check_against_themselves(runner, totals, runs, effort)
