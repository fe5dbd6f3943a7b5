"""The table of mistakes, which the modules beside this one fill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .....model.findings import Cause
from ..ops import Engine

_PROOF = "; redoing it that way gives exactly your answer."

E = TypeVar("E", bound=type[Engine])


@dataclass(frozen=True, eq=False)
class Mistake:
    cause: Cause
    engine: type[Engine]
    """The model, with this mistake alone."""


MISTAKES: list[Mistake] = []


def mistake(name: str, rule: str, description: str, fix: str) -> Callable[[E], E]:
    def enter(engine: E) -> E:
        MISTAKES.append(Mistake(Cause(name, rule, description + _PROOF, fix), engine))
        return engine

    return enter


def any_of(causes: Sequence[Cause]) -> Cause:
    """One cause for several ways to break the same rule."""
    return Cause(
        " or ".join(cause.mistake for cause in causes),
        causes[0].rule,
        ", or ".join(cause.description.removesuffix(_PROOF) for cause in causes) + _PROOF,
        " Or ".join(dict.fromkeys(cause.fix for cause in causes)),
    )
