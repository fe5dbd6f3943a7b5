"""A call's result, in words."""

from ...comparison.equality import NumbersByValue
from ...model import Step
from ...state import unflatten
from ...text import clipped, quoted


def outcome_in(step: Step) -> str:
    """What a call did, in words."""
    variables = NumbersByValue().normal_step(step).state.flat()
    if "result" not in variables:
        return "throws"
    try:
        return "returns " + clipped(quoted(unflatten(variables, "result")), 300)
    except ValueError:  # Python refuses to print it.
        return "returns an integer of thousands of digits"
