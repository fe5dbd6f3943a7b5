"""A call's result, in words."""

from binascii import a2b_base64
from functools import lru_cache

from ...model import Step
from ...state import DROPPED, PackedState, unflatten
from ...text import clipped, quoted

# Every packing of `{"threw": true}` is shorter than this.
THROW_CHARACTERS = 32


def threw_in(step: Step) -> bool:
    """Tell whether a call threw. Every call is asked, so no long result is decoded."""
    if type(step.vars) is PackedState:
        return len(step.vars.text) < THROW_CHARACTERS and _is_a_throw(step.vars.text)
    return step.vars is not DROPPED and "threw" in step.state.flat()


@lru_cache(maxsize=1024)
def _is_a_throw(packed: str) -> bool:
    return b"threw" in a2b_base64(packed) and "threw" in PackedState(packed).tree()


def outcome_in(step: Step) -> str:
    """What a call did, in words."""
    variables = step.state.flat()
    if "result" not in variables:
        return "throws"
    try:
        return "returns " + clipped(quoted(unflatten(variables, "result")), 300)
    except ValueError:  # Python refuses to print it.
        return "returns an integer of thousands of digits"
