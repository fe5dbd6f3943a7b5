"""Schemas in the forms that pydantic, schemars and TypeBox give them."""

import datetime
import ipaddress
import json
import uuid

import pytest
from jsonschema import Draft7Validator, Draft202012Validator

import twinstep
from in_memory import memory_engine
from twinstep.errors import JobError
from twinstep.inputs.draws import DrawContext
from twinstep.inputs.rng import Rng
from twinstep.inputs.schema import read_schema
from twinstep_kit.functions import function_handlers

INTEGER, TEXT, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}


def record(**members):
    return {"type": "object", "properties": members, "required": [*members]}


def ref(name, folder="$defs"):
    return {"$ref": f"#/{folder}/{name}"}


TREE = record(value=INTEGER, next={"anyOf": [ref("Node"), NULL], "default": None})
SUM = {
    "Sum": record(op={"const": "+"}, left=ref("Term"), right=ref("Term")),
    "Term": {"oneOf": [ref("Sum"), INTEGER], "discriminator": {"propertyName": "op"}},
}
TODAY = {
    "enum": {"$defs": {"a/b": {"enum": ["l", "r"]}}, **record(d=ref("a~1b") | {"default": "l"})},
    "list": {"$defs": {"Node": TREE}, **ref("Node")},
    "mutual": {"$defs": SUM, **ref("Sum")},
    "root": record(children={"type": "array", "items": {"$ref": "#"}, "maxItems": 3}),
    "set": {"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True, "minItems": 2},
    "multiple": INTEGER | {"multipleOf": 5, "exclusiveMinimum": 3, "deprecated": True},
    "pattern": TEXT | {"pattern": r"^(?!0)[^a-z]\d{2,4}(-[\w.]+|é)?$"},
    "hex": TEXT | {"pattern": "^[0-9a-f]+$", "minLength": 64, "maxLength": 64},
    "flattened": record(id=INTEGER) | {"oneOf": [record(a={"const": 1}), record(a={"const": 2})]},
    "names": record(**{"$ref": TEXT, "format": {"const": {"$ref": "x"}}, "title": INTEGER}),
}
DRAFT_7 = {
    "tuple": {"type": "array", "items": [TEXT, INTEGER], "additionalItems": False, "minItems": 2},
    "wrapped": {"definitions": {"A": TEXT}, **record(a={"allOf": [ref("A", "definitions")]})},
    "intersect": {"type": "object", "allOf": [record(a=TEXT), record(b=INTEGER)]},
    "record": {"type": "object", "patternProperties": {"^(0|[1-9][0-9]*)$": TEXT}},
    "by id": {"$id": "Node", **record(next={"anyOf": [{"$ref": "Node"}, NULL, {"not": {}}]})},
}


def drawn(schema, count=40):
    (_, shape), draws = read_schema(schema, "inputs"), DrawContext(Rng(1))
    return [shape.simplest(), *(shape.draw(draws) for _ in range(count))]


@pytest.mark.parametrize("name", [*TODAY, *DRAFT_7])
def test_draws_vary_and_fit_the_schema_as_it_was_written(name):
    schema = (TODAY | DRAFT_7)[name]
    valid = (Draft202012Validator if name in TODAY else Draft7Validator)(schema).is_valid
    values, (plain, shape) = drawn(schema), read_schema(schema, "inputs")
    assert all(map(valid, values))
    assert all(map(shape.fits, values))
    assert len({*map(json.dumps, values)}) > 1
    for value in (simpler for each in values[:5] for simpler in shape.simpler(each)):
        assert shape.fits(value) == Draft202012Validator(plain).is_valid(value)
        assert valid(value) or not shape.fits(value)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("date", datetime.date.fromisoformat),
        ("date-time", datetime.datetime.fromisoformat),
        ("uuid", uuid.UUID),
        ("ipv4", ipaddress.IPv4Address),
    ],
)
def test_a_string_of_a_format_can_be_read_as_one(name, read):
    assert len({*map(read, drawn(TEXT | {"format": name}))}) > 30


def test_a_number_keeps_to_its_format():
    values = drawn({"type": "integer", "format": "int16", "minimum": -5.0}, 200)
    assert (min(values), max(values)) == (-5, 2**15 - 1)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"$ref": "other.json#/A"}, "reads no other file"),
        (ref("Missing"), "names no part"),
        (record(next={"$ref": "#"}), "no way out"),
        ({"anyOf": [{"$ref": "#"}, NULL]}, "no way out"),
        ({"allOf": [record(a=TEXT) | {"additionalProperties": False}, record(b=TEXT)]}, "clash"),
        (TEXT | {"pattern": "("}, "not a 'regex'"),
        (TEXT | {"pattern": "^a$", "minLength": 2}, "cannot draw"),
        ({"type": "number", "multipleOf": 0.1}, "only in an integer"),
    ],
)
def test_what_cannot_be_drawn_is_refused(schema, message):
    with pytest.raises(JobError, match=message):
        read_schema(schema, "inputs")


def test_functions_share_definitions_and_a_recursive_argument_shrinks(tmp_path):
    def length(node):
        return 1 + length(node["next"]) if node else 0

    def engine(name, function):
        return memory_engine(name, lambda: function_handlers({"f": function}, name=name))

    long = None
    for number in range(8):
        long = {"value": number, "next": long}
    functions = {"f": {"args": [ref("Node")], "examples": [[long]]}}
    program = {"twinstep_functions": 1, "$defs": {"Node": TREE}, "functions": functions}
    (path := tmp_path / "functions.json").write_text(json.dumps(program))
    engines = [engine("a", length), engine("b", lambda node: min(2, length(node)))]
    [finding] = twinstep.diff(path, engines=engines, paths=2, self_checks=0).findings
    assert length(json.loads(finding.choices[0])[1][0]) == 3
