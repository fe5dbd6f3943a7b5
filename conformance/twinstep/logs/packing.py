"""Spelling lines of JSON alike, quickly, whatever their spaces, order of members and `1.0`s.

Python's `==` will not do on decoded lines: it takes true for 1, and -0.0 for 0.0. So the lines
are decoded to types that are learnt from them, which is also twice as fast, and encoded again.
A line of which that loses anything is left as it is, so lines that pack alike are equal.
"""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Union

import msgspec

from .values import decode_object, read_decimal

EXACT_LIMIT = 2.0**53
# Integers in this range become floats without loss.
SmallNumber = Annotated[float, msgspec.Meta(gt=-EXACT_LIMIT, lt=EXACT_LIMIT)]
MAX_MEMBERS = 2_000
MAX_LESSONS = 200
NOT_PACKABLE = (msgspec.DecodeError, ValueError, OverflowError, RecursionError)
# The decoder reads -0 as 0, and rounds a number that is too small for a float.
LOSSY_MINUS = re.compile(rb"-(?:0[\s,\]}]|(?<=[eE]-)[0-9]{3})")
ONLY_NUMBERS = bytes(byte if byte in b"0123456789.eE+-" else ord(" ") for byte in range(256))
FLOAT_DIGITS = 15


@dataclass
class _Shape:
    """All that has been seen in one place of the entries."""

    scalars: set[Any] = field(default_factory=set)
    element: "_Shape | None" = None
    members: "dict[str, _Shape] | None" = None
    any_member: "_Shape | None" = None
    """The shape of every member, for a map whose keys are data, such as entities' ids."""

    def learn(self, value: object) -> None:
        if isinstance(value, list):
            self.element = self.element or _Shape()
            for each in value:
                self.element.learn(each)
        elif isinstance(value, dict):
            self._learn_members(value)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            self.scalars |= {SmallNumber} if abs(value) < EXACT_LIMIT else {int, float}
        else:
            self.scalars.add(type(value))

    def _learn_members(self, value: dict[str, object]) -> None:
        members = self.members = self.members or {}
        if len(members) + len(value) > MAX_MEMBERS or any(map(str.isdigit, value)):
            self.any_member = self.any_member or _Shape()
        for name, each in value.items():
            (self.any_member or members.setdefault(name, _Shape())).learn(each)

    def as_type(self, key: str | None = None) -> Any:
        kinds = [*(self.scalars - {SmallNumber} if int in self.scalars else self.scalars)]
        if self.element:
            kinds.append(list[self.element.as_type()])  # type: ignore[misc]
        if self.any_member:
            kinds.append(dict[str, self.any_member.as_type()])  # type: ignore[misc]
        elif self.members is not None:
            kinds.append(_struct(self.members, key))
        return Union[*kinds] if kinds else None


def _struct(members: dict[str, _Shape], key: str | None) -> Any:
    names = {f"m{index}": name for index, name in enumerate(sorted(members)) if name != key}
    fields: list[Any] = [(m, members[name].as_type(), msgspec.UNSET) for m, name in names.items()]
    if key is not None:
        names["step"] = key
        fields.insert(0, ("step", int))
    return msgspec.defstruct("Members", fields, rename=names, forbid_unknown_fields=True, gc=False)


class Packer:
    """Packs the lines of all the logs that number their steps by `key`."""

    def __init__(self, key: str | None) -> None:
        self._key = key
        self._shape = _Shape(members={})
        self._lessons = 0
        self._decoder = msgspec.json.Decoder(self._shape.as_type(key))
        self._encode = msgspec.json.Encoder(order="deterministic").encode

    def pack(self, texts: list[bytes]) -> tuple[list[Any], list[bytes]] | None:
        """Give each line decoded, with its key as `step`, and packed, if that can be done."""
        try:
            try:
                decoded = [*map(self._decoder.decode, texts)]
            except msgspec.ValidationError:
                decoded = [*map(self._learning, texts)]
            packed = [*map(self._encode, decoded)]
        except NOT_PACKABLE:
            return None
        if not _keeps_all(b"".join(texts), b"".join(packed)):
            pairs = zip(texts, packed, strict=True)
            packed = [each if _keeps_all(text, each) else text for text, each in pairs]
        return decoded, packed

    def _learning(self, text: bytes) -> Any:
        try:
            return self._decoder.decode(text)
        except msgspec.ValidationError:
            if self._lessons == MAX_LESSONS:
                raise
        self._lessons += 1
        self._shape.learn(decode_object(text))
        if self._shape.any_member:
            self._lessons = MAX_LESSONS  # Such an entry has no member to hold its key.
        else:
            self._decoder = msgspec.json.Decoder(self._shape.as_type(self._key))
        return self._decoder.decode(text)


def _keeps_all(text: bytes, packed: bytes) -> bool:
    """Whether packing has dropped no member with a repeated key, and no digit."""
    escapes_a_colon = b"\\" in text and (b"\\u003a" in text or b"\\u003A" in text)
    if text.count(b":") != packed.count(b":") or escapes_a_colon or LOSSY_MINUS.search(text):
        return False
    long = [word for word in text.translate(ONLY_NUMBERS).split() if len(word) > FLOAT_DIGITS]
    try:
        listed = b"[%b]" % b",".join(long)
        if msgspec.json.encode(msgspec.json.decode(listed)) == listed:
            return True
    except NOT_PACKABLE:
        pass  # Some of them are parts of texts.
    return not any(map(_has_more_digits_than_a_float, long))


def _has_more_digits_than_a_float(word: bytes) -> bool:
    try:
        return not word.lstrip(b"-").isdigit() and type(read_decimal(word.decode())) is not float
    except ValueError:
        return False
