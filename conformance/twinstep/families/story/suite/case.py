"""A case of the suite, and the rungs that cases stand on."""

from collections.abc import Callable
from dataclasses import dataclass

from ....engines.pool import EnginePool
from ....model import Finding
from ..diagnosis.diagnose import Evidence

# Each rung, lowest first, with those that it stands on.
RUNGS: dict[str, tuple[str, ...]] = {
    "handshake": (),
    "digest": ("handshake",),
    "generator": ("handshake",),
    "state": ("digest",),
    "conditions": ("state",),
    "effects": ("conditions",),
    "refusals": ("effects",),
    "stories": ("refusals",),
    "strategies": ("stories", "generator"),
    "repeatability": ("stories",),
    "validation": ("state",),
    "sizes": ("strategies",),
}
OPTIONAL = frozenset({"validate", "save_restore"})


@dataclass(frozen=True)
class Attempt:
    finding: Finding | None = None
    evidence: Evidence | None = None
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
