"""Whether a wrong answer is the engine's only answer."""

from ...engines.failure import EngineFailure
from ...engines.team import Team
from ...findings import Cause, Finding
from ...text import command_line
from .case import Attempt, Case

FRESH_PROCESSES = 4
CARRIED_OVER = Cause(
    "state-carried-over",
    "play.fresh-start",
    "state is carried over from earlier requests; fresh processes answer this case rightly.",
    "build each run's state anew, and let `load` replace everything that it keeps.",
)


def unsteady(team: Team, case: Case, first: Attempt) -> Finding | None:
    """A finding of nondeterminism, if the case is answered differently in fresh processes."""
    assert first.finding and first.evidence
    again = []
    for _ in range(FRESH_PROCESSES):
        team.restart()
        try:
            again.append(case.attempt(team))
        except EngineFailure:
            return None
    if all(attempt.evidence == first.evidence for attempt in again):
        return None
    finding = first.finding.but(kind="nondeterministic")
    if all(attempt.finding is None for attempt in again):
        # The case alone would pass, so it takes the whole suite to see this.
        everything = command_line(["twinstep", "check", *team.options()])
        return finding.caused_by(CARRIED_OVER).but(reproduce=everything)
    message = f"{finding.message}, and its answer varies from one process to the next"
    return finding.but(message=message, rule="play.repeatable")
