"""Telling a compiled ink story in which nothing happens."""

import msgspec

IDLE_COMMANDS = ("done", "end", "\n", None)


def is_empty(compiled: str) -> bool:
    """Whether it has no variable, knot, text or choice."""
    try:
        *flow, named = msgspec.json.decode(compiled)["root"]
        return all(name.startswith("#") for name in named or ()) and all(map(_is_idle, flow))
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        return False  # The engines say what is wrong with it.


def _is_idle(content: object) -> bool:
    if isinstance(content, list):
        return all(map(_is_idle, content[:-1]))  # A container ends with its name and flags.
    return content in IDLE_COMMANDS
