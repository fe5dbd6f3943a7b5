"""What a finding tells beyond its first field. Values are spelled as in a step's `vars`."""

from typing import Any, Literal

from msgspec import Struct

Pattern = Literal[
    "last-bits",
    "float32",
    "signed-zero",
    "not-finite",
    "int-wrap",
    "float-multiply",
    "rounding",
    "order",
    "step-lag",
    "type",
    "number-text",
    "text-form",
    "extra-mark",
]


class FieldValues(Struct, frozen=True):
    """One field on both sides. A side that lacks it has null."""

    field: str
    expected: Any
    actual: Any


class GroupAtStep(Struct, frozen=True):
    """The fields of one group that differ at the finding's step."""

    group: str
    """The group's name, with `*` for what it folds: `vars.bodies[*].v`."""
    count: int
    examples: list[FieldValues]
    """The first few of them."""

    def turned_round(self) -> "GroupAtStep":
        examples = [FieldValues(each.field, each.actual, each.expected) for each in self.examples]
        return GroupAtStep(self.group, self.count, examples)


class Stretch(Struct, frozen=True):
    """The start of some steps in a row at which a group differs."""

    step: int
    first: FieldValues
    """The first of the group's fields to differ there."""


class FollowedStep(Struct, frozen=True):
    """A few fields of one step that was followed, on both sides."""

    number: int
    choice: str
    """The choice that led to it, as it is shown. Empty if there is none, as in a log."""
    fields: list[FieldValues]


class GroupHistory(Struct, frozen=True, omit_defaults=True):
    """How one group of fields differs over the steps that were followed."""

    group: str
    first_step: int
    last_step: int
    heals: bool
    """Whether it is equal again from after `last_step` to the last step that was followed."""
    most_fields: int
    """The most of its fields that differ at one step."""
    first: FieldValues
    """The first of its fields to differ, at `first_step`."""
    largest: float | None = None
    """The largest distance between its numbers. Null if it has none, or one that is not finite."""
    largest_step: int | None = None
    stretches: int = 1
    """In how many separate stretches of steps it differs, with equal steps between them."""
    last_stretch: Stretch | None = None
    """Where the last of those starts, if there are several."""

    def latest(self) -> Stretch:
        """Give the stretch that goes on to `last_step`."""
        return self.last_stretch or Stretch(self.first_step, self.first)

    def began_with_blips(self) -> bool:
        """Tell whether a long stretch follows a few others. A field that flickers has many."""
        return 1 < self.stretches <= self.last_step - self.latest().step


class TimelineRow(Struct, frozen=True):
    """One group, with an entry for each column."""

    group: str
    fields: list[int]
    """The most fields that differ at one step of the column. 0 where the group is equal."""
    largest: list[float | None]
    """The largest distance in the column. Null where no two finite numbers differ."""


class Timeline(Struct, frozen=True):
    """Which groups differ when, in at most 128 columns and 24 rows, however long the run is.

    Column n stands for the `steps_per_column` steps from `first_step + n * steps_per_column`.
    """

    first_step: int
    last_step: int
    steps_per_column: int
    rows: list[TimelineRow]


class LaterDifferences(Struct, frozen=True, omit_defaults=True):
    """What follows a difference, on a run that starts as the finding's rerun does and goes on."""

    groups: list[GroupHistory]
    """The groups in the order in which they part. The timeline has its rows in that order."""
    timeline: Timeline
    more_groups: int = 0
    """How many other groups part, which are left out."""
    cut_short: bool = False
    """Whether the run goes on past the timeline's `last_step`, but was not followed further."""
    elsewhere: list[GroupHistory] = []
    """Groups that part only in other runs that fail in this way, with the steps of those runs."""
    lasting_steps: list[FollowedStep] = []
    """If the first difference heals, the steps up to the first one that lasts."""

    def heals(self, group: str | None) -> bool:
        return any(each.heals for each in self.groups if each.group == group)

    def outlasting(self, group: str | None) -> GroupHistory | None:
        """Give the group whose lasting stretch starts first, if this one's first stretch heals.

        That may be this group itself.
        """
        own = (each for each in self.groups if each.group == group)
        if not any(each.heals or each.began_with_blips() for each in own):
            return None
        lasting = (each for each in self.groups if not each.heals)
        return min(lasting, key=lambda each: each.latest().step, default=None)


class Mark(Struct, frozen=True):
    """One call of a kit's `mark`."""

    label: str
    value: Any
    frames: list[str]
    """As `file:line`, from the caller of `mark` outwards."""


class MarkDifference(Struct, frozen=True):
    """The first mark that differs, or that one side lacks."""

    step: int
    index: int
    """How many marks of that step came before it, alike on both sides."""
    expected: Mark | None
    actual: Mark | None

    def at(self, step: int) -> "MarkDifference":
        return MarkDifference(step, self.index, self.expected, self.actual)


class Place(Struct, frozen=True):
    """A line of an engine's source, with what one of its expressions gave in a traced run."""

    file: str
    line: int
    function: str
    """Empty outside any function."""
    expression: str
    value: str
    inputs: dict[str, str]
    """The variables and calls within the expression, with their values."""
    step: int | None
    """Null if it ran as the engine started, or only in another failing run."""
    first_line: int
    source: list[str]
    """The lines around it, from `first_line`."""
    repair: str | None = None
    """A change to the line that mended every failing run that was tried, and spoiled no other."""


class Effect(Struct, frozen=True):
    """Where a difference in the marks first shows in the state, on a run of its own."""

    choices: list[str]
    step: int
    field: str
    expected: Any
    actual: Any
