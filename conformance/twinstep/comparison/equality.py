"""When two values that are spelled differently are the same value all the same."""

import math
import sys
from dataclasses import dataclass
from typing import Any, ClassVar

from msgspec.structs import replace

from ..model import Result, Step
from ..state import DigestState, Number, spell, spelled_number

WIDE = 2**64


@dataclass(frozen=True)
class Equality:
    """The policy for games: only one spelling is one value, so 1 is not 1.0.

    A game that holds an integer on one side and a float on the other will soon divide differently.
    """

    integer_may_be_float: ClassVar[bool] = False
    """Whether a side may give a whole float as an integer, which `--ulps` then takes for one."""

    def same(self, one: Any, other: Any) -> bool:
        """Whether two variables' values are equal although their spellings are not."""
        return False

    def plainly_same(self, one: Step, other: Step) -> bool:
        """Whether two steps need no closer look."""
        return one == other

    def number(self, value: Any) -> Number | None:
        """The number that a tolerance takes a variable's value for."""
        return spelled_number(value)

    def normal(self, value: Any) -> Any:
        """The spelling of a variable's value that reports, rules and golden files get."""
        return value

    def normal_step(self, step: Step) -> Step:
        return step

    def normal_result(self, result: Result) -> Result:
        return result


BY_SPELLING = Equality()


@dataclass(frozen=True)
class WithJavaScript(Equality):
    """The policy for games with a JavaScript engine, whose kit sends whole floats as integers."""

    integer_may_be_float = True


@dataclass(frozen=True)
class NumbersByValue(Equality):
    """The policy for functions: JavaScript cannot tell 2 from 2.0, so they are one value."""

    integer_may_be_float = True

    def same(self, one: Any, other: Any) -> bool:
        return bool(normal_number(one) == normal_number(other))

    def plainly_same(self, one: Step, other: Step) -> bool:
        rest = (one.at, one.offered, one.output) == (other.at, other.offered, other.output)
        return rest and one.state.plainly_equals_by_value(other.state)

    def normal(self, value: Any) -> Any:
        return normal_number(value)

    def normal_step(self, step: Step) -> Step:
        if isinstance(step.vars, DigestState) or not (flat := step.state.flat()):
            return step
        return step.with_vars({name: normal_number(value) for name, value in flat.items()})

    def normal_result(self, result: Result) -> Result:
        return replace(result, steps=[*map(self.normal_step, result.steps)])


def normal_number(value: Any) -> Any:
    """Give a whole number other than -0 one spelling, and leave any other value as it is.

    That is an integer within 64 bits, and beyond them a float, if one has exactly its value.
    """
    if not isinstance(value, str) or (number := spelled_number(value)) is None:
        return value
    narrow = -WIDE // 2 <= number < WIDE
    if isinstance(number, float):
        whole = narrow and number.is_integer() and (number or math.copysign(1, number) > 0)
        return spell(int(number)) if whole else value
    exact = not narrow and abs(number) <= sys.float_info.max and float(number) == number
    return spell(float(number)) if exact else value
