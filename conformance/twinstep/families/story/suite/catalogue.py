"""Every case, in the ladder's order."""

from collections.abc import Iterable, Sequence

from ....selection import require_matches, selects
from . import handshake, repeatability, sizes
from .case import RUNGS, Case
from .exchanges import exchanges
from .recorded import recorded_cases


def spec_cases() -> list[Case]:
    """The cases that owe nothing to a recording, less the large ones."""
    written = (exchange.case() for exchange in exchanges())
    return _in_order([*handshake.CASES, *written, *repeatability.CASES, *sizes.SMALL_CASES])


def all_cases() -> list[Case]:
    return _in_order([*spec_cases(), *recorded_cases(), *sizes.LARGE_CASES])


def select(cases: list[Case], patterns: Sequence[str]) -> list[Case]:
    """The cases that any pattern names, or all of them if there is no pattern."""
    require_matches("--only", patterns, [case.name for case in cases])
    return [case for case in cases if not patterns or selects(patterns, case.name)]


def _in_order(cases: Iterable[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: list(RUNGS).index(case.rung))
