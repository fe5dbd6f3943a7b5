"""mutmut's mutants of the Python engine, each with a key that does not depend on its position."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mutmut.mutation.file_mutation import create_mutations
from scope import verdict_logic

SEMANTICS = ("digest", "prng", "conditions", "story", "state", "canonical", "strategies", "adapter")
VALIDATOR = ("strict_json", "checker", "validate")
# The library's own entry points, and the wiring of the serving loop. No case reaches them.
UNREACHED = ("state.replay", "validate.validate_story", "adapter.main")


class Key(NamedTuple):
    place: str
    """The module and function, such as `state.take`."""
    was: str
    now: str
    """The changed lines. A second mutant with the same place and text ends in ` #2`."""


@dataclass(frozen=True)
class Mutant:
    module: str
    source: str
    key: Key


def mutants_of(package: Path, module: str) -> tuple[list[Mutant], int]:
    """A module's mutants, and how many more were left out as out of scope."""
    source = (package / f"{module}.py").read_text(encoding="utf-8")
    validator = [ast.parse((package / f"{name}.py").read_bytes()) for name in VALIDATOR]
    logic = verdict_logic(source, validator if module in VALIDATOR else [])
    mutants, left_out = [], 0
    seen: Counter[Key] = Counter()
    for mutated in _mutated_sources(package, source):
        key = _key(module, source, mutated)
        if (
            key.place in UNREACHED
            or verdict_logic(mutated, validator if module in VALIDATOR else []) == logic
        ):
            left_out += 1
            continue
        seen[key] += 1
        suffix = f" #{seen[key]}" if seen[key] > 1 else ""
        mutants.append(Mutant(module, mutated, key._replace(now=key.now + suffix)))
    return mutants, left_out


def _mutated_sources(package: Path, source: str) -> Iterator[str]:
    # `mutmut run` would drop the mutants of constants such as the digest's prime, so we take them
    # from its generator. That reads its settings from the working directory, and wants a `src`.
    with chdir(package.parents[1]):
        tree, mutations, _, _ = create_mutations(package.name, source)
    for mutation in mutations:
        yield tree.code_for_node(tree.deep_replace(mutation.original_node, mutation.mutated_node))


def _key(module: str, source: str, mutated: str) -> Key:
    was, now = source.splitlines(), mutated.splitlines()
    line = 1
    while was and now and was[0] == now[0]:
        was, now, line = was[1:], now[1:], line + 1
    while was and now and was[-1] == now[-1]:
        was, now = was[:-1], now[:-1]
    functions = [
        node.name
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    place = ".".join([module, *functions])
    return Key(place, " ".join(map(str.strip, was)), " ".join(map(str.strip, now)))
