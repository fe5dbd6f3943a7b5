"""The table of mistakes, which the modules beside this one fill."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ....findings import Cause
from ..ops import Engine

E = TypeVar("E", bound=type[Engine])


@dataclass(frozen=True, eq=False)
class Mistake:
    cause: Cause
    engine: type[Engine]
    """The model, with this mistake alone."""


MISTAKES: list[Mistake] = []


def mistake(name: str, rule: str, description: str, fix: str) -> Callable[[E], E]:
    def enter(engine: E) -> E:
        text = f"{description}; redoing it that way gives exactly your answer."
        MISTAKES.append(Mistake(Cause(name, rule, text, fix), engine))
        return engine

    return enter
