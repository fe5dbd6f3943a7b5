"""Following two sources past their first difference. Engines, logs and files all come here."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..model import Finding, Step
from ..model.divergence import Aftermath, FieldValues, GroupAtStep, GroupCourse
from ..state import DROPPED, FieldPath
from .agreement import agreeing
from .differences import step_differences
from .groups import Grouping
from .patterns import pattern_of
from .patterns.evidence import History, Onset
from .timeline import MAX_ROWS, Groups, TimelineBuilder
from .tolerances import Tolerances

# Work is counted in values, never timed, so that a finding is always the same.
DEFAULT_WORK = 1_200_000
LEAST_WORK_OF_A_STEP = 8
EXAMPLES = 4
MAX_ONSETS = 12
FOLLOWED_FIELDS = 8
NEARBY_STEPS = 12
NEARBY_VALUES = 50_000

AlignedSteps = Iterable[tuple[int, Mapping[str, Step]]]


class Follower:
    """Takes the steps of one run by rising number, and gathers what explains a finding.

    The run need not be the finding's own. Memory is bounded, and so is the work from the first
    difference on: later steps are passed over once it is `spent`.
    """

    def __init__(self, finding: Finding, tolerances: Tolerances, work: int = DEFAULT_WORK) -> None:
        self.finding, self.work_left = finding, work
        self.onsets: list[Onset] = []
        self._tolerances, self._grouping = tolerances, Grouping()
        self._group = finding.group or finding.field or ""
        self._grouping.adopt(finding.field or "", self._group)
        self._timeline = TimelineBuilder()
        self._at_its_step: Groups = {}
        self._agreement: list[list[str]] = []
        self._alike_before: deque[Step] = deque(maxlen=NEARBY_STEPS)
        self._open: list[tuple[int, History]] = []
        self._differed = self.cut_short = False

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
        groups = {} if expected == actual else self._groups(number, expected, actual)
        if self._timeline.rows or groups:
            self.work_left -= size_of(actual)
        if number == self.finding.step:
            self._note_its_step(steps, groups)
        self._timeline.add(number, groups)
        self._open = [(left - 1, history) for left, history in self._open if left]
        for _, history in self._open:
            history.after.append((_value(expected, history.field), _value(actual, history.field)))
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
        """In place of `add`, for steps that are known to be alike without being read."""
        if not self.cut_short:
            self._timeline.add(number, {})
            self._differed = False
            self._alike_before.clear()

    def explained(self, others: Sequence["Follower"] = ()) -> Finding:
        """The finding with all that was gathered. `others` have followed other failing runs."""
        if not self.showed_it:
            return self.finding
        differences = [
            GroupAtStep(group, len(fields), [*fields[:EXAMPLES]])
            for group, fields in self._at_its_step.items()
        ]
        differences.sort(key=lambda each: each.group != self._group)
        elsewhere: dict[str, GroupCourse] = {}
        for course in (course for other in others for course in other._timeline.courses()):
            if course.group not in self._timeline.rows.keys() | self._timeline.left_out:
                elsewhere.setdefault(course.group, course)
        aftermath = Aftermath(
            self._timeline.courses(),
            self._timeline.timeline(),
            len(self._timeline.left_out),
            self.cut_short,
            [*elsewhere.values()][:MAX_ROWS],
        )
        onsets = [onset for each in (self, *others) for onset in each.onsets]
        pattern, hint = pattern_of(onsets) or (None, None)
        return self.finding.but(
            differences=differences[:MAX_ROWS],
            aftermath=aftermath,
            agreement=self._agreement or self.finding.agreement,
            pattern=pattern,
            hint=hint,
        )

    def _differences(self, number: int, expected: Step, actual: Step) -> Iterable[FieldValues]:
        for each in step_differences(number, expected, actual):
            if not self._tolerances.allow(each.field, each.expected, each.actual):
                yield FieldValues(each.field, each.expected, each.actual)

    def _groups(self, number: int, expected: Step, actual: Step) -> Groups:
        groups: dict[str, list[FieldValues]] = {}
        for each in self._differences(number, expected, actual):
            group = self._grouping.group_of(each.field, (expected.state, actual.state))
            groups.setdefault(group, []).append(each)
        return groups

    def _note_its_step(self, steps: Mapping[str, Step], groups: Groups) -> None:
        def alike(one: str, other: str) -> bool:
            return not any(True for _ in self._differences(0, steps[one], steps[other]))

        self._at_its_step = groups
        if len(steps) > 2 and groups:
            self._agreement = agreeing(steps, alike)

    def _begin_onset(self, groups: Groups, expected: Step) -> None:
        fields = groups[self._group]
        nearby = max(2, min(NEARBY_STEPS, NEARBY_VALUES // size_of(expected)))
        histories = [History(f.field, f.expected, f.actual) for f in fields]
        for step in [*self._alike_before][-nearby:]:
            for history in histories[:FOLLOWED_FIELDS]:
                history.before.append(_value(step, history.field))
        self._open += [(nearby, history) for history in histories[:FOLLOWED_FIELDS]]
        self.work_left -= 2 * nearby * size_of(expected)
        others = [each for group in groups.values() if group is not fields for each in group]
        self.onsets.append(Onset.of(histories, others, expected.state))


def size_of(step: Step) -> int:
    """About how many values the step has, without decoding it."""
    return max(LEAST_WORK_OF_A_STEP, step.state.estimated_size())


def _value(step: Step, field: str) -> Any:
    path = FieldPath.parse(field)
    return step.state.get(path.name) if path.is_variable else getattr(step, field)
