"""Games whose input is a value that fits a JSON Schema."""

import json
import math
from functools import partial

import pytest
from jsonschema import Draft202012Validator

import twinstep
from in_memory import loaded, memory_game
from support import ROOT
from twinstep.errors import JobError
from twinstep.inputs.draws import DrawContext
from twinstep.inputs.rng import Rng
from twinstep.inputs.schema import SchemasDiffer, common_schema, read_schema
from twinstep.inputs.shape import spelled, walk
from twinstep.inputs.structured import StructuredInputs

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")


def record(**members):
    return {"type": "object", "properties": members, "required": [*members]}


ORDER = record(
    unit={"type": "integer", "minimum": 0, "maximum": 10**9},
    x={"type": "number", "minimum": -100, "maximum": 100},
    say={"type": "string", "maxLength": 8},
)
SCHEMAS = [
    ORDER,
    {},
    {"type": "integer", "exclusiveMinimum": 2.5, "exclusiveMaximum": 5},
    {"type": "integer", "minimum": -(2**63), "maximum": 2**64 - 1},
    {"type": "integer", "minimum": 2**60},
    {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1e-300},
    {"type": "number", "minimum": 2**53 + 1},
    {"type": ["string", "null", "boolean"], "minLength": 2, "maxLength": 3},
    {"enum": [1, True, "a", [0], None], "type": ["integer", "array"]},
    {"type": "array", "prefixItems": [{"const": "go"}, {"type": "number"}], "items": False},
    {"type": "array", "items": {"type": "integer"}, "minItems": 2},
    {"oneOf": [{"type": "integer", "minimum": 0}, {"type": "number", "maximum": 10}]},
    {"type": "object", "anyOf": [record(a={"type": "null"}), {"maxProperties": 1}]},
    {"propertyNames": {"enum": ["a", "b"]}, "additionalProperties": {}, "minProperties": 2},
    {"properties": {"a": {}, "b": {}}, "additionalProperties": False, "minProperties": 1},
    {"properties": {"a": {}, "b": {}}, "maxProperties": 0},
    {"oneOf": [{"type": "integer"}, {"type": "number"}]},
    {"oneOf": [{"items": {"type": "integer"}}, {"type": "array", "items": {"type": "number"}}]},
    {"oneOf": [{"exclusiveMinimum": 2**53}, {"type": "integer", "maximum": 2**53 + 1}]},
    {"type": "number", "enum": [2**53 + 1, 1]},
]


def drawn(schema, count):
    shape, draws = read_schema(schema, "inputs")[1], DrawContext(Rng(1))
    return [shape.draw(draws) for _ in range(count)]


class Squad:
    """Its units have ids that no draw could guess, and one more joins at step 3."""

    def __init__(self, wrong=lambda game, order: False, length=30):
        self.wrong, self.length = wrong, length

    def load(self, program):
        pass

    def reset(self, seed):
        self.seed, self.turn, self.hits, self.last = seed, 0, 0, None

    def ids(self):
        return [(self.seed + n) * 48271 % 10**9 for n in range(3 + (self.turn >= 3))]

    def choose(self, order):
        assert type(order["x"]) is float
        self.hits += self.wrong(self, order)
        self.turn, self.last = self.turn + 1, order

    def observe(self):
        units = [{"id": each, "health": 5} for each in self.ids()]
        state = {"units": units, "hits": self.hits, "last": self.last}
        return {"vars": state, "ending": "over" if self.turn >= self.length else None}

    def save(self):
        return self.seed, self.turn, self.hits, self.last

    def restore(self, saved):
        self.seed, self.turn, self.hits, self.last = saved


def squads(wrong=lambda game, order: False, schema=ORDER):
    return [
        memory_game("a", Squad, inputs=ORDER),
        memory_game("b", lambda: Squad(wrong), inputs=schema),
    ]


@pytest.fixture
def level(tmp_path):
    (tmp_path / "level.txt").write_text("level")
    return tmp_path / "level.txt"


@pytest.mark.parametrize("schema", SCHEMAS, ids=json.dumps)
def test_every_draw_fits_and_our_check_agrees_with_jsonschema(schema):
    shape, valid = read_schema(schema, "inputs")[1], Draft202012Validator(schema).is_valid
    values = drawn(schema, 150)
    assert all(map(valid, values))
    assert [spelled(shape.typed(value)) for value in values] == [*map(spelled, values)]
    for value in [*drawn({}, 60), *(s for v in values[:4] for s in shape.simpler(v))]:
        assert shape.fits(value) == valid(value), value


def test_draws_favour_what_breaks_ports():
    integers = drawn({"type": "integer", "minimum": -5, "maximum": 2**60}, 6000)
    assert {-5, -4, 0, 2**31 - 1, 2**31, 2**53, 2**53 + 1, 2**60 - 1, 2**60} <= {*integers}
    floats = {*map(repr, drawn({"type": "number"}, 6000))}
    assert {"0.0", "-0.0", "0.5", "-2.5", "2147483648.0", "9007199254740992.0"} <= floats
    texts = drawn({"type": "string"}, 2000)
    assert {"", "1e3"} <= {*texts}
    assert any(len(text) > 255 for text in texts)
    assert any(max(text, default="") > "\uffff" for text in texts)
    assert any(len(text.upper()) > len(text) for text in texts)
    pairs = drawn(record(a={"type": "number"}, b={"type": "number"}), 500)
    assert sum(pair["a"] == pair["b"] for pair in pairs) > 15


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (record(a={"type": "string", "if": {}}), 'inputs/properties/a: .* "if"'),
        ({"oneOf": [{"$ref": "#"}]}, r'inputs: its "\$ref" leads back'),
        ({"type": "int"}, "inputs/type: not a JSON Schema"),
        ({"type": "integer", "minimum": 0.2, "maximum": 0.8}, "no value fits"),
        ({"type": "string", "enum": [1]}, "no value fits"),
        ({"oneOf": [{"type": "null"}, {"const": None}]}, "overlap"),
        ({"oneOf": [{}, True]}, "overlap"),
        ({"minItems": 2000, "items": {"minItems": 2000}}, "inputs: its least sizes"),
        ({"minimum": 1, "anyOf": [{"minimum": 2}]}, '"minimum" both beside'),
    ],
)
def test_a_schema_that_cannot_be_drawn_for_is_refused(schema, message):
    with pytest.raises(JobError, match=message):
        drawn(schema, 1)


@pytest.mark.parametrize(
    "around",
    [
        lambda inner: {"type": "array", "items": inner},
        lambda inner: {"type": "array", "items": inner, "minItems": 1, "maxItems": 1000},
        lambda inner: {"type": "object", "additionalProperties": inner},
    ],
)
def test_deeply_nested_values_stay_small_and_reach_the_bottom(around):
    schema = {"const": "bottom"}
    for _ in range(20):
        schema = around(schema)
    texts = [*map(spelled, drawn(schema, 8))]
    assert any('"bottom"' in text for text in texts)
    assert max(map(len, texts)) < 300_000


def test_a_typed_integer_that_no_engine_could_be_sent_is_refused():
    inputs = StructuredInputs(schema := {"type": "integer"}, read_schema(schema, "inputs")[1])
    assert inputs.checked("1e18") == str(10**18)
    with pytest.raises(ValueError, match="wider than 64 bits"):
        inputs.checked("1e21")


INT64 = {"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1}
INT64_IN_JAVASCRIPT = INT64 | {"minimum": -9223372036854776000, "maximum": 9223372036854776000}


def test_a_schema_that_javascript_has_rounded_is_the_same_schema():
    assert common_schema(INT64, INT64_IN_JAVASCRIPT, "") == INT64
    assert common_schema(INT64_IN_JAVASCRIPT, INT64, "") == INT64
    assert common_schema({"maximum": 1e30}, {"maximum": 10**30}, "") == {"maximum": 1e30}
    assert drawn(INT64_IN_JAVASCRIPT, 300) == drawn(INT64, 300)
    with pytest.raises(SchemasDiffer, match="/maximum"):
        common_schema(INT64, INT64 | {"maximum": 2**63}, "")


def test_engines_with_different_schemas_are_refused(level):
    other = json.loads(json.dumps(ORDER).replace('"maxLength": 8', '"maxLength": 9'))
    report = twinstep.diff(level, engines=squads(schema=other))
    assert report.status == 2
    assert "a and b differ at inputs/properties/say/maxLength" in report.errors[0]


def test_twins_pass_though_their_runs_meet_an_ending(level):
    report = twinstep.diff(level, engines=squads(), paths=30, explore=24, max_steps=50)
    assert report.ok, report
    [covered] = report.covered
    assert covered.endings == {"over": covered.runs}
    assert covered.moves == []


def test_runs_do_not_depend_on_how_the_work_is_split_or_on_their_length():
    with loaded(squads()) as runner:
        whole = runner.sampled(7, range(16), 40)
        assert [runner.sampled(7, [number], 40)[0] for number in range(16)] == whole
        assert runner.sampled(7, range(16), 10) == [run.prefix(10) for run in whole]
        assert runner.sampled(8, range(16), 40) != whole
    assert min(len({*run.picks}) for run in whole) < 8 < 30 < max(len({*r.picks}) for r in whole)


def test_a_failure_that_needs_an_id_from_the_state_is_found_and_its_values_shrunk(level):
    def wrong(game, order):
        return order["unit"] in game.ids()[3:] and order["x"] > 17.3

    report = twinstep.diff(
        level, engines=squads(wrong), paths=60, explore=0, self_checks=0, max_steps=30
    )
    [finding] = report.findings
    unit = (finding.seed + 3) * 48271 % 10**9
    assert finding.choices == [
        *['{"say":"","unit":0,"x":0.0}'] * 3,
        f'{{"say":"","unit":{unit},"x":18.0}}',
    ]


def test_the_explorer_uses_the_state_too(level):
    engines = squads(lambda game, order: order["unit"] in game.ids()[3:])
    population = level.with_name("population.json")
    for paths in (48, 0):
        report = twinstep.explore(
            level, engines=engines, paths=paths, shrink=0, population=population
        )
        assert [finding.field for finding in report.findings] == ["vars.hits"]


def test_a_value_that_must_stay_equal_in_two_steps_is_shrunk_in_both(level):
    def wrong(game, order):
        last = game.last
        return bool(last) and last["say"] == order["say"] != "" and last["x"] != order["x"]

    report = twinstep.diff(
        level, engines=squads(wrong), paths=20, explore=0, self_checks=0, max_steps=30
    )
    assert [json.loads(choice)["say"] for choice in report.findings[0].choices] == ["a", "a"]


def test_a_typed_choice_is_checked_and_given_its_one_spelling(level):
    report = twinstep.replay(
        level,
        ['{"x": -0.0, "unit": 3.0, "say": "\\u00e9"}', '{"x":2,"unit":1,"say":""}'],
        engines=squads(),
    )
    assert report.ok
    assert report.traces[0].choices == [
        '{"say":"é","unit":3,"x":-0.0}',
        '{"say":"","unit":1,"x":2.0}',
    ]
    for choice, reason in {
        '{"x":101,"unit":1,"say":""}': "at $.x, 101 is greater than the maximum of 100",
        '{"x":NaN,"unit":1,"say":""}': "not finite",
        '{"x":1,"unit":1,"say":"\\ud800"}': "surrogate",
        "left": "is not JSON",
    }.items():
        report = twinstep.replay(level, [choice], engines=squads())
        assert report.status == 2
        assert reason in report.errors[0]
    assert twinstep.replay(level, picks=[1], engines=squads()).status == 2


def test_golden_files_hold_structured_inputs(level):
    golden = level.with_name("level.golden.jsonl")
    assert twinstep.golden_record(level, golden, engines=squads(), paths=10).ok
    assert twinstep.check(golden=golden, engines=squads()).ok
    engines = squads(lambda game, order: math.copysign(1, order["x"]) < 0)
    assert twinstep.check(golden=golden, engines=engines).status == 1


def test_no_simplifier_leaves_the_schema():
    for schema in SCHEMAS:
        inputs = StructuredInputs(schema, read_schema(schema, "inputs")[1])
        choices, valid = inputs.draw(Rng(3), [], 2), Draft202012Validator(schema).is_valid
        assert all(s.fits(v) for _, s, v in walk(inputs.shape, json.loads(choices[0])))
        for simplify in inputs.simplifiers(choices)[:40]:
            assert valid(json.loads(simplify(choices[-1])))


def test_recorded_inputs_are_checked_against_the_schema(level):
    runs, engines = level.with_name("runs.json"), squads(lambda game, order: order["x"] == 42)
    runs.write_text('[{"x": 1, "unit": 1, "say": ""}, {"x": 42, "unit": 1, "say": ""}]')
    [finding] = twinstep.diff(level, engines=engines, runs=runs).findings
    assert finding.choices == ['{"say":"","unit":0,"x":42.0}']
    runs.write_text('[{"x": 1, "unit": 1}]')
    report = twinstep.diff(level, engines=engines, runs=runs)
    assert report.status == 2
    assert "'say' is a required property" in report.errors[0]


def test_rollback_draws_wrong_inputs_from_the_schema(level):
    class Forgetful(Squad):
        def restore(self, saved):
            self.seed, self.turn, _, self.last = saved

    for game, status in ((Squad, 0), (Forgetful, 1)):
        make = partial(game, lambda game, order: order["x"] > 0)
        engines = [memory_game("a", make, inputs=ORDER)]
        assert twinstep.selfcheck(level, engines=engines, paths=3, max_steps=12).status == status


def test_the_skirmish_twins_agree():
    example = ROOT / "examples/skirmish"
    config = example / "twinstep.toml"
    report = twinstep.diff(
        example / "field.json", config=config, paths=60, explore=0, self_checks=2
    )
    assert report.ok
    assert {"drawn"} < report.covered[0].endings.keys()
