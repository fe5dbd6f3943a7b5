"""The table of mistakes, which the modules beside this one fill."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .....model import Cause
from ..ops import ModelEngine

_PROOF = "; such a mistake gives exactly your answer."

E = TypeVar("E", bound=type[ModelEngine])


@dataclass(frozen=True, eq=False)
class Mistake:
    cause: Cause
    engine: type[ModelEngine]
    """The model, with this mistake alone."""


MISTAKES: list[Mistake] = []


def mistake(rule: str, description: str, fix: str) -> Callable[[E], E]:
    """Enter a class in the table, under its own name: `ClampAt99` is reported as `clamp-at-99`."""

    def enter(engine: E) -> E:
        name = "-".join(re.findall(r"[A-Z]+[0-9]+|[A-Z][a-z]*|[0-9]+", engine.__name__)).lower()
        MISTAKES.append(Mistake(Cause(name, rule, description + _PROOF, fix), engine))
        return engine

    return enter


def variant_of(original: type[ModelEngine]) -> Callable[[E], E]:
    """Enter a class as another language's form of a mistake, with the same name and fix."""

    def enter(engine: E) -> E:
        cause = next(each.cause for each in MISTAKES if each.engine is original)
        MISTAKES.append(Mistake(cause, engine))
        return engine

    return enter


def any_of(causes: Sequence[Cause]) -> Cause:
    """One cause for several ways to break the same rule."""
    causes = list(dict.fromkeys(causes))
    return Cause(
        " or ".join(cause.mistake for cause in causes),
        causes[0].rule,
        ", or ".join(cause.description.removesuffix(_PROOF) for cause in causes) + _PROOF,
        " Or ".join(dict.fromkeys(cause.fix for cause in causes)),
    )
