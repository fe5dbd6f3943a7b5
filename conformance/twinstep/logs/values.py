"""Decoding a log's values, so that two which differ never become one."""

import json
import math
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import lru_cache
from typing import Any

from ..state import (
    MAX_SAFE_INTEGER,
    Flat,
    Value,
    hex_number,
    pattern_for_variables,
    spell,
    spelled_number,
    spelled_text,
)
from ..state.json_hooks import read_integer, unrepeated

# 007 and 1E03 stay text, since either may be a checksum in hexadecimal.
INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)")
FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,4})?")
BARE_EXPONENT = re.compile(r"[0-9]+[eE][0-9]+")
NOT_FINITE = re.compile(r"([-+]?(?:nan|inf|infinity))(\(ind\))?", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"\s*[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?\s*")
BOOLEANS = {"true": True, "false": False}
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
# In units of the last digit. Printers that use Grisu2 miss the nearest digit by a little.
ROUNDING = Decimal("0.52")
MAX_CACHED_CHARACTERS = 32

Fields = dict[str, Any]


def read_decimal(text: str) -> float | int | str:
    """Give the float that a decimal spells. If it has digits that no float has, keep them all."""
    number = float(text)
    short = len(text) <= sys.float_info.dig and sys.float_info.min <= abs(number) < math.inf
    if short or repr(number) == text:
        return number
    with suppress(ArithmeticError):
        exact = Decimal(text)
        error = EXACT.scaleb(
            EXACT.subtract(exact, Decimal(number)), -int(exact.as_tuple().exponent)
        )
        if error.copy_abs() <= ROUNDING:
            return number
        if exact == (shortest := Decimal(repr(number))):
            # In fixed point, 12345678.123456790 is not the float that prints as 12345678.123456789.
            digits = [len(each.as_tuple().digits) for each in (shortest, exact)]
            return text if digits == [16, 17] and abs(number) < MAX_SAFE_INTEGER else number
        if math.isfinite(number) and exact == int(exact):
            return int(exact)
        return str(EXACT.normalize(exact))
    return text


def cell_value(cell: str) -> object:
    """Give the number or boolean that a text spells, or else the text."""
    text = cell.strip()
    if INTEGER.fullmatch(text):
        return read_integer(text)
    if FLOAT.fullmatch(text) and not BARE_EXPONENT.fullmatch(text):
        return read_decimal(text)
    if special := NOT_FINITE.fullmatch(text):
        return float(special[1])
    return BOOLEANS.get(text.lower(), cell)


def read_cell(value: Value) -> Value:
    """Spell a text as the value that it stands for. Any other value stays as it is."""
    short = isinstance(value, str) and len(value) <= MAX_CACHED_CHARACTERS
    return _cached_cell(value) if short else _read_cell(value)


def _read_cell(value: Value) -> Value:
    return value if (text := spelled_text(value)) is None else spell(cell_value(text))


_cached_cell = lru_cache(maxsize=2**16)(_read_cell)


def as_hex(value: Value) -> Value:
    """Spell an integer, or a text of hexadecimal digits, as the text `0x1f`.

    As a text it is shown as its log shows it, and gets no distance from another.
    """
    text = spelled_text(value)
    number = spelled_number(value) if text is None else hex_number(text)
    if isinstance(number, float) and number.is_integer() and repr(number) != "-0.0":
        number = int(number)
    return hex(number) if isinstance(number, int) else value


def is_hex(value: object) -> bool:
    """Whether a value is spelled as `as_hex` spells it."""
    return isinstance(value, str) and bool(re.fullmatch("-?0x[0-9a-f]+", value))


def looks_like_hex(value: object) -> bool:
    text = spelled_text(value) or ""
    return hex_number(text) is not None and (len(text) <= 4 or not text.isalpha())


class NamedFields:
    """The fields that an option's patterns name, in any letter case."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = patterns
        compiled = [pattern_for_variables(pattern.casefold()) for pattern in patterns]
        self.has = lru_cache(maxsize=2**16)(
            lambda name: any(each.fullmatch(name.casefold()) for each in compiled)
        )


class HexFields(NamedFields):
    """The fields that `--hex` names."""

    def read(self, flat: Flat) -> Flat:
        if not self.patterns:
            return flat
        return {name: as_hex(value) if self.has(name) else value for name, value in flat.items()}


class TruncatedJson(ValueError):
    """JSON that is sound as far as it goes."""


def decode_object(text: bytes) -> Fields:
    """Decode JSON as games write it, with NaN and Infinity. ValueError says what is wrong."""
    try:
        source = text.decode().rstrip()
        fields = _decode_json(source)
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            raise TruncatedJson("it ends in the middle of a character") from None
        problem = f"not UTF-8 (it has the byte 0x{text[error.start]:02x}); save it as UTF-8"
        raise ValueError(problem) from None
    except json.JSONDecodeError as error:
        at_the_end = re.fullmatch(r'[\w.+-]*|"[^"]*', source[error.pos :]) and source[-1:] != "}"
        place = f"line {error.lineno}, " * (error.lineno > 1) + f"column {error.colno}"
        problem = f"not valid JSON: {error.msg.removesuffix(' at')} at {place}"
        raise (TruncatedJson if at_the_end and source[:1] in "{" else ValueError)(problem) from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    return fields


_decode_json = json.JSONDecoder(
    parse_int=read_integer, parse_float=read_decimal, object_pairs_hook=unrepeated
).decode
