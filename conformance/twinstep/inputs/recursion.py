"""The parts of a schema that hold themselves, such as a tree's nodes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ..errors import JobError
from .compounds import Either
from .draws import DrawContext
from .shape import NoSimplest, Shape

MAX_LEVELS = 3


class Recursive(Shape):
    """A reference to a shape, which gets its `target` once that has been read."""

    target: Shape

    def __init__(self) -> None:
        self._simplest: list[Any] = []

    def draw(self, draws: DrawContext) -> Any:
        if draws.levels >= MAX_LEVELS:
            return self.simplest()
        draws.levels += 1
        value = self.target.draw(draws)
        draws.levels -= 1
        return value

    def fits(self, value: Any) -> bool:
        return self.target.fits(value)

    def simplest(self) -> Any:
        if not self._simplest:
            raise NoSimplest
        return self._simplest[0]

    def simpler(self, value: Any) -> Iterator[Any]:
        return self.target.simpler(value)

    def typed(self, value: Any) -> Any:
        return self.target.typed(value)

    def parts(self, value: Any) -> Iterator[tuple[str | int, Shape]]:
        return self.target.parts(value)

    def declared(self, value: Any) -> Iterator[str]:
        return self.target.declared(value)


def settle(references: Sequence[Recursive], where: str) -> None:
    """Find each one's simplest value, or raise JobError if its values would never end."""
    endless = JobError(f'{where}: its "$ref" leads back to itself with no way out')
    if any(_leads_to(each.target, [each]) for each in references):
        raise endless
    for _ in references:  # Each round settles at least one more.
        for each in references:
            with suppress(NoSimplest):
                each._simplest = each._simplest or [each.target.simplest()]
    if not all(each._simplest for each in references):
        raise endless


def _leads_to(shape: Shape, passed: Sequence[Shape]) -> bool:
    """Whether a reference comes again with no array or object in between."""
    if isinstance(shape, Recursive):
        return shape in passed or _leads_to(shape.target, [*passed, shape])
    return isinstance(shape, Either) and any(_leads_to(each, passed) for each in shape.options)
