"""Following two sources past their first difference. Engines, logs and files all come here."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..model import Finding, Step
from ..model.divergence import FieldValues, FollowedStep, GroupHistory, LaterDifferences
from ..state import DROPPED, FieldPath
from .checksum_watch import ChecksumWatch
from .differences import step_differences
from .groups import Grouping, Groups
from .mismatches import summary_of
from .patterns import pattern_of
from .patterns.evidence import History, Onset
from .timeline import MAX_ROWS, TimelineBuilder
from .tolerances import Tolerances

# Work is counted in values, never timed, so that a finding is always the same.
DEFAULT_WORK = 1_200_000
LEAST_WORK_OF_A_STEP = 8
MAX_ONSETS = 12
FOLLOWED_FIELDS = 8
NEARBY_STEPS = 12
NEARBY_VALUES = 50_000
# This many steps are shown up to a difference that lasts.
STEPS_UP_TO_LASTING = 4

AlignedSteps = Iterable[tuple[int, Mapping[str, Step]]]
ChoiceAfter = Callable[[int, Step], str]
"""Shows the choice that a run takes after the step with this number."""


class _Sides(NamedTuple):
    number: int
    expected: Step
    actual: Step


class Follower:
    """Takes the steps of one run by rising number, and gathers what explains a finding.

    The run need not be the finding's own. Memory is bounded, and so is the work from the first
    difference on: later steps are passed over once it is `spent`.
    """

    def __init__(
        self,
        finding: Finding,
        tolerances: Tolerances,
        work: int = DEFAULT_WORK,
        start: Step | None = None,
    ) -> None:
        """Begin following. `start` is the run's first step, if that will not be added."""
        self.finding, self.work_left = finding, work
        self._group = finding.group or finding.field or ""
        self.onsets: list[Onset] = []
        self._tolerances = tolerances
        self._grouping = self._grouping_from(start) if start else None
        self._timeline = TimelineBuilder()
        self._at_its_step: Groups = {}
        self._alike_before: deque[Step] = deque(maxlen=NEARBY_STEPS)
        self._open: list[tuple[int, History]] = []
        self._differed = self.cut_short = False
        self._watch = ChecksumWatch(finding, tolerances.checksum)
        self._recent: deque[_Sides] = deque(maxlen=STEPS_UP_TO_LASTING + 1)
        self._leading_up: dict[str, tuple[list[str], list[_Sides]]] = {}
        """For the groups that have differed longest, the fields and steps at which that began."""
        self.parting: dict[str, tuple[str, int]] = {}
        """For each group that parted at the last step, a field and the number of its stretch."""
        self.wrong_side: str | None = None
        """Once it has explained, the side in which it named a checksum's mistake."""

    @property
    def spent(self) -> bool:
        return self.work_left <= 0 and bool(self._timeline.rows)

    @property
    def showed_it(self) -> bool:
        """Whether the sources differed at the finding's step."""
        return bool(self._at_its_step)

    def follow(self, steps: AlignedSteps) -> "Follower":
        for number, sources in steps:
            self.add(number, sources)
            if self.cut_short:
                break
        return self

    def add(self, number: int, steps: Mapping[str, Step]) -> None:
        expected, actual = steps.get(self.finding.reference or ""), steps.get(self.finding.engine)
        if not expected or not actual or expected.vars is DROPPED or actual.vars is DROPPED:
            return
        if self.spent:
            self.cut_short = True
            return
        self._grouping = self._grouping or self._grouping_from(actual)
        found = (
            ()
            if expected == actual
            else step_differences(number, expected, actual, self._tolerances)
        )
        groups = self._grouping.groups(found, (expected, actual))
        self._watch.add(number, expected, actual, groups)
        groups = self._without_consequences(groups)
        if self._timeline.rows or groups:
            self.work_left -= size_of(actual)
        if number == self.finding.step:
            self._at_its_step = groups
        self.parting = {
            group: (groups[group][0].field, self._timeline.rows[group].stretches)
            for group in self._timeline.add(number, groups)
        }
        self._recent.append(_Sides(number, expected, actual))
        self._keep_steps_leading_up(groups)
        self._open = [(left - 1, history) for left, history in self._open if left]
        for _, history in self._open:
            history.after.append(
                (self._value(expected, history.field), self._value(actual, history.field))
            )
        if self._group in groups and not self._differed and len(self.onsets) < MAX_ONSETS:
            self._begin_onset(groups, expected)
        self._differed = bool(groups)
        if groups:
            self._alike_before.clear()
        else:
            self._alike_before.append(expected)

    @property
    def needs_every_step(self) -> bool:
        return bool(self._open) and not self.cut_short

    def alike_until(self, number: int) -> None:
        """Take the place of `add`, for steps that are known to be alike without being read."""
        if not self.cut_short:
            self._timeline.add(number, {})
            self._differed = False
            self._alike_before.clear()
            self._recent.clear()
            self._leading_up.clear()

    def explained(
        self, others: Sequence["Follower"] = (), choice_after: ChoiceAfter | None = None
    ) -> Finding:
        """The finding with all that was gathered. `others` have followed other failing runs."""
        if not self.showed_it or self.finding.field == "ending":  # An ending is no step's field.
            return self.finding
        own_first = sorted(self._at_its_step.items(), key=lambda item: item[0] != self._group)
        elsewhere: dict[str, GroupHistory] = {}
        for history in (history for other in others for history in other._timeline.histories()):
            if history.group not in self._timeline.rows:
                elsewhere.setdefault(history.group, history)
        aftermath = LaterDifferences(
            self._timeline.histories(),
            self._timeline.timeline(),
            self._timeline.left_out,
            self.cut_short,
            sorted(elsewhere.values(), key=lambda history: history.heals)[:MAX_ROWS],
        )
        if lasting := aftermath.outlasting(self._group):
            aftermath = replace(aftermath, lasting_steps=self._steps_up_to(lasting, choice_after))
        onsets = [onset for each in (self, *others) for onset in each.onsets]
        pattern, hint = pattern_of(onsets) or (None, None)
        finding = self.finding.but(
            differences=summary_of(dict(own_first)),
            aftermath=aftermath,
            pattern=pattern,
            hint=hint,
        )
        finding, self.wrong_side = self._watch.explain(finding, [each._watch for each in others])
        return finding

    def _keep_steps_leading_up(self, groups: Groups) -> None:
        """Keep the recent steps for each group that has just parted, in case it never heals."""
        kept = {group: each for group, each in self._leading_up.items() if group in groups}
        parting = [*self.parting][: MAX_ROWS - len(kept)]
        for group in parting:
            own_first = dict.fromkeys([group, *parting])
            fields = [each.field for name in own_first for each in groups[name][:FOLLOWED_FIELDS]]
            kept[group] = fields[:FOLLOWED_FIELDS], [*self._recent]
        self._leading_up = kept

    def _steps_up_to(
        self, lasting: GroupHistory, choice_after: ChoiceAfter | None
    ) -> list[FollowedStep]:
        fields, recent = self._leading_up.get(lasting.group, ([], []))
        choices = {n + 1: choice_after(n, step) for n, step, _ in recent[:-1] if choice_after}
        return [
            FollowedStep(
                number,
                choices.get(number, ""),
                [FieldValues(f, self._value(expected, f), self._value(actual, f)) for f in fields],
            )
            for number, expected, actual in recent[-STEPS_UP_TO_LASTING:]
        ]

    def _without_consequences(self, groups: Groups) -> Groups:
        """Of the checksum and its text, keep only the one that the finding is about."""
        if not (checksum := self._tolerances.checksum):
            return groups
        return {
            group: each
            for group, each in groups.items()
            if group == self._group or not checksum.derives(each[0].field)
        }

    def _grouping_from(self, start: Step) -> Grouping:
        grouping = Grouping(start.state)
        grouping.adopt(self.finding.field or "", self._group)
        return grouping

    def _value(self, step: Step, field: str) -> Any:
        path = FieldPath.parse(field)
        if path.is_variable:
            return self._tolerances.equality.normal(step.state.get(path.name))
        return getattr(step, path.name)

    def _begin_onset(self, groups: Groups, expected: Step) -> None:
        fields = groups[self._group]
        nearby = max(2, min(NEARBY_STEPS, NEARBY_VALUES // size_of(expected)))
        histories = [History(f.field, f.expected, f.actual) for f in fields]
        for step in [*self._alike_before][-nearby:]:
            for history in histories[:FOLLOWED_FIELDS]:
                history.before.append(self._value(step, history.field))
        self._open += [(nearby, history) for history in histories[:FOLLOWED_FIELDS]]
        self.work_left -= 2 * nearby * size_of(expected)
        others = [
            each.values() for group in groups.values() if group is not fields for each in group
        ]
        self.onsets.append(Onset.of(histories, others, expected.state))


def size_of(step: Step) -> int:
    """About how many values the step has, without decoding it."""
    return max(LEAST_WORK_OF_A_STEP, step.state.estimated_size())
