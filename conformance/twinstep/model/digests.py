"""A step's variables as one digest for each top-level field. `spec/golden.md` defines them."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256

import msgspec

from .runs import Step, Value
from .values import Flat, PackedVars, flat_member

DIGEST_BYTES = 6

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Digests(Mapping[str, Value]):
    """Equal to any variables whose top-level fields have these digests."""

    def __init__(self, digests: Mapping[str, Value]) -> None:
        self._digests = digests

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self._digests == digests_of(other)

    def __getitem__(self, name: str) -> Value:
        return self._digests[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)


def digests_of(variables: Mapping[str, Value]) -> Flat:
    if isinstance(variables, Digests):
        return dict(variables)
    if isinstance(variables, PackedVars):
        members = variables.members().items()
        fields = {name: flat_member(name, packed) for name, packed in members}
    else:
        fields = _by_top_level_field(variables)
    return {name: _digest(flat) for name, flat in fields.items()}


def with_digests(step: Step) -> Step:
    return Step(step.at, Digests(digests_of(step.vars)), step.offered, step.output)


def _digest(flat: Flat) -> str:
    return b64encode(sha256(_encode_sorted(flat)).digest()[:DIGEST_BYTES]).decode()


def _by_top_level_field(flat: Mapping[str, Value]) -> dict[str, Flat]:
    fields: dict[str, Flat] = {}
    for name, value in flat.items():
        starts = (name[: dot.start()] for dot in re.finditer(r"[.[]", name))
        owners = (start for start in starts if str(flat.get(start)).startswith(("list:", "map:")))
        fields.setdefault(next(owners, name), {})[name] = value
    return fields
