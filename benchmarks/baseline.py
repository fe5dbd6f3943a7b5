"""What users do without twinstep: one plain script that samples, replays and hashes paths.

It scans the node list at each lookup and copies the state at each step, and is not to be tuned.
Usage: python benchmarks/baseline.py STORY PATHS OUT.json
"""

import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def find_node(story: Json, node_id: str) -> Json:
    nodes: list[Json] = story["dialogue"]
    for node in nodes:
        if node["id"] == node_id:
            return node
    raise KeyError(node_id)


def first_state(story: Json) -> Json:
    inits = {character["id"]: character["affinity"]["init"] for character in story["characters"]}
    return {
        "node": story["meta"]["start"],
        "vars": {name: inits[name] for name in story["state"]["vars"]},
        "flags": dict.fromkeys(story["state"]["flags"], 0),
        "items": dict.fromkeys(story["state"]["items"], 0),
        "path": [story["meta"]["start"]],
    }


def holds(when: Any, state: Json) -> Any:
    if when is None:
        return True
    if when[0] in ("flag", "item"):
        return state[when[0] + "s"].get(when[1], 0) == when[2]
    if when[0] == "aff":
        a, b = state["vars"][when[1]], when[3]
        return {">=": a >= b, "<": a < b, "==": a == b, "!=": a != b}[when[2]]
    if when[0] == "and":
        return holds(when[1], state) and holds(when[2], state)
    if when[0] == "or":
        return holds(when[1], state) or holds(when[2], state)
    return not holds(when[1], state)


def offered(story: Json, state: Json) -> list[Json]:
    node = find_node(story, state["node"])
    if node.get("ending"):
        return []
    return [choice for choice in node.get("choices", []) if holds(choice.get("when"), state)]


def after(state: Json, choice: Json) -> Json:
    effects = choice.get("effects") or {}
    new = {
        "node": choice["goto"],
        "vars": dict(state["vars"]),
        "flags": {**state["flags"], **effects.get("set", {})},
        "items": {**state["items"], **effects.get("grant", {})},
        "path": [*state["path"], choice["goto"]],
    }
    for name, amount in effects.get("add", {}).items():
        new["vars"][name] = max(0, min(100, new["vars"][name] + amount))
    for name in effects.get("revoke", []):
        new["items"][name] = 0
    return new


def canonical(state: Json) -> str:
    variables = ",".join(f"{name}={value}" for name, value in sorted(state["vars"].items()))
    flags = ",".join(sorted(name for name, value in state["flags"].items() if value))
    items = ",".join(sorted(name for name, value in state["items"].items() if value))
    return "|".join([state["node"], variables, flags, items, ">".join(state["path"])])


def digest(text: str) -> int:
    value = 2166136261
    for character in text:
        value = ((value ^ ord(character)) * 16777619) & 0xFFFFFFFF
    return value


def sample(story: Json, count: int) -> list[list[str]]:
    x, paths = 20261016, []
    for _ in range(count):
        state = first_state(story)
        taken: list[str] = []
        while len(taken) < 200 and (choices := offered(story, state)):
            x = x * 48271 % 2147483647
            choice = choices[x % len(choices)]
            taken.append(choice["id"])
            state = after(state, choice)
        paths.append(taken)
    return paths


def row(story: Json, number: int, taken: list[str]) -> Json:
    state = first_state(story)
    for choice_id in taken:
        state = after(state, next(c for c in offered(story, state) if c["id"] == choice_id))
    text = canonical(state)
    return {
        "i": number,
        "choices": taken,
        "canonical": text,
        "digest": digest(text),
        "node": state["node"],
        "ending": find_node(story, state["node"]).get("ending", ""),
    }


if __name__ == "__main__":
    story = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    paths = sample(story, int(sys.argv[2]))
    rows = [row(story, number, taken) for number, taken in enumerate(paths)]
    Path(sys.argv[3]).write_text(json.dumps(rows), encoding="utf-8")
