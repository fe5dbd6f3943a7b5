"""What a function threw. Kits give it as a mark, so that it is never compared or recorded."""

from collections.abc import Iterator
from itertools import islice

from ..comparison.marks import THROWN
from ..model import Finding, Mode, Run, Step
from ..running.runner import Runner
from ..state import unpack
from ..text import clipped

THROWS = "throws"
SHOWN_THROWS = 10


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
    return _thrown_at(runner, result.steps[-1]) if result else None


def throws_in_words(runner: Runner, run: Run) -> Iterator[str]:
    """Play the run on each engine, and say what its first few throws were."""
    for name in runner.pool.names:
        alone = runner.only([name]).unjudged()
        if result := alone.play_one(run, Mode(marks=True)).result:
            throws = (
                f"{name}: {runner.inputs.show([call])} {THROWS} {thrown}"
                for call, step in zip(result.choices, result.steps[1:], strict=False)
                if (thrown := _thrown_at(alone, step))
            )
            yield from islice(throws, SHOWN_THROWS)


def _thrown_at(runner: Runner, step: Step) -> str | None:
    for mark in step.state.marks:
        if mark.label == THROWN:
            return clipped(runner.pool.client.masked(str(unpack(mark.value))), 300)
    return None
