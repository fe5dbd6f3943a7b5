"""Mutate a copy of the Python engine, with the golden suite as its only test."""

import argparse
import json
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from mutants import SEMANTICS, VALIDATOR, Key, Mutant, mutants_of
from suite import Outcome, judge

HERE = Path(__file__).resolve().parent
ENGINE = HERE.parent / "py_engine" / "twinstep_story"
EQUIVALENTS = HERE / "equivalent.toml"
REQUIRED_PERCENT = 98
COLUMNS = ("killed", "equivalent", "survived", "left out")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help="by default, all of them")
    known = (*SEMANTICS, *VALIDATOR)
    modules = list(dict.fromkeys(parser.parse_args().modules or known))
    if unknown := set(modules) - set(known):
        parser.error(f"no module {', '.join(sorted(unknown))}; use {', '.join(known)}")
    skipped = set(known) - set(modules)
    equivalents = {key for key in read_equivalents() if key.place.partition(".")[0] not in skipped}

    # A cached file could stand in for a mutant of the same size, written in the same second.
    sys.dont_write_bytecode = True
    outcomes: dict[Key, Outcome] = {}
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "src", ENGINE.name)
        shutil.copytree(ENGINE, package, ignore=shutil.ignore_patterns("__pycache__"))
        if judge(package) != Outcome.PASSED:
            sys.exit("the engine fails the suite before it is mutated; run `twinstep check`")
        print(f"{'module':12}" + "".join(f"{column:>12}" for column in COLUMNS), flush=True)
        for module in modules:
            mutants, left_out = mutants_of(package, module)
            counts = Counter({"left out": left_out})
            for mutant in mutants:
                outcome = outcomes[mutant.key] = try_mutant(package, mutant)
                alive = "equivalent" if mutant.key in equivalents else "survived"
                counts[alive if outcome == Outcome.PASSED else "killed"] += 1
            print_row(module, counts)
            total += counts
    print_row("all", total)
    return conclude(outcomes, equivalents)


def read_equivalents() -> list[Key]:
    keys = []
    for entry in tomllib.loads(EQUIVALENTS.read_text(encoding="utf-8"))["equivalent"]:
        if not entry.get("reason"):
            sys.exit(f"{EQUIVALENTS}: an entry for {entry['place']} gives no reason")
        keys += [Key(entry["place"], entry["was"], now) for now in entry["now"]]
    return keys


def try_mutant(package: Path, mutant: Mutant) -> Outcome:
    path = package / f"{mutant.module}.py"
    original = path.read_bytes()
    path.write_text(mutant.source, encoding="utf-8")
    outcome = judge(package, "validation" if mutant.module in VALIDATOR else "")
    path.write_bytes(original)
    return outcome


def conclude(outcomes: dict[Key, Outcome], equivalents: set[Key]) -> int:
    alive = [key for key, outcome in outcomes.items() if outcome == Outcome.PASSED]
    survivors = [key for key in alive if key not in equivalents]
    stale = sorted(equivalents - set(alive))
    for key in survivors:
        print_key("SURVIVED", key)
    for key in stale:
        why = "the suite kills it" if key in outcomes else "there is no such mutant"
        print_key(f"STALE in {EQUIVALENTS.name}, as {why}", key)
    ways = Counter(outcomes.values())
    killed = len(outcomes) - len(alive)
    judged = killed + len(survivors)
    passed = judged > 0 and 100 * killed >= REQUIRED_PERCENT * judged and not stale
    print(
        f"\n{'PASS' if passed else 'FAIL'}  killed {killed} of {judged} non-equivalent mutants"
        f" ({killed / max(judged, 1):.1%}; {REQUIRED_PERCENT}% required):"
        f" {ways[Outcome.WRONG_ANSWER]} by a wrong answer, {ways[Outcome.CRASH]} by a crash,"
        f" {ways[Outcome.HANG]} by a hang; {len(stale)} stale entries"
    )
    return 0 if passed else 1


def print_row(name: str, counts: Counter[str]) -> None:
    print(f"{name:12}" + "".join(f"{counts[column]:12}" for column in COLUMNS), flush=True)


def print_key(heading: str, key: Key) -> None:
    """In the form that the list of equivalents takes."""
    place, was, now = map(json.dumps, key)
    print(f"\n# {heading}\nplace = {place}\nwas = {was}\nnow = [{now}]")


if __name__ == "__main__":
    sys.exit(main())
