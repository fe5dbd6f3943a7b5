"""Every case, in the ladder's order."""

from collections.abc import Iterable

from ....suite import handshake
from ....suite.case import Case
from . import repeatability, sizes
from .exchanges import exchanges
from .recorded import recorded_cases
from .rungs import RUNGS


def spec_cases() -> list[Case]:
    """The cases that owe nothing to a recording, less the large ones."""
    written = (exchange.case() for exchange in exchanges())
    return _in_order([*handshake.CASES, *written, *repeatability.CASES, *sizes.SMALL_CASES])


def all_cases() -> list[Case]:
    return _in_order([*spec_cases(), *recorded_cases(), *sizes.LARGE_CASES])


def _in_order(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: list(RUNGS).index(case.rung))
