"""The names of fields, and their parts."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Self

from msgspec import Struct

_VARIABLES = "vars."
_PUNCTUATION = str.maketrans({".": r"\.", "[": r"\[", "\\": "\\\\"})
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_KEY = r"(?:[^.\[\\]+|\\.?)*+"
_ROOT = re.compile(_KEY, re.DOTALL)
# An index may be a label with any text in quotes, as in `units[name="a.b"]`.
_SEGMENT = re.compile(rf'\[(?:[^\]"]+|"(?:[^"\\]|\\.)*+")*+\]|[.\[]{_KEY}', re.DOTALL)
_PLAIN_INDEX = re.compile(r"\[[^\]]*\]")
_NUMERIC_KEY = re.compile(r"\.-?[0-9]+(?![^.\[])")


def field_of(name: str) -> str:
    """The field of the variable with this name: `vars.hero.x` for `hero.x`."""
    return _VARIABLES + name


@lru_cache(maxsize=4096)
def escaped(key: str) -> str:
    """A map's key as it stands in a name."""
    return str.translate(key, _PUNCTUATION)


class Segment(Struct, frozen=True, gc=False):
    """One step from a list or map to a value in it."""

    parent: str
    """The name of the list or map."""
    text: str
    """The step as the name has it: `[3]` or `.hp`."""

    @property
    def name(self) -> str:
        return self.parent + self.text

    @property
    def is_index(self) -> bool:
        return self.text[0] == "[" and self.text[-1] == "]"

    @property
    def is_numeric_key(self) -> bool:
        return bool(_NUMERIC_KEY.fullmatch(self.text))

    @property
    def key(self) -> str:
        """The map's key as the engine has it, or the text between an index's brackets."""
        return self.text[1:-1] if self.is_index else _ESCAPE.sub(r"\1", self.text[1:])

    @property
    def wildcard(self) -> str:
        """The text that stands for this step and all its siblings."""
        return "[*]" if self.is_index else ".*"


class FieldPath(Struct, frozen=True, gc=False):
    """A variable such as `hero.bag[0]`, or another field of a run such as `ending`.

    The names of top-level variables are not escaped, so a name alone does not tell whether the dot
    in `stats.trust` leads into a map. Only the state does.
    """

    name: str
    is_variable: bool = True

    @classmethod
    def parse(cls, field: str) -> Self:
        """Read a field as a finding names it, with `vars.` before a variable."""
        return cls(field.removeprefix(_VARIABLES), field.startswith(_VARIABLES))

    @property
    def field(self) -> str:
        return field_of(self.name) if self.is_variable else self.name

    @property
    def root(self) -> str:
        """The name up to its first key or index."""
        root = _ROOT.match(self.name)
        return root[0] if root else ""

    def segments(self) -> list[Segment]:
        """The keys and indices that follow the root."""
        found = _SEGMENT.finditer(self.name, len(self.root))
        return [Segment(self.name[: each.start()], each[0]) for each in found]

    def last(self) -> Segment | None:
        segments = self.segments()
        return segments[-1] if segments else None

    @property
    def last_key(self) -> str:
        return last.key if (last := self.last()) else self.name

    def parents(self) -> Iterator[str]:
        """Every name that this one may be a part of, the shortest first."""
        return (self.name[:end] for end, letter in enumerate(self.name) if letter in ".[")

    def member(self, key: str) -> "FieldPath":
        return FieldPath(f"{self.name}.{escaped(key)}")

    def element(self, index: int | str) -> "FieldPath":
        return FieldPath(f"{self.name}[{index}]")

    def as_one_key(self) -> "FieldPath":
        """Escape the name, so that it cannot be taken for a part of another variable."""
        return FieldPath(self.name.replace(".", r"\.").replace("[", r"\["))

    def folded(self, folds: Callable[[Segment], bool]) -> "FieldPath":
        """Put a wildcard in the place of each index or key that `folds` picks."""
        texts = (each.wildcard if folds(each) else each.text for each in self.segments())
        return FieldPath(self.root + "".join(texts), self.is_variable)

    def without_indices(self, numeric_keys: bool = False) -> "FieldPath":
        """Fold every index, and if asked every numeric key. Most names need not be taken apart."""
        if "\\" in self.name or '"' in self.name:
            return self.folded(lambda each: each.is_index or (numeric_keys and each.is_numeric_key))
        name = _PLAIN_INDEX.sub("[*]", self.name)
        return FieldPath(_NUMERIC_KEY.sub(".*", name) if numeric_keys else name, self.is_variable)


def pattern_for_variables(pattern: str) -> re.Pattern[str]:
    """Compile a user's pattern, in which `*` stands for any text and `vars.` is optional.

    It matches the names of variables and of their parts, and its group 1 is the variable.
    """
    # A wildcard may stand for the whole of `vars`, but `v*` must not match every variable.
    spellings = (pattern, re.sub(r"^(vars|\*)\.", "", pattern))
    # Not fnmatch, which would read the brackets of `bag[0]` as a set of characters.
    either = "|".join(re.escape(each).replace(r"\*", ".*?") for each in spellings)
    return re.compile(rf"({either})(?:[.\[].*)?", re.DOTALL)
