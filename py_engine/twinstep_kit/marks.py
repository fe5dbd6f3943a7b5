"""Recording values inside a step, so that twinstep can name the line where engines part."""

import sys
from itertools import islice, takewhile
from traceback import walk_stack
from typing import Any, TypeVar

from .packing import pack
from .values import kind_of

MAX_MARKS = 10_000
MAX_FRAMES = 5

T = TypeVar("T")


class Recorder:
    on = False

    def __init__(self) -> None:
        self.marks: list[dict[str, Any]] = []


recorder = Recorder()


def mark(label: str, value: T = None) -> T:  # type: ignore[assignment]
    """Return `value`. While twinstep looks into a failure, also record it and its callers."""
    if recorder.on and len(recorder.marks) < MAX_MARKS:
        try:
            packed = pack(value)
        except (TypeError, ValueError):  # A mark must never change what the game does.
            packed = pack(kind_of(value))
        stack = takewhile(_outside_the_kit, walk_stack(sys._getframe(1)))
        frames = [f"{f.f_code.co_filename}:{line}" for f, line in islice(stack, MAX_FRAMES)]
        recorder.marks.append({"label": str(label), "value": packed, "frames": frames})
    return value


def _outside_the_kit(entry: tuple[Any, int]) -> bool:
    return bool(entry[0].f_globals.get("__package__") != __package__)
