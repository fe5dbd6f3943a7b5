"""The canonical string of a state."""

from .state import State


def canonical_string(state: State) -> str:
    # Names are ASCII, so Python's order by code point is the order by byte value.
    variables = ",".join([f"{name}={state.variables[name]}" for name in sorted(state.variables)])
    fields = (state.node, variables, _held(state.flags), _held(state.items), ">".join(state.path))
    return "|".join(fields)


def _held(counters: dict[str, int]) -> str:
    return ",".join(sorted([name for name, value in counters.items() if value != 0]))
