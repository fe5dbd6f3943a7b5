"""States and the paths of their fields."""

import base64
import random
from collections.abc import Mapping

import pytest
from msgspec import msgpack

from twinstep.comparison.equality import normal_number
from twinstep.model import Step
from twinstep.state import DROPPED, FieldPath, FlatState, PackedState, flatten, states, unflatten

KEYS = ["a", "b", "a.b", "x[0]", "\\", "", "7", 'say "]"']
LEAVES = [0, 1, 1.0, -0.0, 0.0, True, None, "", "map:1", "text", 2**60, [], {}]


def packed(tree):
    return PackedState(base64.b64encode(msgpack.encode(tree)).decode())


def drawn(rng, depth=3):
    if not depth or rng.random() < 0.2:
        return rng.choice(LEAVES)
    if rng.random() < 0.5:
        return [drawn(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {key: drawn(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}


def changed(rng, value):
    """Most of the value as it is, with its maps' keys in another order."""
    if rng.random() < 0.1:
        return drawn(rng, 1)
    if isinstance(value, dict):
        return {key: changed(rng, value[key]) for key in reversed(value) if rng.random() > 0.05}
    return [changed(rng, each) for each in value] if isinstance(value, list) else value


def test_a_packed_state_answers_as_its_flat_spelling_does(monkeypatch):
    monkeypatch.setattr(states, "MIN_SEARCHED_BYTES", 0)
    rng, unequal = random.Random(1), 0
    for _ in range(300):
        tree = {"p": drawn(rng), "stats.trust": drawn(rng)}
        other = {name: changed(rng, value) for name, value in tree.items()}
        ours, theirs = flatten(tree), flatten(other)
        due = [(n, ours.get(n), theirs.get(n)) for n in sorted(ours | theirs)]
        due = [each for each in due if each[1] != each[2]]
        unequal += bool(due)
        assert packed(tree).differences(packed(other)) == due
        assert FlatState(ours).differences(packed(other)) == due
        assert (packed(tree) == packed(other)) == (ours == packed(other)) == (not due)
        if packed(tree).plainly_equals_by_value(packed(other)):
            assert all(normal_number(one) == normal_number(other) for _, one, other in due)
        assert (packed(tree).digests() == theirs) == (not due)
        assert all(packed(tree).get(name) == ours.get(name) for name in ours | theirs)
        assert flatten({"p": unflatten(ours, "p")}) == flatten({"p": tree["p"]})
    assert 100 < unequal < 250


def test_only_what_is_asked_for_is_spelled(monkeypatch):
    bodies = [{"x": n / 3, "v": 0.5} for n in range(500)]
    nudged = [*bodies[:7], {"x": 7 / 3, "v": 2}, *bodies[8:]]
    ours, theirs = packed({"bodies": bodies}), packed({"bodies": nudged})
    spelled = []

    def counted(tree):
        spelled.extend(flat := flatten(tree))
        return flat

    monkeypatch.setattr(states, "flatten", counted)
    assert Step(vars=ours) != Step(vars=DROPPED) != Step(vars=theirs)
    assert theirs.get("bodies[7].v") == 2
    assert spelled == []
    assert ours.differences(theirs) == [("bodies[7].v", "f64:3fe0000000000000", 2)]
    assert {*spelled} == {"bodies[7]", "bodies[7].x", "bodies[7].v"}


@pytest.mark.parametrize(
    ("ours", "theirs", "same"),
    [
        ([1, 2**60], [1.0, 2.0**60], True),
        (1, True, False),
        (0, -0.0, False),
        (2**53 + 1, 2.0**53, False),
    ],
)
def test_the_quick_test_by_value_is_not_misled_as_python_is(ours, theirs, same):
    assert packed({"x": ours}).plainly_equals_by_value(packed({"x": theirs})) == same


def test_a_state_is_no_mapping_and_a_dropped_one_is_not_an_empty_one():
    assert not any(isinstance(each, Mapping) for each in (packed({}), DROPPED, FlatState({})))
    assert packed({}) == {} != DROPPED != packed({})


@pytest.mark.parametrize(
    ("field", "root", "keys", "general"),
    [
        ("ending", "ending", [], "ending"),
        ("vars.grid[10][2].hp", "grid", ["10", "2", "hp"], "vars.grid[*][*].hp"),
        ("vars.units.-17.x2", "units", ["-17", "x2"], "vars.units.*.x2"),
        (r"vars.m.a\.1.b\[2]", "m", ["a.1", "b[2]"], r"vars.m.a\.1.b\[2]"),
        ("vars.units[id=1.5 #2].hp", "units", ["id=1.5 #2", "hp"], "vars.units[*].hp"),
        ('vars.units[id="a].b"].hp', "units", ['id="a].b"', "hp"], "vars.units[*].hp"),
        ("vars.vars.open[", "vars", ["open", ""], "vars.vars.open["),
    ],
)
def test_a_path_is_taken_apart_at_its_keys_and_indices(field, root, keys, general):
    path = FieldPath.parse(field)
    assert (path.field, path.root, [each.key for each in path.segments()]) == (field, root, keys)
    assert path.without_indices(numeric_keys=True).field == general
