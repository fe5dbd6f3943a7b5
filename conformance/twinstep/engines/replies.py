"""Decoding replies, with exactly the leniency that `protocol.types` allows."""

import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, inspect
from msgspec.structs import replace

from ..model import Refusal, Result
from ..state import PackedMark
from ..state.json_hooks import RepeatedKey, unrepeated

REFUSED = Refusal("choice_unavailable")


class Error(Struct):
    code: str
    message: str = ""


class Reply(Struct, kw_only=True):
    """Members have defaults because an error reply has none of them."""

    id: int
    error: Error | None = None


class Hello(Reply):
    protocol: int | None = None
    name: str | None = None
    version: str | None = None
    family: str | None = None
    language: str | None = None
    ops: list[str] = []
    features: list[str] = []
    buttons: list[str] = []
    inputs: dict[str, Any] | None = None
    functions: list[str] = []


class Played(Reply):
    runs: list[Result] = []


class PlayedGame(Played):
    """The reply to `play` outside stories. No codes are specified there, so all refusals agree."""

    def __post_init__(self) -> None:
        self.runs = [replace(run, error=REFUSED) if run.error else run for run in self.runs]


class Observation(Struct, gc=False):
    vars: str
    at: str | None = None
    offered: list[str] = []
    output: list[str] = []
    ending: str = ""
    marks: list[PackedMark] | None = None


class Executed(Reply):
    answers: list[Observation | None] = []


SHARED_REPLIES = 4
MAX_SHARED_BYTES = 2 * 2**20

T = TypeVar("T")

# Not a dictionary: comparing long lines costs far less than hashing them.
_recent: deque[tuple[bytes, type, Any]] = deque(maxlen=SHARED_REPLIES)


def decode(line: bytes, kind: type[T]) -> T:
    """Raises msgspec.ValidationError for wrong types, and ValueError for what is not JSON.

    Engines often answer one request with the same bytes, which then need decoding only once.
    """
    decoded: T
    for earlier_line, earlier_kind, decoded in _recent.copy():  # Other threads add to it.
        if earlier_kind is kind and earlier_line == line:
            return decoded
    decoded = _decode(line, kind)
    if isinstance(decoded, Played) and not _has_every_variable(decoded, line):
        try:
            json.loads(line, object_pairs_hook=unrepeated, parse_int=str)
        except RepeatedKey as error:
            raise msgspec.ValidationError(str(error)) from None
    if len(line) <= MAX_SHARED_BYTES:
        _recent.append((line, kind, decoded))
    return decoded


def _decode(line: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(line, type=kind)
    except msgspec.ValidationError:
        return msgspec.convert(_tighten(msgspec.json.decode(line), _type_info(kind)), kind)


class _StepText(Struct, gc=False):
    vars: Raw = Raw()


class _ResultText(Struct, gc=False):
    steps: list[_StepText]


class _PlayedText(Struct):
    runs: list[_ResultText] = []


def _has_every_variable(reply: Played, line: bytes) -> bool:
    """Whether decoding surely lost no variable to a repeated key, which takes a colon with it."""
    with suppress(msgspec.ValidationError):
        runs = msgspec.json.decode(line, type=_PlayedText).runs
        sent = b"".join([step.vars for run in runs for step in run.steps])
        kept: list[Any] = [step.vars for run in reply.runs for step in run.steps]
        colons = sent.count(b":")
        if colons == sum(map(len, kept)):
            return True
        # Strings hold colons too. One that was sent as an escape could make up for a lost one.
        return colons == msgspec.json.encode(kept).count(b":") and b"\\u003" not in sent
    return False


_type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def _tighten(value: Any, expected: inspect.Type) -> Any:
    """Rewrite each lenient spelling as the plain one, and leave everything else to be refused."""
    match expected:
        case inspect.IntType() if isinstance(value, float) and value.is_integer():
            return int(value)
        case inspect.UnionType() if value is not None:
            for alternative in expected.types:
                value = _tighten(value, alternative)
        case inspect.ListType() if value is None or value == {}:
            return []
        case inspect.ListType() if isinstance(value, list):
            return [_tighten(item, expected.item_type) for item in value]
        case inspect.DictType() | inspect.StructType() if value is None or value == []:
            return {}
        case inspect.DictType() if isinstance(value, dict):
            return {key: _tighten(item, expected.value_type) for key, item in value.items()}
        case inspect.StructType() if isinstance(value, dict):
            return {
                field.name: _tighten(value[field.name], field.type)
                for field in expected.fields
                if value.get(field.name) is not None
            }
    return value
