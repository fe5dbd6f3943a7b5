"""Reading a JSON Schema into a shape, and checking values against it with `jsonschema`."""

import json
import math
import sys
from decimal import Decimal
from typing import Any

from ..errors import JobError
from ..model.runs import MAX_SAFE_INTEGER
from ..text import clipped, quoted
from .compounds import Array, Either, Listed, Object, UniqueArray, Untyped
from .dialects import OWN_DEFINITION, Schema, merged, plain_schema, with_parts
from .numbers import Bounds, Integer, Multiple, Number
from .patterns import Patterned
from .recursion import Recursive, settle
from .shape import Shape, spelled
from .texts import Text

LOWEST_INTEGER, HIGHEST_INTEGER = -(2**63), 2**64 - 1
# From here on, JavaScript writes a whole number with an exponent.
FIRST_WITH_EXPONENT = 10**21
MAX_LEAST_SIZE = 100_000
MAX_LEAST_TOTAL = 2_000_000

BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
KEYWORDS = {
    "number": BOUNDS | {"multipleOf"},
    "string": {"minLength", "maxLength", "pattern"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems"},
    "object": {"properties", "required", "additionalProperties", "propertyNames"}
    | {"minProperties", "maxProperties"},
}
TYPES = {"number": (int, float), "string": (str,), "array": (list,), "object": (dict,)}
KNOWN = {"type", "enum", "const", "oneOf", "anyOf", "$ref", "$defs"}.union(*KEYWORDS.values())
# While a schema is read, this holds the shape that a `$ref` stands for.
LINK = "$shape"
# Each of these changes what another of its group means.
ENTANGLED = ({"properties", "additionalProperties"}, {"items", "prefixItems"})


def read_schema(schema: Schema, where: str) -> tuple[Schema, Shape]:
    """Give a schema's plain form, which `misfit` takes, and its shape.

    If it is wrong or cannot be drawn for, raise a JobError that names `where`.
    """
    from jsonschema import Draft202012Validator, SchemaError  # Slow to import.

    schema = plain_schema(schema, where)
    _refuse_unknown(schema, where)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        place = "".join(f"/{key}" for key in error.absolute_path)
        raise JobError(f"{where}{place}: not a JSON Schema: {clipped(error.message)}") from None
    definitions = schema.get("$defs", {}) if isinstance(schema, dict) else {}
    references = {OWN_DEFINITION + name: Recursive() for name in definitions}

    def linked(part: Any, place: str = "") -> Any:
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return {LINK: references[part["$ref"]]}
        return with_parts({k: v for k, v in part.items() if k != "$defs"}, linked)

    for name, part in definitions.items():
        references[OWN_DEFINITION + name].target = _shape(linked(part), where, "")
    settle([*references.values()], where)
    return schema, _shape(linked(schema), where, "")


def misfit(schema: Schema, value: Any, any_width: bool = False) -> str | None:
    """Say why the value does not fit the schema, or could not reach an engine exactly."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if error := best_match(Draft202012Validator(schema).iter_errors(value)):
        place = f"at {error.json_path}, " if error.absolute_path else ""
        return place + clipped(error.message)
    try:
        json.loads(spelled(value).encode(), parse_int=int if any_width else _sendable_integer)
    except UnicodeError:
        return "it holds half of a surrogate pair"
    except ValueError:
        return "it holds a number that is not finite, or an integer wider than 64 bits"
    return None


class SchemasDiffer(ValueError):
    """Two schemas differ. The message is the place."""


def common_schema(one: Any, other: Any, where: str) -> Any:
    """Give the schema that two engines both read, or raise SchemasDiffer.

    JavaScript cannot tell 1 from 1.0, and rounds a wide integer. The exact integer is kept.
    """
    if isinstance(one, dict) and isinstance(other, dict):
        return {
            key: common_schema(one.get(key, ...), other.get(key, ...), f"{where}/{key}")
            for key in sorted(one.keys() | other.keys())
        }
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return [common_schema(one[n], other[n], f"{where}/{n}") for n in range(len(one))]
    if isinstance(one, bool) == isinstance(other, bool):
        if one == other or other in _as_doubles(one):
            return one
        if one in _as_doubles(other):
            return other
    raise SchemasDiffer(where)


def _as_doubles(value: Any) -> list[float]:
    """List how a language with only doubles may write a wide number: as an integer, or a float."""
    if type(value) not in (int, float) or not MAX_SAFE_INTEGER < abs(value) <= sys.float_info.max:
        return []
    padded = int(Decimal(repr(float(value))))
    return [padded, float(value)] if abs(value) >= FIRST_WITH_EXPONENT else [padded]


def _sendable_integer(digits: str) -> None:
    if not LOWEST_INTEGER <= int(digits) <= HIGHEST_INTEGER:
        raise ValueError(digits)


def _refuse_unknown(schema: Any, where: str) -> None:
    if not isinstance(schema, dict):
        return
    for keyword in (keyword for keyword in schema if keyword not in KNOWN):
        value = f" {clipped(quoted(schema[keyword]))}" if keyword == "format" else ""
        raise JobError(
            f"{where}: twinstep cannot draw values for the keyword {quoted(keyword)}{value};"
            " docs/guides/inputs.md lists those that it can"
        )
    with_parts(schema, lambda part, place: _refuse_unknown(part, f"{where}/{place}"))


def _shape(schema: Schema, where: str, name: str) -> Shape:
    """Read a part of a schema. `name` is its nearest member's, by which ids are looked for."""
    if isinstance(schema, bool):
        return ANYTHING if schema else _nothing_fits(where)
    if isinstance(reference := schema.get(LINK), Recursive):
        return reference
    if "enum" in schema or "const" in schema:
        values = [schema["const"]] if "const" in schema else schema["enum"]
        values = [value for value in values if not misfit(schema, value)]
        if number := {"number": float, "integer": int}.get(str(schema.get("type"))):
            values = [value for value in map(number, values) if not misfit(schema, value)]
        return Listed(values) if values else _nothing_fits(where)
    for keyword in ("oneOf", "anyOf"):
        if keyword in schema:
            shared = {k: v for k, v in schema.items() if k != keyword}
            places = [f"{where}/{keyword}/{index}" for index in range(len(schema[keyword]))]
            options = zip(schema[keyword], places, strict=True)
            joined = [(_joined(shared, option, at), at) for option, at in options]
            shapes = [_shape(option, at, name) for option, at in joined if option is not False]
            return Either(shapes, exclusive=keyword == "oneOf") if shapes else _nothing_fits(where)
    kinds = schema.get("type") or [kind for kind, own in KEYWORDS.items() if own & schema.keys()]
    if not kinds:
        return ANYTHING
    shapes = [
        _of_type(kind, schema, where, name)
        for kind in ([kinds] if isinstance(kinds, str) else kinds)
    ]
    if "type" not in schema:
        return Untyped(shapes, limited=tuple(each for kind in kinds for each in TYPES[kind]))
    return shapes[0] if len(shapes) == 1 else Either(shapes)


def _joined(shared: dict[str, Any], option: Schema, where: str) -> Schema:
    """Join an option of `oneOf` or `anyOf` with the keywords that stand beside the options."""
    if isinstance(option, bool):
        return option and shared
    if LINK in option and shared:
        raise JobError(f'{where}: twinstep cannot draw for keywords beside a "$ref" to itself')
    if "properties" in shared.keys() & option.keys():
        both: Schema = merged(shared, option, where)
        return both
    clashes = {key for key in shared.keys() & option.keys() if shared[key] != option[key]}
    for group in ENTANGLED:
        if group & shared.keys() and group & option.keys():
            clashes |= group & shared.keys()
    if clashes:
        raise JobError(
            f"{where}: twinstep cannot draw for {quoted(min(clashes))} both beside the options"
            " and in them; write it in each option"
        )
    return shared | option


def _of_type(kind: str, schema: dict[str, Any], where: str, name: str) -> Shape:
    match kind:
        case "integer":
            return _integer(schema, where, name)
        case "number" if "multipleOf" in schema:
            raise JobError(f'{where}: twinstep can draw for "multipleOf" only in an integer')
        case "number":
            return _number(schema, where)
        case "string":
            return _text(schema, where, name)
        case "array":
            return _small_enough(_array(schema, where, name), where)
        case "object":
            return _small_enough(_object(schema, where), where)
    return Listed([False, True] if kind == "boolean" else [None])


def _text(schema: dict[str, Any], where: str, name: str) -> Shape:
    text = Text(*_sizes(schema, "Length", where), name)
    if "pattern" not in schema:
        return text
    patterned = Patterned(text, schema["pattern"], where)
    patterned.simplest()  # It raises JobError if nothing can be drawn.
    return patterned


def _integer_bounds(schema: dict[str, Any]) -> Bounds:
    low, high = -math.inf, math.inf
    if "minimum" in schema:
        low = math.ceil(schema["minimum"])
    if "exclusiveMinimum" in schema:
        low = max(low, math.floor(schema["exclusiveMinimum"]) + 1)
    if "maximum" in schema:
        high = math.floor(schema["maximum"])
    if "exclusiveMaximum" in schema:
        high = min(high, math.ceil(schema["exclusiveMaximum"]) - 1)
    return low, high


def _integer(schema: dict[str, Any], where: str, name: str) -> Shape:
    lowest, highest = allowed = _integer_bounds(schema)
    low, high = int(max(lowest, LOWEST_INTEGER)), int(min(highest, HIGHEST_INTEGER))
    if low > high:
        return _nothing_fits(where)
    # Without a bound, draws stay where every language holds them exactly.
    if lowest == -math.inf and high >= -MAX_SAFE_INTEGER:
        low = -MAX_SAFE_INTEGER
    if highest == math.inf and low <= MAX_SAFE_INTEGER:
        high = MAX_SAFE_INTEGER
    # JavaScript writes 2^63 - 1 as 9223372036854776000, so draws keep inside a rounded bound.
    if high in _as_doubles(high) and float(high) != high:
        high = max(low, min(high, int(float(high)) - 1))
    if low in _as_doubles(low):
        low = min(high, max(low, int(float(low))))
    if (step := schema.get("multipleOf", 1)) == 1:
        return Integer(low, high, allowed, name)
    if step % 1:
        raise JobError(f'{where}: twinstep can draw for "multipleOf" only if it is whole')
    step = int(step)
    fewest = lowest if lowest == -math.inf else -(-lowest // step)
    most = highest if highest == math.inf else highest // step
    times = Integer(-(-low // step), high // step, (fewest, most))
    return Multiple(times, step) if times.low <= times.high else _nothing_fits(where)


def _number(schema: dict[str, Any], where: str) -> Shape:
    low, high = -sys.float_info.max, sys.float_info.max
    for keyword in sorted(BOUNDS & schema.keys()):
        given, lower = schema[keyword], keyword.endswith("inimum")
        bound = float(min(max(given, -sys.float_info.max), sys.float_info.max))
        outside = bound < given if lower else bound > given
        if outside or (bound == given and keyword.startswith("exclusive")):
            bound = math.nextafter(bound, math.inf if lower else -math.inf)
        low, high = (max(low, bound), high) if lower else (low, min(high, bound))
    return Number(low, high, _integer_bounds(schema)) if low <= high else _nothing_fits(where)


def _array(schema: dict[str, Any], where: str, name: str) -> Shape:
    given = enumerate(schema.get("prefixItems", ()))
    first = [_shape(part, f"{where}/prefixItems/{index}", name) for index, part in given]
    items = schema.get("items", True)
    if items is False:
        schema = schema | {"maxItems": min(len(first), schema.get("maxItems", len(first)))}
    rest = ANYTHING if items is False else _shape(items, f"{where}/items", name)
    kind = UniqueArray if schema.get("uniqueItems") else Array
    return kind(first, rest, *_sizes(schema, "Items", where))


def _object(schema: dict[str, Any], where: str) -> Shape:
    named, required = schema.get("properties", {}), sorted(schema.get("required", ()))
    extra, names = schema.get("additionalProperties", True), schema.get("propertyNames", True)
    others = None if extra is False else _shape(extra, f"{where}/additionalProperties", "")
    keys = _shape(_joined({"type": "string"}, names, where), f"{where}/propertyNames", "")
    members = {}
    for name in sorted({*named, *required}):
        own = named.get(name, extra) if keys.fits(name) else False
        if own is not False or name in required:
            members[name] = _shape(own, f"{where}/properties/{name}", name)
        elif others and keys.fits(name):
            raise JobError(f"{where}/properties/{name}: use additionalProperties to bar a member")
    fewest, most = _sizes(schema, "Properties", where)
    if (most is not None and most < len(required)) or (not others and fewest > len(members)):
        return _nothing_fits(where)
    # A schema that names its members seldom means others to be sent, though it allows them.
    wanted = not named or "additionalProperties" in schema or fewest > len(members)
    return Object(members, required, keys, others, bool(others and wanted), fewest, most)


def _sizes(schema: dict[str, Any], noun: str, where: str) -> tuple[int, int | None]:
    least, most = int(schema.get(f"min{noun}", 0)), schema.get(f"max{noun}")
    if least > MAX_LEAST_SIZE:
        raise JobError(f"{where}: min{noun} is above the limit of {MAX_LEAST_SIZE:,}")
    if most is not None and most < least:
        _nothing_fits(where)
    return least, None if most is None else int(most)


def _small_enough(shape: Shape, where: str) -> Shape:
    if shape.least_size > MAX_LEAST_TOTAL:
        raise JobError(
            f"{where}: its least sizes, multiplied together, pass the limit of"
            f" {MAX_LEAST_TOTAL:,} parts in one value"
        )
    return shape


def _nothing_fits(where: str) -> Shape:
    raise JobError(f"{where}: no value fits this schema")


def _anything(depth: int) -> Shape:
    kinds = ("null", "boolean", "integer", "number", "string", "string")
    options = [_of_type(kind, {}, "", "") for kind in kinds]
    if depth:
        inner = _anything(depth - 1)
        nested = [Array((), inner, 0, 4), Object({}, (), Text(0, None), inner, True, 0, 3)]
        options = options * (3 - depth) + nested
    return Untyped(options)


ANYTHING = _anything(2)
