"""Rewriting a schema, as pydantic, schemars or TypeBox wrote it, in the few keywords that we draw.

The result is a JSON Schema of 2020-12. It has a `$ref` only where a part holds itself.
"""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from ..errors import JobError
from ..text import clipped, quoted

Schema = dict[str, Any] | bool

MAX_DEPTH = 32
MAX_PARTS = 20_000
OWN_DEFINITION = "#/$defs/"
REMARKS = {"$schema", "$id", "$comment", "title", "description", "default", "examples"}
REMARKS |= {"deprecated", "readOnly", "writeOnly", "discriminator", "contentMediaType"}
REMARKS |= {"$defs", "definitions"}

_LARGEST_FLOAT32 = 3.4028234663852886e38
# A 64-bit type gets no bounds, so that its draws stay where JavaScript holds them exactly.
NUMBER_FORMATS: dict[str, dict[str, float]] = {
    **{f"int{n}": {"minimum": -(2 ** (n - 1)), "maximum": 2 ** (n - 1) - 1} for n in (8, 16, 32)},
    **{f"uint{n}": {"minimum": 0, "maximum": 2**n - 1} for n in (8, 16, 32)},
    **{name: {} for name in ("int", "int64", "int128", "double", "password", "binary")},
    **{name: {"minimum": 0} for name in ("uint", "uint64", "uint128")},
    "float": {"minimum": -_LARGEST_FLOAT32, "maximum": _LARGEST_FLOAT32},
}
_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_FOURTH = "0[48]|[2468][048]|[13579][26]"
_DATE = f"([1-9][0-9]{{3}}-({_DAY})|([1-9][0-9]({_FOURTH})|([2468][048]|[13579][26])00)-02-29)"
_CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,9})?"
_ZONE = "(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])"
_HOST = r"([a-z0-9]+(-[a-z0-9]+)?\.)+[a-z]{2,6}"
_BYTE = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
TEXT_FORMATS = {
    "date": _DATE,
    "time": f"{_CLOCK}{_ZONE}?",
    "date-time": f"{_DATE}T{_CLOCK}{_ZONE}",
    "uuid": "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "uuid4": "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
    "ipv4": rf"{_BYTE}(\.{_BYTE}){{3}}",
    "email": f"[A-Za-z0-9]+([._+-][A-Za-z0-9]+)*@{_HOST}",
    "uri": rf"https?://{_HOST}(:[1-9][0-9]{{0,3}})?(/[\w.~-]*)*(\?[\w=&]*)?(#\w*)?",
}
_TIGHTER: dict[str, Callable[[float, float], float]] = dict.fromkeys(
    ("minimum", "exclusiveMinimum", "minLength", "minItems"), max
)
_TIGHTER |= dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), min)


def plain_schema(schema: Schema, where: str) -> Schema:
    """Rewrite the schema, or raise a JobError that names `where`. Unknown keywords stay in it."""
    rewriter = _Rewriter(schema)
    plain: Schema = rewriter.plain(schema, where, 0)
    if rewriter.definitions and isinstance(plain, dict):
        return plain | {"$defs": rewriter.definitions}
    return plain


def with_parts(schema: dict[str, Any], change: Callable[[Any, str], Any]) -> dict[str, Any]:
    """Copy a schema, with each schema directly in it changed. `change` also gets its place."""
    copy = {**schema}
    for keyword, given in schema.items():
        if keyword in ("items", "additionalProperties", "propertyNames"):
            copy[keyword] = change(given, keyword)
        elif keyword in ("prefixItems", "oneOf", "anyOf", "allOf") and isinstance(given, list):
            copy[keyword] = [change(part, f"{keyword}/{n}") for n, part in enumerate(given)]
        elif keyword in ("properties", "$defs") and isinstance(given, dict):
            copy[keyword] = {key: change(part, f"{keyword}/{key}") for key, part in given.items()}
    return copy


class _Rewriter:
    def __init__(self, root: Schema) -> None:
        self.root, self.parts = root, 0
        self.definitions: dict[str, Schema] = {}
        self._open: set[int] = set()
        self._names: dict[int, str] = {}

    def plain(self, schema: Any, where: str, depth: int) -> Any:
        if not isinstance(schema, dict):
            return schema
        if id(schema) in self._open:
            name = self._names.setdefault(id(schema), str(len(self._names)))
            return {"$ref": OWN_DEFINITION + name}
        self.parts += 1
        if depth > MAX_DEPTH or self.parts > MAX_PARTS:
            limit = f"{MAX_DEPTH} deep" if depth > MAX_DEPTH else f"to {MAX_PARTS:,} parts"
            raise JobError(f"{clipped(where)}: nested more than {limit}")
        self._open.add(id(schema))
        own = with_parts(
            _in_todays_keywords(schema), lambda p, at: self.plain(p, f"{where}/{at}", depth + 1)
        )
        others = own.pop("allOf") if isinstance(own.get("allOf"), list) else []
        if "$ref" in own:
            others.append(self.plain(self._target(own.pop("$ref"), where), where, depth + 1))
        if (named := str(own.get("format"))) in NUMBER_FORMATS:
            others.append(NUMBER_FORMATS[own.pop("format")])
        elif named in TEXT_FORMATS:
            own.setdefault("pattern", f"^{TEXT_FORMATS[own.pop('format')]}$")
        nullable = own.pop("nullable", False)
        plain: Schema = False if own.get("not") in ({}, True) else own
        for other in others:
            plain = merged(plain, other, where)
        if nullable:
            plain = {"anyOf": [plain, {"type": "null"}]}
        self._open.remove(id(schema))
        if id(schema) in self._names:
            self.definitions[self._names[id(schema)]] = plain
        return plain

    def _target(self, reference: Any, where: str) -> Any:
        """Follow a pointer into this schema, or find the part with that `$id`."""
        found: list[Any] = [
            part for part in _objects_in(self.root) if part.get("$id", ...) == reference
        ]
        if not found and isinstance(reference, str) and reference.partition("/")[0] == "#":
            found = [self.root]
            for step in unquote(reference).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                found = [part for each in found for name, part in _members(each) if name == key]
        if not found or not isinstance(found[0], dict | bool):
            raise JobError(
                f'{where}: its "$ref" {clipped(quoted(reference))} names no part of this schema,'
                " and twinstep reads no other file; put that part under `$defs`"
            )
        return found[0]


def _members(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, list):
        return [(str(index), each) for index, each in enumerate(value)]
    return [*value.items()] if isinstance(value, dict) else []


def _objects_in(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield value
    for _, part in _members(value):
        yield from _objects_in(part)


def _in_todays_keywords(schema: dict[str, Any]) -> dict[str, Any]:
    own = {k: v for k, v in schema.items() if k not in REMARKS and not k.startswith("x-")}
    if own.get("unevaluatedProperties") is False:  # Members that are not named are never drawn.
        del own["unevaluatedProperties"]
    if isinstance(own.get("items"), list) and "prefixItems" not in own:
        own["prefixItems"], own["items"] = own["items"], own.pop("additionalItems", True)
    patterns = own.get("patternProperties")
    alone = not own.get("properties") and "propertyNames" not in own
    if isinstance(patterns, dict) and len(patterns) == 1 and alone:
        [(pattern, own["additionalProperties"])] = own.pop("patternProperties").items()
        if pattern not in ("^(.*)$", "^.*$", ".*"):
            own["propertyNames"] = {"pattern": pattern}
    return own


def merged(one: Any, other: Any, where: str) -> Any:
    """Give one schema for the values that fit both, or raise JobError."""
    for this, that in ((one, other), (other, one)):
        if this is True or this == {} or that is False or this == that:
            return that
    if not (isinstance(one, dict) and isinstance(other, dict)):
        raise JobError(f"{where}: not a JSON Schema")
    both, clashes = one | other, {"$ref"} & (one.keys() | other.keys())
    for keyword in one.keys() & other.keys():
        ours, theirs = one[keyword], other[keyword]
        kinds = {type(ours), type(theirs)}
        if keyword in _TIGHTER and kinds <= {int, float}:
            both[keyword] = _TIGHTER[keyword](ours, theirs)
        elif keyword == "required" and kinds == {list}:
            both[keyword] = ours + [name for name in theirs if name not in ours]
        elif keyword == "properties" and kinds == {dict}:
            both[keyword] = {
                name: merged(ours.get(name, True), theirs.get(name, True), f"{where}/{name}")
                for name in ours | theirs
            }
        elif ours != theirs:
            clashes.add(keyword)
    for rest, named in (("additionalProperties", "properties"), ("items", "prefixItems")):
        if any(
            s.get(rest, True) is not True and s.get(named) != both.get(named) for s in (one, other)
        ):
            clashes.add(rest)
    if clashes:
        raise JobError(
            f"{where}: twinstep cannot draw for two schemas at once that clash in"
            f" {quoted(min(clashes))}; write them as one"
        )
    return both
