"""Decoding packed values, as `spec/execute.md` defines them, so that nothing is lost."""

import re
from array import array
from binascii import a2b_base64
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Raw, msgpack

from ..errors import JobError
from .repeated_keys import refuse_repeated_keys

# By ext type, from 1.
ARRAY_CODES = "bBhHiIqQfd"

# The start of a boolean, of a negative zero, or of an ext value, whose array may hold one.
_MAY_MISLEAD = re.compile(rb"[\xc2\xc3\xc7-\xc9\xd4-\xd8]|[\xca\xcb]\x80\0\0\0")
_DECIMAL = re.compile(rb"-?[0-9]+")


def _extension(code: int, data: memoryview) -> Any:
    if code == 0:
        if not _DECIMAL.fullmatch(data):
            raise ValueError(f"a wide integer is spelled {bytes(data[:40])!r}")
        return int(Decimal(str(data, "ascii")))
    if not 1 <= code <= len(ARRAY_CODES):
        raise ValueError(f"there is no ext type {code}")
    numbers = array(ARRAY_CODES[code - 1])
    numbers.frombytes(data)
    return numbers


def _as_extension(numbers: "array[Any]") -> msgpack.Ext:
    return msgpack.Ext(ARRAY_CODES.index(numbers.typecode) + 1, numbers.tobytes())


_decode = msgpack.Decoder(ext_hook=_extension).decode
_decode_entries = msgpack.Decoder(dict[str, Raw] | list[Raw]).decode
_encode = msgpack.Encoder(enc_hook=_as_extension).encode
_encode_sorted = msgpack.Encoder(order="sorted").encode


class WellPacked:
    """Turns any failure to decode or spell a value into a JobError.

    It is a class because `contextmanager` costs more than decoding a small state.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, (ValueError, TypeError, ArithmeticError, RecursionError)):
            message = f"an engine's vars are not packed as spec/execute.md says: {error}"
            raise JobError(message) from None


def unpack(text: str) -> Any:
    """Decode one packed value, in which a typed array is an `array`."""
    with WellPacked():
        return decoded(a2b_base64(text), "a value")


def decoded(packed: bytes | Raw, name: str, decode: Callable[[Any], Any] = _decode) -> Any:
    """Decode a value, and raise ValueError if a repeated key has cost it a member.

    Nothing was lost if the value encodes to the same bytes again, which is quick to see. The kits
    write the shortest encodings, so their values seldom need the slower search.
    """
    value = decode(packed)
    if type(value) in (dict, list):
        try:
            whole = Raw(_encode(value)) == Raw(packed)
        except OverflowError:  # It holds an integer of more than 64 bits.
            whole = False
        if not whole:
            refuse_repeated_keys(packed, name)
    return value


def canonical(packed: bytes | Raw, name: str) -> bytes:
    """The same bytes for values that differ only in the order of keys or the width of numbers."""
    return _encode_sorted(decoded(packed, name, msgpack.decode))


def same_by_value(one: str, other: str) -> bool:
    """Whether Python finds two packed values equal, and can be trusted to.

    It takes true for 1 and -0.0 for 0, so bytes that may hold either give False.
    """
    ours, theirs = a2b_base64(one), a2b_base64(other)
    if _MAY_MISLEAD.search(ours) or _MAY_MISLEAD.search(theirs):
        return False
    return bool(decoded(ours, "vars") == decoded(theirs, "vars"))


def entries_of(packed: Raw) -> Any:
    """The entries of a list or map, each still packed. Any other value gives None."""
    try:
        return _decode_entries(packed)
    except msgspec.ValidationError:
        return None
