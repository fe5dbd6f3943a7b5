"""Finding a smaller story with the same failure."""

from collections.abc import Callable, Sequence

from ...errors import JobError
from ...family import Program
from ...panel.panel import Flaw
from ..loading import story_of
from .pruning import prune
from .spelling import Draft
from .units import UNWRITTEN, restarts_for

# Budgets are counted in stories tried and never in time, so that the outcome is repeatable.
# Hypothesis draws each one afresh, which takes some thirty times as long as a cut.
HYPOTHESIS_BUDGET = 50
PRUNING_BUDGET = 1_500
# A story costs more when it is long, and much more when an engine must be restarted after it.
CHARACTERS_PER_COST = 10_000
RESTART_COST = 10
TIMEOUT_COST = 500


class _Search:
    def __init__(
        self, draft: Draft, flaws_in: Callable[[str], tuple[bool, Sequence[Flaw]]]
    ) -> None:
        self.best = draft
        self.budget = 0
        self._flaws_in = flaws_in
        self._verdicts = {draft.text(): True}

    def spent(self) -> bool:
        return self.budget <= 0

    def fails(self, draft: Draft) -> bool:
        text = draft.text()
        self.budget -= 1 + len(text) // CHARACTERS_PER_COST
        if text not in self._verdicts:
            self._verdicts[text] = _is_valid(text) and self._try(text)
        return self._verdicts[text]

    def keep_if_it_fails(self, draft: Draft) -> bool:
        if failed := self.fails(draft):
            self.best = draft
        return failed

    def keep_if_shorter(self, draft: Draft) -> bool:
        if failed := self.fails(draft):
            self.best = min(draft, self.best, key=lambda story: len(story.text()))
        return failed

    def _try(self, text: str) -> bool:
        same, flaws = self._flaws_in(text)
        if any(flaw.finding.kind == "timeout" for flaw in flaws):
            self.budget -= TIMEOUT_COST
        elif restarts_for(flaws):
            self.budget -= RESTART_COST
        return same


def smallest_story(
    seed: int, number: int, flaws_in: Callable[[str], tuple[bool, Sequence[Flaw]]]
) -> str:
    """`flaws_in` says whether a story fails as this one does, and gives all of its flaws."""
    from .drawing import draw_story, shrink_story  # Hypothesis is slow to import.

    search = _Search(draw_story(seed, number), flaws_in)
    search.budget = HYPOTHESIS_BUDGET
    shrink_story(seed, number, search.keep_if_shorter, search.spent)
    search.budget = PRUNING_BUDGET
    prune(search.best, search.keep_if_it_fails, search.spent)
    return search.best.text()


def _is_valid(text: str) -> bool:
    try:
        story_of(Program(UNWRITTEN, text))
    except JobError:
        return False
    return True
