"""Patterns that name cases."""

import difflib
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from .errors import JobError


def selects(patterns: Iterable[str], name: str) -> bool:
    """Tell whether a pattern is the name, its part before a slash, or a wildcard that fits it."""
    return any(
        name == p or fnmatchcase(name, p) or name.startswith(p.rstrip("/") + "/") for p in patterns
    )


def unmatched(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    """List the patterns that select none of the names."""
    return [each for each in patterns if not any(selects([each], name) for name in names)]


def require_matches(
    source: str, patterns: Iterable[str], names: Sequence[str], noun: str = "case"
) -> None:
    """Raise JobError for a pattern that matches nothing: a typo must not shrink what is checked."""
    for pattern in unmatched(patterns, names):
        nearest = difflib.get_close_matches(pattern, names[:2000], n=1)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        raise JobError(f"{source}: {pattern!r} matches no {noun}{hint}")
