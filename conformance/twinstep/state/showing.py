"""Values as the user's code has them, and not as a kit spells them."""

from collections.abc import Mapping
from typing import Any

from ..text import excerpt, printable, quoted, shared_length
from .values import flatten, kind_of, size_of, spelled_float, spelled_text, unflatten, untagged

EMPTY = {"list": "[]", "map": "{}"}


def short_value(value: Any) -> str:
    """Write a variable's value without its kit's spelling. The page's `player.js` does the same."""
    if value is None:
        return "nothing"
    if (number := spelled_float(value)) is not None:
        return repr(number)
    kind, text = kind_of(value), spelled_text(value)
    if kind in ("list", "map") and untagged(value).isdecimal():
        return f"{kind} of {size_of(value)}" if size_of(value) else EMPTY[kind]
    if kind in ("integer", "boolean") and untagged(value).lstrip("-").isalnum():
        return printable(untagged(value))
    if kind == "null" and not untagged(value):
        return "null"
    return quoted(value if text is None else text)


def short_values(values: list[Any]) -> list[str]:
    """Write values as `short_value` does, unless that would make unlike values look the same."""
    texts = [*map(short_value, values)]
    return texts if len({*texts}) == len({*map(quoted, values)}) else [*map(quoted, values)]


def whole_value(flat: Mapping[str, Any], name: str) -> str | None:
    """Write a list or map with its contents, unless `flat` is an excerpt that lacks some."""
    try:
        value = unflatten(flat, name)
        return quoted(value) if flatten({name: value}).items() <= flat.items() else None
    except (KeyError, ValueError, ArithmeticError, RecursionError):  # An engine may send anything.
        return None


def cut_around_difference(texts: list[str], width: int) -> list[str]:
    """Cut two texts to the same stretch, which holds the first character that differs."""
    if max(map(len, texts)) <= width:
        return texts
    start = max(0, shared_length(*texts) - width // 2)
    return [excerpt(text, start + width, start if len(text) > start else 0) for text in texts]
