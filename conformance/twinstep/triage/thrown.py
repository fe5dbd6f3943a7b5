"""What a function threw. Kits give it as a mark, so that it is never compared or recorded."""

import os

from ..comparison.marks import THROWN
from ..engines.environment import Secrets
from ..model import Finding, Mode, Run
from ..running.runner import Runner
from ..state import unpack
from ..text import clipped

THROWS = "throws"


def with_thrown(runner: Runner, finding: Finding) -> Finding:
    """Add what each engine threw to the finding's outcomes."""
    outcomes, run = {**(finding.outcomes or {})}, Run((finding.choices or [])[: finding.step])
    for name in runner.pool.names:
        if outcomes.get(name) == THROWS and (thrown := thrown_in(runner.only([name]), run)):
            outcomes[name] = f"{THROWS} {thrown}"
    return finding.but(outcomes=outcomes or None)


def thrown_in(runner: Runner, run: Run) -> str | None:
    """Play the run on the first engine, and give what its last call threw, if the kit says."""
    result = runner.unjudged().play_one(run, Mode(marks=True)).result
    for mark in result.steps[-1].state.marks if result else ():
        if mark.label == THROWN:
            secrets = Secrets({**os.environ, **runner.pool.client.spec.environment})
            return clipped(secrets.masked(str(unpack(mark.value)).encode()).decode(), 300)
    return None
