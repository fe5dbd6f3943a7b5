"""What tells one kind of failing call from another: traits of its arguments and of its results."""

import math
from collections.abc import Iterator
from typing import Any

from ...inputs.shape import Shape
from ...state import kind_of, spelled_float
from .calls import Calls

Traits = frozenset[str]
NAME = "name:"
"""Starts a trait that is a name from the declaration, such as a member's or one in an enum."""


def traits_of(calls: Calls, choice: str) -> Traits:
    parts = calls.parts_of(choice)
    return frozenset(trait for _, shape, value in parts for trait in own_traits(shape, value))


def names_in(traits: Traits) -> Traits:
    return frozenset(trait for trait in traits if trait.startswith(NAME))


def own_traits(shape: Shape, value: Any) -> Iterator[str]:
    """Give a value's traits, without those of its parts."""
    names = [NAME + name for name in shape.declared(value)]
    yield from names
    if isinstance(value, str) and not names:
        yield from _of_text(value)
    elif isinstance(value, list | dict) and not names:
        yield type(value).__name__
        yield from [f"empty {type(value).__name__}"] * (not value)
        for key in value if isinstance(value, dict) else ():
            yield from _of_text(key)
    elif value is None or isinstance(value, bool):
        yield repr(value)
    elif isinstance(value, int | float):
        yield from _of_number(value)


def _of_text(text: str) -> Iterator[str]:
    tests = {
        "text": True,
        "empty text": not text,
        "long text": len(text) > 12,
        "digits": any(letter in "0123456789" for letter in text),
        "controls or spaces": any(letter <= " " for letter in text),
        "not ASCII": not text.isascii(),
        "outside the basic plane": max(text, default="") > "\uffff",
    }
    return (trait for trait, holds in tests.items() if holds)


def _of_number(number: float) -> Iterator[str]:
    tests = {
        "number": True,
        "zero": number == 0,
        "negative": (number or math.copysign(1, number)) < 0,
        "whole": number % 1 == 0,
        "fraction": number % 1 != 0,
        "half": number % 1 == 0.5,
        "tiny": 0 < abs(number) < 0.001,
        "large": abs(number) >= 2**24,
        "huge": abs(number) >= 2**53,
    }
    return (trait for trait, holds in tests.items() if holds)


def sort_of(value: Any) -> str:
    """Name the sort of a spelled result, or of a part of one: "number", "text", "nan" and so on."""
    if (number := spelled_float(value)) is not None:
        return "number" if number and math.isfinite(number) else repr(number)
    kind = kind_of(value)
    return "nothing" if value is None else "number" if kind in ("integer", None) else kind
