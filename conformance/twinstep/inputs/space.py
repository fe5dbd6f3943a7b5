"""The space of a step's inputs. The base class is for engines that list their choices."""

import re
from collections.abc import Callable, Iterable, Sequence

from ..errors import JobError
from ..model.runs import DEFAULT_MAX_STEPS, MAX_PICK, Mode, Pick, Result, Run, Step
from ..text import clipped, quoted
from .picks import PICK_LIMIT, sampled_runs
from .rng import Rng

# Every try makes the engines list the whole offer again.
TRIED_OF_A_WIDE_OFFER = 8

Violation = tuple[str, str]
"""A rule of the protocol, and how a result breaks it."""
Look = Callable[[Sequence[Run]], Sequence[Result | None]]
"""A look gives the reference's final state for each run, or None where it gives no answer."""


class InputSpace:
    """A space draws, checks, simplifies and shows inputs, so no other code asks for their kind.

    An input is always a choice, that is, a string. To add a kind, override these methods, and
    return the new class from `input_space`.
    """

    listed = True
    """Whether each step lists its choices in `offered`."""
    may_be_wide = True
    """Whether such a list may be longer than `PICK_LIMIT`."""
    countable = True
    """Whether there are few enough choices to count how often each is taken."""
    explorable = True
    """Whether a run's steps build on one another, so that `diff` has reason to explore."""
    pick_limit = PICK_LIMIT
    explored_steps = DEFAULT_MAX_STEPS
    backtrack = 1
    """The explorer's defaults for `--max-steps` and `--backtrack`."""

    def sampled(
        self, seed: int, numbers: Sequence[int], length: int, seeded: bool, look: Look
    ) -> list[Run]:
        """Draw runs. Each depends on the seed and its number alone; a longer one starts alike."""
        return sampled_runs(seed, numbers, length, seeded)

    def after(self, run: Run, look: Look) -> "InputSpace":
        """Give this space with draws that suit the state in which the run ends."""
        return self

    def draw(self, rng: Rng, choices: Sequence[str], count: int) -> list[Pick]:
        """Draw `count` picks with which to go on after `choices`."""
        fraction, limit = rng.fraction, self.pick_limit
        return [int(fraction() * limit) for _ in range(count)]

    def calls_in(self, result: Result) -> Iterable[tuple[str, str, bool]]:
        """If choices are calls, give each one's function, the choice, and whether it threw."""
        return ()

    def with_moves(self, moves: Sequence[str]) -> "InputSpace":
        """Give this space with the `--move` options mixed into its draws."""
        if moves:
            inputs = "list their choices" if self.listed else "have a schema"
            raise JobError(f"--move needs engines that take button masks, and these {inputs}")
        return self

    def moves_of(self, run: Run) -> list[str | int]:
        """What an engine is sent for `execute`: choices, and picks that only it can resolve.

        The moves end before a choice that is not in this space, which counts as refused.
        """
        return [*run.choices, *run.picks]

    def given(self, run: Run) -> Run:
        """Check a run that a user wrote, and spell it for the engines. Raises JobError."""
        return run

    def storable(self, run: Run) -> Run:
        """The run as files and commands can hold it, where a pick is always a number."""
        return run

    def recorded_choice(self, value: object, as_text: bool) -> str:
        """The choice for a value in a file of runs. Raises ValueError with what is wrong with it.

        With `as_text` the value is a line of a text file, and otherwise it is decoded JSON.
        """
        if type(value) is int:
            return str(value)
        if not isinstance(value, str) or any("\ud800" <= letter <= "\udfff" for letter in value):
            raise ValueError(f"a choice is the text of its id, not {clipped(quoted(value))}")
        return value

    def without_known_failures(self, choices: list[str]) -> list[str]:
        """Leave out the recorded choices that are known to fail, where the rest can do without."""
        return choices

    def recorded_value(self, choice: str) -> object:
        """What stands for the choice in a JSON file of runs."""
        return choice

    def can_go_on(self, result: Result) -> bool:
        return bool(result.steps[-1].offered) if self.listed else not result.ending

    def offers(self, result: Result, choice: str) -> bool:
        return choice in result.steps[-1].offered if self.listed else not result.ending

    def choice_for(self, pick: int, step: Step) -> str:
        return step.offered[pick % len(step.offered)]

    def check(self, run: Run, result: Result, mode: Mode) -> Violation | None:
        """Whether the choices taken are those that the run asked for, as far as can be seen."""
        if not mode.every_step:
            return None
        asked, taken, steps = len(run.choices), result.choices, result.steps
        for choice, step in zip(taken[:asked], steps, strict=False):
            if choice not in step.offered:
                return "play.refusal", "took a choice that it did not offer"
        for choice, pick, step in zip(taken[asked:], run.picks, steps[asked:], strict=False):
            if not step.offered or step.offered[pick % len(step.offered)] != choice:
                return "play.picks", "took other choices than its picks name"
        return None

    def is_simpler(self, choice: str, than: str, step: Step) -> bool:
        offered = [*step.offered, than]
        return choice in offered[: offered.index(than)]

    def simplifiers(self, choices: Sequence[str]) -> list[Callable[[str], str]]:
        """List ways to make a choice simpler, which the shrinker applies to spans of choices."""
        return []

    def worth_trying(self, result: Result, choices: Sequence[str]) -> Sequence[str]:
        """List choices to try after `result`, in search of a run that is simpler than `choices`."""
        offered = result.steps[-1].offered
        return offered if len(offered) <= PICK_LIMIT else offered[:TRIED_OF_A_WIDE_OFFER]

    def kinds_of(self, choice: str) -> tuple[str, ...]:
        """Say what the choice does, without the numbers that say where or to whom."""
        return (" ".join(re.findall(r"[^\W\d]+", choice)) or choice,)

    def show(self, choices: Sequence[str]) -> str:
        return " ".join(choices)


class WideChoices(InputSpace):
    """Listed choices, once an offer is known to be too wide for ordinary picks."""

    pick_limit = MAX_PICK + 1


class NarrowOffers(InputSpace):
    """Listed choices that ordinary picks always reach. Those are quicker to draw and to send."""

    may_be_wide = False
