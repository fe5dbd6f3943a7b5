"""How two sides' values are related. `docs/guides/findings.md` lists the patterns.

A test takes every onset that was examined, and gives its sentence only if all of them fit. A wrong
explanation is worse than none, so a relation that plain mistakes also give needs further evidence.
To add one, write such a test and list it here, before any that it is a special case of.
"""

from collections.abc import Callable, Sequence

from ...model.divergence import Pattern
from . import arrangement, floats, integers, texts
from .evidence import Onset

TESTS: dict[Pattern, Callable[[Sequence[Onset]], str | None]] = {
    "signed-zero": floats.signed_zero,
    "not-finite": floats.not_finite,
    "type": texts.other_type,
    "number-text": texts.number_text,
    "text-form": texts.text_form,
    "int-wrap": integers.int_wrap,
    "float-multiply": integers.float_multiply,
    "last-bits": floats.last_bits,
    "float32": floats.float32,
    "order": arrangement.order,
    "step-lag": arrangement.step_lag,
    "rounding": integers.rounding,
}


def pattern_of(onsets: Sequence[Onset]) -> tuple[Pattern, str] | None:
    """The first pattern that fits, with its sentence."""
    for pattern, test in TESTS.items():
        if onsets and (hint := test(onsets)):
            return pattern, hint
    return None
