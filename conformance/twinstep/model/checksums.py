"""A game's own checksum, as its user declares it."""

from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct

from ..state import FieldPath, field_of, pattern_for_variables

_pattern = lru_cache(maxsize=256)(pattern_for_variables)


class Checksum(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The variables that hold a game's checksum and the text that it hashes, without `vars.`."""

    field: str
    canonical: str | None = None
    leaves_out: tuple[str, ...] = ()
    """Patterns for the variables that the checksum skips on purpose."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The checksum and any canonical string, as findings name them: `vars.checksum`."""
        return tuple(field_of(name) for name in (self.field, self.canonical) if name)

    def derives(self, field: str) -> bool:
        """Whether the field is the checksum, the canonical string or a part of either."""
        return any(_is_within(field, own) for own in self.fields)

    def skips(self, field: str) -> bool:
        """Whether the checksum leaves this field out on purpose."""
        path = FieldPath.parse(field)
        matches = (_pattern(each).fullmatch(path.name) for each in self.leaves_out)
        return path.is_variable and any(matches)

    def options(self) -> list[str]:
        canonical = [f"--canonical={self.canonical}"] if self.canonical else []
        return [f"--checksum={self.field}", *canonical]


def _is_within(field: str, whole: str) -> bool:
    return field.startswith(whole) and field[len(whole) : len(whole) + 1] in ("", ".", "[")


class SaveEdit(Struct, frozen=True, forbid_unknown_fields=True):
    """A change of one value in a save that is JSON."""

    place: Annotated[tuple[str | int, ...], Meta(min_length=1)]
    """The keys and indices that lead to the value."""
    value: str
    """The new value, as JSON text."""

    def __str__(self) -> str:
        steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.place)
        return f"{''.join(steps).removeprefix('.')} = {self.value}"
