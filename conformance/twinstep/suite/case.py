"""A family's suite, and its cases."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..engines.pool import EnginePool
from ..model import Finding
from ..selection import require_matches, selects


@dataclass(frozen=True)
class Attempt:
    finding: Finding | None = None
    evidence: Any = None
    """What the engine answered, if it did. Failures with no answer use up the failure budget."""
    unsupported: str | None = None
    """Why the case does not apply to this engine."""


@dataclass(frozen=True)
class Case:
    name: str
    rules: tuple[str, ...]
    catches: str
    attempt: Callable[[EnginePool], Attempt]
    """Tries the case on a pool of one engine. It may raise EngineFailure."""
    needs: tuple[str, ...] = ()
    """Ops and features."""
    advisory: bool = False

    @property
    def rung(self) -> str:
        return self.name.partition("/")[0]


Explain = Callable[[Case, Attempt, Finding], Finding]


class Suite(ABC):
    family: str
    rungs: Mapping[str, tuple[str, ...]]
    """Each rung, lowest first, with those that it stands on."""
    optional: frozenset[str] = frozenset()
    """Ops and features that an engine may lack."""

    @abstractmethod
    def cases(self) -> list[Case]:
        """List every case, in the ladder's order."""

    def how_to_implement(self, op: str) -> str:
        return "Read spec/protocol.md and spec/execute.md."

    def explainer(self, pool: EnginePool, evidence: Sequence[Any]) -> Explain:
        """Adds causes to the findings of one rung, given the evidence of all the rungs so far."""
        return lambda case, attempt, finding: finding


def select(cases: list[Case], patterns: Sequence[str]) -> list[Case]:
    """Give the cases that any pattern names, or all of them if there is no pattern."""
    require_matches("--only", patterns, [case.name for case in cases])
    return [case for case in cases if not patterns or selects(patterns, case.name)]
