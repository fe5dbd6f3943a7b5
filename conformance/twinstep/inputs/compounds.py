"""Listed values, arrays, objects and alternatives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import JobError
from .draws import DrawContext
from .numbers import Integer
from .rng import Rng
from .shape import NoSimplest, Shape, complexity, spelled
from .texts import LONG, drawn_length, fits_length, shorter

# A long array is longer than the lengths at which sorts commonly change their method.
LONG_ARRAY = 40
MANY_MEMBERS = 12
# An array or map that is itself repeated more often than this stays small. Otherwise each level of
# nesting would multiply the size of a value.
MAX_REPEATS = 64
TRIES = 200


@dataclass(frozen=True, eq=False)
class Listed(Shape):
    values: Sequence[Any]

    def draw(self, draws: DrawContext) -> Any:
        return draws.one_of(self.values)

    def fits(self, value: Any) -> bool:
        return value in self.values and any(_equal(value, each) for each in self.values)

    def simplest(self) -> Any:
        return min(self.values, key=complexity)

    def simpler(self, value: Any) -> Iterator[Any]:
        return iter(sorted(self.values, key=complexity)[:64])

    def typed(self, value: Any) -> Any:
        equal = [each for each in self.values if _equal(value, each)]
        return next((each for each in equal if repr(each) == repr(value)), equal[0])

    def declared(self, value: Any) -> Iterator[str]:
        return iter([value] if isinstance(value, str) else [])


def _equal(one: Any, other: Any) -> bool:
    """Whether two JSON values are equal. `==` alone would take true for 1."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return all(map(_equal, one, other))
    return isinstance(one, bool) == isinstance(other, bool)


def simplest_drawn(shape: Shape) -> Any:
    """Give the simplest of some draws, for a shape whose simplest value cannot be worked out."""
    draws = DrawContext(Rng(0))
    return min((shape.draw(draws) for _ in range(32)), key=complexity)


def _drawn_size(draws: DrawContext, fewest: int, most: int | None, many: int) -> int:
    """Draw how many elements or members a value has, and count them in `draws.repeats`."""
    if draws.repeats > MAX_REPEATS:
        return fewest or int(most != 0 and draws.fraction() < 0.75)
    size = drawn_length(draws, fewest, most, many)
    draws.repeats *= size / max(1, fewest)
    return size


@dataclass(frozen=True, eq=False)
class Array(Shape):
    first: Sequence[Shape]
    rest: Shape
    shortest: int
    longest: int | None

    def _shapes(self, length: int) -> list[Shape]:
        return [*self.first[:length], *[self.rest] * (length - len(self.first))]

    @cached_property
    def least_size(self) -> int:
        return 1 + sum(shape.least_size for shape in self._shapes(self.shortest))

    @cached_property
    def of_bytes(self) -> bool:
        """Whether it is a list of bytes, which is drawn as long as a string is."""
        rest = self.rest
        is_byte = isinstance(rest, Integer) and (rest.low, rest.high) in ((0, 255), (-128, 127))
        return is_byte and not self.first

    def draw(self, draws: DrawContext) -> list[Any]:
        length, repeats = self.shortest, draws.repeats
        if length != self.longest:
            length = _drawn_size(draws, length, self.longest, LONG if self.of_bytes else LONG_ARRAY)
        value = [shape.draw(draws) for shape in self._shapes(length)]
        draws.repeats = repeats
        return value

    def varied(self, value: list[Any], draws: DrawContext) -> list[Any]:
        if not value or self.shortest != self.longest:
            return self.draw(draws)
        index, copy = draws.below(len(value)), value.copy()
        copy[index] = self._shapes(index + 1)[index].varied(value[index], draws)
        return copy

    def fits(self, value: Any) -> bool:
        return (
            type(value) is list
            and fits_length(len(value), self.shortest, self.longest)
            and all(shape.fits(value[index]) for index, shape in self.parts(value))
        )

    def simplest(self) -> list[Any]:
        return [shape.simplest() for shape in self._shapes(self.shortest)]

    def simpler(self, value: list[Any]) -> Iterator[list[Any]]:
        yield self.simplest()
        yield from shorter(value)

    def typed(self, value: list[Any]) -> list[Any]:
        return [shape.typed(value[index]) for index, shape in self.parts(value)]

    def parts(self, value: list[Any]) -> Iterator[tuple[int, Shape]]:
        return enumerate(self._shapes(len(value)))


@dataclass(frozen=True, eq=False)
class UniqueArray(Array):
    """An array with `uniqueItems`."""

    def draw(self, draws: DrawContext) -> list[Any]:
        for _ in range(TRIES):
            value = _without_repeats(super().draw(draws) + super().draw(draws)[len(self.first) :])
            if self.fits(value := value[: self.longest]):
                return value
        raise JobError(f"cannot draw {self.shortest} different elements, as uniqueItems asks")

    def varied(self, value: list[Any], draws: DrawContext) -> list[Any]:
        return self.draw(draws)

    def fits(self, value: Any) -> bool:
        return super().fits(value) and len(_without_repeats(value)) == len(value)

    def simplest(self) -> Any:
        return simplest_drawn(self) if self.shortest > 1 else super().simplest()


def _without_repeats(values: list[Any]) -> list[Any]:
    return [v for n, v in enumerate(values) if not any(_equal(v, each) for each in values[:n])]


@dataclass(frozen=True, eq=False)
class Object(Shape):
    members: Mapping[str, Shape]
    required: Sequence[str]
    keys: Shape
    others: Shape | None
    """The shape of the members that are not named, or None if none is allowed."""
    draws_others: bool
    fewest: int
    most: int | None

    @cached_property
    def least_size(self) -> int:
        size = 1 + sum(self.members[name].least_size for name in self.required)
        if self.others and self.draws_others:
            size += max(0, self.fewest - len(self.required)) * self.others.least_size
        return size

    def draw(self, draws: DrawContext) -> dict[str, Any]:
        value = {name: self.members[name].draw(draws) for name in self.required}
        optional = [name for name in self.members if name not in value]
        if not optional and not self.draws_others:
            return value
        fewest, most, repeats = max(self.fewest, len(value)), self.most, draws.repeats
        if self.draws_others:
            size = _drawn_size(draws, fewest, most, MANY_MEMBERS)
        else:
            most = len(self.members) if most is None else min(most, len(self.members))
            size = drawn_length(draws, fewest, most, MANY_MEMBERS)
        for attempt in range(TRIES + size):
            if len(value) >= (size if attempt < 2 * size else self.fewest):
                draws.repeats = repeats
                return value
            if optional and not (self.draws_others and draws.fraction() < 0.3):
                name = optional.pop(draws.below(len(optional)))
            else:
                name = self.keys.draw(draws)
            if shape := self.members.get(name, self.others):
                value[name] = shape.draw(draws)
        raise JobError(f"cannot draw an object with {self.fewest} members, as minProperties asks")

    def varied(self, value: dict[str, Any], draws: DrawContext) -> dict[str, Any]:
        if not value or (len(self.required) < len(self.members) and draws.fraction() < 0.3):
            return self.draw(draws)
        name, shape = draws.one_of([*self.parts(value)])
        return {**value, name: shape.varied(value[name], draws)}

    def fits(self, value: Any) -> bool:
        if type(value) is not dict or not fits_length(len(value), self.fewest, self.most):
            return False
        for name, member in value.items():
            shape = self.members.get(name, self.others)
            if not (shape and shape.fits(member) and self.keys.fits(name)):
                return False
        return all(name in value for name in self.required)

    def simplest(self) -> dict[str, Any]:
        value = {name: self.members[name].simplest() for name in self.required}
        for name in [*self.members, self.keys.simplest()]:
            if len(value) < self.fewest and (shape := self.members.get(name, self.others)):
                value[name] = shape.simplest()
        return value

    def simpler(self, value: dict[str, Any]) -> Iterator[dict[str, Any]]:
        yield self.simplest()
        yield from map(dict, shorter([*value.items()]))
        for old in value:
            names = [*self.members] if old in self.members else self.keys.simpler(old)
            for new in names:
                if new not in value:
                    yield {new if name == old else name: each for name, each in value.items()}

    def typed(self, value: dict[str, Any]) -> dict[str, Any]:
        return {name: shape.typed(value[name]) for name, shape in self.parts(value)}

    def parts(self, value: dict[str, Any]) -> Iterator[tuple[str, Shape]]:
        shapes = ((name, self.members.get(name, self.others)) for name in sorted(value))
        return ((name, shape) for name, shape in shapes if shape)

    def declared(self, value: dict[str, Any]) -> Iterator[str]:
        for name in value:
            if name in self.members:
                yield name
            else:
                yield from self.keys.declared(name)


@dataclass(frozen=True, eq=False)
class Either(Shape):
    options: Sequence[Shape]
    exclusive: bool = False
    """Whether a value that fits two options fits none, as with `oneOf`."""

    @cached_property
    def least_size(self) -> int:
        return max(option.least_size for option in self.options)

    def draw(self, draws: DrawContext) -> Any:
        for _ in range(TRIES):
            value = draws.one_of(self.options).draw(draws)
            if not self.exclusive or self.fits(value):
                return value
        raise JobError(f"the options of a oneOf overlap, as at {spelled(value)}; use anyOf")

    def fits(self, value: Any) -> bool:
        fitting = sum(option.fits(value) for option in self.options)
        return fitting == 1 if self.exclusive else fitting > 0

    def _option(self, value: Any) -> Shape:
        """Find the first fitting option that leaves the value's numbers as they are."""
        fitting = [option for option in self.options if option.fits(value)]
        exact = (option for option in fitting if repr(option.typed(value)) == repr(value))
        return fitting[0] if len(fitting) == 1 else next(exact, fitting[0])

    def simplest(self) -> Any:
        values = []
        for option in self.options:
            with suppress(NoSimplest):
                values.append(option.simplest())
        if not values:
            raise NoSimplest
        return min(values, key=complexity)

    def simpler(self, value: Any) -> Iterator[Any]:
        yield from sorted((option.simplest() for option in self.options), key=complexity)
        yield from (value[key] for key, _ in self.parts(value))
        yield from self._option(value).simpler(value)

    def typed(self, value: Any) -> Any:
        return self._option(value).typed(value)

    def parts(self, value: Any) -> Iterator[tuple[str | int, Shape]]:
        return self._option(value).parts(value)

    def declared(self, value: Any) -> Iterator[str]:
        return self._option(value).declared(value)


@dataclass(frozen=True, eq=False)
class Untyped(Either):
    """A schema with no `type`, which allows more values than its options draw."""

    limited: tuple[type, ...] = ()
    """The types that its keywords speak of. Any value of another type fits."""

    def draw(self, draws: DrawContext) -> Any:
        return draws.likely_again(self, self.options).draw(draws)

    def fits(self, value: Any) -> bool:
        return type(value) not in self.limited or super().fits(value)

    def typed(self, value: Any) -> Any:
        return super().typed(value) if type(value) in self.limited else value

    def _option(self, value: Any) -> Shape:
        return super()._option(value) if super().fits(value) else Listed([value])
