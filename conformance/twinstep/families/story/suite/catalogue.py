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


def cases_before_recording() -> list[Case]:
    """The cases that an engine must pass to record a golden file: those that test its results.

    Recording makes its own checks of repeatability, and its story is known to be valid.
    """
    idle = ("handshake", "repeatability", "validation")
    return [case for case in spec_cases() if case.rung not in idle and not case.advisory]


def all_cases() -> list[Case]:
    return _in_order([*spec_cases(), *recorded_cases(), *sizes.LARGE_CASES])


def _in_order(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: list(RUNGS).index(case.rung))
