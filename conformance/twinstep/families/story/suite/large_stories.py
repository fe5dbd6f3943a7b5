"""Generated exchanges in which one count, length or sum is large.

Each function takes the size. Its expected replies follow from how the story is built, and from the
spec's formulas for the digest and the generator: nothing here plays a story.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import msgspec

from ....comparison.coherence import fnv1a
from ....engines.replies import Played, Reply
from ....model import Refusal, Result, Step
from ..replies import Digests, Draws, Sampled

SEED = 20261016
MILLION = 1_000_000

Json = dict[str, Any]
Question = tuple[Json, Reply]
"""A request, and the reply that is due."""


@dataclass(frozen=True)
class Generated:
    program: str | None
    questions: list[Question]


def nodes(size: int) -> Generated:
    """The start node is listed last, and leads to endings on both sides of each power of two."""
    targets = _boundaries(size)
    endings = [{"id": f"n{i}", "ending": f"e{i}"} for i in range(size)]
    program = _story([*endings, _node("s", [_choice(f"c{i}", f"n{i}") for i in targets])])
    runs = [{"choices": [f"c{i}"]} for i in targets]
    results = [_result([f"c{i}"], ["s", f"n{i}"], ending=f"e{i}") for i in targets]
    # Each choice has an edge of its own, so `cover` takes each once.
    unwalked = [f"c{i}" for i in targets]
    paths = [[unwalked.pop(draw % len(unwalked))] for draw in _draws(len(targets))]
    return Generated(program, [_play(runs, results), _sample("cover", paths)])


def choices(size: int) -> Generated:
    """One node offers all but its last. They share an edge and a gain, so each is a candidate."""
    ids, picked = [f"c{i}" for i in range(size)], _boundaries(size)[-4:]
    named = [*picked, *range(size - 2, 0, -size // 12)]
    listed = [*(_choice(each, "t") for each in ids), _choice("shut", "t", when=["flag", "f", 1])]
    for i in named:  # So that the state shows which choice was found.
        listed[i]["effects"] = {"set": {"f": i + 1}}
    program = _story([_node("s", listed), {"id": "t"}])
    runs: list[Json] = [
        *({"choices": [ids[i]]} for i in named),
        *({"picks": [size + i]} for i in picked),
        {},
    ]
    results = [_result([ids[i]], ["s", "t"], flag={"f": i + 1}) for i in (*named, *picked)]
    results.append(_result([], ["s"], offered=ids))
    [draw] = _draws(1)
    samples = [_sample(each, [[ids[draw % size]]]) for each in ("random", "greedy", "cover")]
    return Generated(program, [_play(runs, results), *samples])


def variables(size: int) -> Generated:
    """One choice adds to them all, and conditions then read some."""
    initial = {name: i % 89 for i, name in enumerate(_unsorted_names(size))}
    adds = {name: 1 + i % 11 for i, name in enumerate(initial)}
    final = {name: initial[name] + adds[name] for name in initial}
    tests = [_choice(n, "t", when=["aff", n, "==", final[n]]) for n in _at_boundaries(final)]
    dialogue = [_node("s", [_choice("go", "t", effects={"add": adds})]), _node("t", tests)]
    result = _result(["go"], ["s", "t"], offered=_at_boundaries(final), aff=final)
    return Generated(_story(dialogue, initial), [_play([{"choices": ["go"]}], [result])])


def flags(size: int, save_restore: bool = False) -> Generated:
    """One choice sets them all, and conditions then read some."""
    values = _numbered(size)
    tests = [_choice(n, "t", when=["flag", n, values[n]]) for n in _at_boundaries(values)]
    dialogue = [_node("s", [_choice("go", "t", effects={"set": values})]), _node("t", tests)]
    result = _result(["go"], ["s", "t"], offered=_at_boundaries(values), flag=values)
    request, reply = _play([{"choices": ["go"]}], [result])
    if save_restore:
        request["save_restore"] = True
    return Generated(_story(dialogue), [(request, reply)])


def items(size: int) -> Generated:
    """One choice grants them all, and the next revokes all but those that conditions read."""
    values = _numbered(size)
    kept = {name: values[name] for name in _at_boundaries(values)}
    revoked = [name for name in values if name not in kept]
    dialogue = [
        _node("s", [_choice("get", "t", effects={"grant": values})]),
        _node("t", [_choice("drop", "u", effects={"revoke": revoked})]),
        _node("u", [_choice(name, "u", when=["item", name, n]) for name, n in kept.items()]),
    ]
    results = [
        _result(["get"], ["s", "t"], offered=["drop"], item=values),
        _result(["get", "drop"], ["s", "t", "u"], offered=list(kept), item=kept),
    ]
    runs = [{"choices": result.choices} for result in results]
    return Generated(_story(dialogue), [_play(runs, results)])


def condition_parts(size: int) -> Generated:
    """A balanced tree of `or`, in which only the last leaf can hold."""

    def any_of(low: int, high: int) -> list[Any]:
        middle = (low + high) // 2
        if middle == low:
            return ["flag", "f", high]
        return ["or", any_of(low, middle), any_of(middle, high)]

    leaves = size // 2 + 1
    dialogue = [
        _node("s", [_choice(str(n), "t", effects={"set": {"f": n}}) for n in (leaves, -1)]),
        _node("t", [_choice("open", "t", when=any_of(0, leaves))]),
    ]
    results = [
        _result([str(leaves)], ["s", "t"], offered=["open"], flag={"f": leaves}),
        _result(["-1"], ["s", "t"], flag={"f": -1}),
    ]
    runs = [{"choices": result.choices} for result in results]
    return Generated(_story(dialogue), [_play(runs, results)])


def steps(size: int) -> Generated:
    """A long run by id with every step reported, one by picks, and a long sampled path."""
    taken, path = ["go"] * size, ["s"] * (size + 1)
    final = _result(taken, path, offered=["go"])
    every_step = msgspec.structs.replace(final, steps=final.steps * (size + 1))
    questions = [
        _play([{"choices": taken}], [every_step], every_step=True),
        _play([{"picks": [0] * size}], [final]),
        _sample("random", [taken]),
    ]
    return Generated(_story([_node("s", [_choice("go", "s")])]), questions)


def saved_path(size: int) -> Generated:
    """The longest name makes the save long as well."""
    name = "n" * 128
    result = _result(["go"] * size, ["s", *[name] * size], offered=["go"])
    request, reply = _play([{"picks": [0] * size}], [result])
    program = _story([_node(each, [_choice("go", name)]) for each in ("s", name)])
    return Generated(program, [({**request, "save_restore": True}, reply)])


def runs(size: int) -> Generated:
    ends = [_result([each], ["s", "t"]) for each in "abc"]
    asked = [{"picks": [i]} for i in range(size)]
    return Generated(_fork(), [_play(asked, [ends[i % 3] for i in range(size)])])


def sampled_paths(size: int) -> Generated:
    return Generated(_fork(), [_sample("random", [["abc"[draw % 3]] for draw in _draws(size)])])


def edges(size: int) -> Generated:
    """A chain of nodes leads to a fork, whose eight edges `cover` must then walk once each."""
    chain = ["s", *(f"n{i}" for i in range(size - 1)), "fork"]
    unwalked = [f"f{i}" for i in range(8)]
    dialogue = [
        *(_node(chain[i], [_choice("on", chain[i + 1])]) for i in range(size)),
        _node("fork", [_choice(each, each) for each in unwalked]),
        *(_node(each, [_choice("back", "fork")]) for each in unwalked),
    ]
    path = ["on"] * size
    for draw in _draws(size + 2 * len(unwalked))[size::2]:
        path += [unwalked.pop(draw % len(unwalked)), "back"]
    return Generated(_story(dialogue), [_sample("cover", [path])])


def visits(size: int) -> Generated:
    """`cover` walks eight edges once each, and then draws among them all, however often."""
    ends = [f"e{i}" for i in range(8)]
    program = _story([_node("s", [_choice(e, e) for e in ends]), *({"id": e} for e in ends)])
    unwalked = list(ends)
    paths = [
        [unwalked.pop(draw % len(unwalked)) if unwalked else ends[draw % len(ends)]]
        for draw in _draws(size * len(ends))
    ]
    return Generated(program, [_sample("cover", paths)])


def text_length(size: int) -> Generated:
    """Choice ids that differ only at their ends, an ending, and text that has no effect."""
    stem = ("aé€😀" * size)[:size]
    ids, ending = [f"{stem}1", f"{stem}2"], f"{stem}!"
    dialogue = [
        {**_node("s", [_choice(ids[0], "s"), _choice(ids[1], "t")]), stem: stem},
        {"id": "t", "ending": ending},
    ]
    program = _story(dialogue, title=stem, others=[{"id": each} for each in ids])
    refused = _result([], ["s"], offered=ids)
    results = [
        _result([ids[1]], ["s", "t"], ending=ending),
        msgspec.structs.replace(refused, error=Refusal("unknown_choice")),
    ]
    return Generated(program, [_play([{"choices": [ids[1]]}, {"choices": [stem]}], results)])


def padding(size: int) -> Generated:
    """White space, digits and an ignored member, none of which means anything."""
    node = {"notes": [0] * size, "id": "s"}
    program = _story([node], {"v": 42}).replace(
        '"init":42', '"init":' + " \n" * size + "4.2" + "0" * size + "e1"
    )
    return Generated(program, [_play([{}], [_result([], ["s"], aff={"v": 42})])])


def texts(size: int) -> Generated:
    """Many texts in one `digest` request, the last of them long."""
    asked = [*map(str, range(size)), "x" * size + "y"]
    reply = Digests(id=0, digests=[*map(fnv1a, asked)])
    return Generated(None, [({"op": "digest", "texts": asked}, reply)])


def draws(size: int) -> Generated:
    request = {"op": "prng", "seed": SEED, "count": size}
    return Generated(None, [(request, Draws(id=0, draws=_draws(size)))])


def gains(size: int) -> Generated:
    """At each node `more` has the larger gain, though not in 32 bits, wrapped or saturated."""
    names, largest = _unsorted_names(size), size * MILLION

    def adding(choice_id: str, goto: str, gain: int) -> Json:
        whole, rest = divmod(abs(gain), MILLION)
        amounts = [n if gain > 0 else -n for n in [MILLION] * whole + [rest] if n]
        return _choice(choice_id, goto, effects={"add": dict(zip(names, amounts, strict=False))})

    pairs = [(1, 2**31), (MILLION, 2**32), (largest - 1, largest), (-largest, 1 - largest)]
    places = ["s", "t", "u", "v", "end"]
    dialogue = [
        _node(here, [adding("less", goto, less), adding("more", goto, more)])
        for here, goto, (less, more) in zip(places, places[1:], pairs, strict=False)
    ]
    program = _story([*dialogue, {"id": "end"}], dict.fromkeys(names, 0))
    # Several paths, since an engine that sees a tie may draw `more` by luck.
    return Generated(program, [_sample("greedy", [["more"] * len(pairs)] * 6)])


def _fork() -> str:
    return _story([_node("s", [_choice(each, "t") for each in "abc"]), {"id": "t"}])


def _boundaries(size: int) -> list[int]:
    """The positions on both sides of each power of two, and the last."""
    powers = [2**bits for bits in range(size.bit_length())]
    return sorted({*powers, *(power - 1 for power in powers), size - 1})


def _at_boundaries(table: Iterable[str]) -> list[str]:
    names = list(table)
    return [names[position] for position in _boundaries(len(names))]


def _unsorted_names(size: int) -> list[str]:
    return [f"k{i}" for i in range(size)]  # By byte value, `k10` comes before `k2`.


def _numbered(size: int) -> dict[str, int]:
    return {name: i + 1 for i, name in enumerate(_unsorted_names(size))}


def _draws(count: int) -> list[int]:
    return list(accumulate(range(count), lambda x, _: x * 48271 % 2147483647, initial=SEED))[1:]


def _choice(choice_id: str, goto: str, **members: Any) -> Json:
    return {"id": choice_id, "goto": goto, **members}


def _node(node_id: str, listed: list[Json]) -> Json:
    return {"id": node_id, "choices": listed}


def _story(
    dialogue: Sequence[Json],
    initial: dict[str, int] | None = None,
    title: str = "",
    others: Sequence[Json] = (),
) -> str:
    """A story that starts at `s`. `others` are characters that are not variables."""
    initial = initial or {}
    characters = [{"id": name, "affinity": {"init": value}} for name, value in initial.items()]
    story = {
        "meta": {"title": title, "start": "s"},
        "state": {"vars": list(initial), "flags": [], "items": []},
        "characters": [*others, *characters],
        "dialogue": dialogue,
    }
    return msgspec.json.encode(story).decode()


def _result(
    taken: list[str],
    path: list[str],
    offered: Sequence[str] = (),
    ending: str = "",
    **tables: dict[str, int],
) -> Result:
    """The result that ends in this state. The tables are `aff`, `flag` and `item`."""
    aff, flag, item = (tables.get(prefix, {}) for prefix in ("aff", "flag", "item"))
    lists = [[f"{name}={aff[name]}" for name in sorted(aff)], sorted(flag), sorted(item)]
    canonical = "|".join([path[-1], *map(",".join, lists), ">".join(path)])
    values: Json = {f"{p}.{name}": n for p, table in tables.items() for name, n in table.items()}
    step = Step(path[-1], values, list(offered))
    return Result([step], taken, ending, canonical, fnv1a(canonical))


def _play(asked: Sequence[Json], results: list[Result], every_step: bool = False) -> Question:
    return {"op": "play", "steps": every_step, "runs": asked}, Played(id=0, runs=results)


def _sample(strategy: str, paths: list[list[str]]) -> Question:
    """Each choice takes one draw, which gives the next seed."""
    limits = {"count": len(paths), "seed": SEED, "max_steps": max(map(len, paths))}
    next_seed = SEED * pow(48271, sum(map(len, paths)), 2147483647) % 2147483647
    reply = Sampled(id=0, runs=paths, next_seed=next_seed)
    return {"op": "sample", "strategy": strategy, **limits}, reply
