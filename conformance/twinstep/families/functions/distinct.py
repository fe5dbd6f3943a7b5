"""The audit of a function that is declared `distinct`: other arguments must give another result."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

from ...comparison.chance import LEAST_BITS, beyond_chance, width_of
from ...comparison.equality import NumbersByValue
from ...comparison.rules import Rule
from ...errors import JobError
from ...inputs.shape import PartKeys
from ...inputs.structured import order_of, parsed
from ...model import Finding, Run
from ...model.runs import PlainResult
from ...running.runner import Runner
from ...spans import in_slices
from ...state import Flat, flat_differences, flatten, spelled_float, spelled_number
from ...text import counted, listed
from ...triage.limits import Budget
from ...triage.rerun import with_replay_command
from ...triage.scenario import Scenario
from ...triage.shrink import shrunk
from .calls import as_a_call
from .declarations import Function
from .neighbours import pairs_of_calls

DISTINCT = "distinct"
CALLS_PER_RUN = 50
MAX_FINDINGS = 3
# Shrinking tries thousands of pairs, of which a narrower hash would join one by chance.
BITS_TO_SHRINK = 30

Pair = tuple[str, str]


@dataclass
class Audit:
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def distinct_rule(names: Collection[str]) -> Rule:
    """Make the rule by which a rerun or a regression case judges the two calls of a finding.

    It leaves longer runs alone, since it cannot allow for chance.
    """

    def first_breach(result: PlainResult) -> int | None:
        if len(result.choices) != 2 or len(result.steps) != 3:
            return None
        [one, other], (_, first, second) = result.choices, result.steps
        if parsed(one)[0] != parsed(other)[0] or parsed(one)[0] not in names:
            return None
        collide = "result" in first.vars and first.vars == second.vars
        return 2 if collide and _arguments(one) != _arguments(other) else None

    description = "the function is declared distinct, but gives one result for these two calls"
    return Rule(DISTINCT, description, first_breach, looks_back=1)


def audit(runner: Runner, function: Function, seed: int) -> Audit:
    """Seek two calls with one result on each engine, and allow for those that chance gives."""
    found, arguments = Audit(), cache(lambda call: repr(sorted(_arguments(call).items())))
    changes = {
        change: [pair for pair in sorted(pairs) if arguments(pair[0]) != arguments(pair[1])]
        for change, pairs in pairs_of_calls(function, seed).items()
    }
    calls = sorted({call for pairs in changes.values() for pair in pairs for call in pair})
    for name in runner.pool.names:
        alone = runner.on_one_process([name])
        results = _results(alone, calls)
        if isinstance(results, Finding):
            found.findings.append(with_replay_command(alone, results))
            continue
        once = {arguments(call): call for call in results}.values()
        if len(once) < 2:
            raise JobError(
                f"{function.name}: it is declared distinct, but no two calls returned on {name};"
                " add `examples` that it accepts"
            )
        bits = _bits([results[call] for call in once])
        by_place: dict[frozenset[PartKeys], list[Pair]] = defaultdict(list)
        for (paths, _), pairs in changes.items():
            judged = [(a, b) for a, b in pairs if a in results and b in results]
            shared = [(a, b) for a, b in judged if results[a] == results[b]]
            if beyond_chance(len(shared), len(judged), bits, len(changes)):
                by_place[frozenset(paths)] += shared
        groups = defaultdict(list)
        for call in sorted(once, key=order_of):
            groups[repr(sorted(results[call].items()))].append(call)
        sharing = [(group[0], group[1]) for group in groups.values() if group[1:]]
        # These calls are near one another, so one chance collision may come several times.
        if not by_place and beyond_chance(len(sharing), math.comb(len(once), 2), bits - 2):
            by_place[frozenset()] = sharing
        found.findings += _findings(alone, function, by_place.values(), bits)
        if not by_place:
            chance = ", as chance may for so narrow a result" if sharing else ""
            found.notes.append(
                f"{function.name} is distinct on {name}: {counted(len(once), 'different call')}"
                f" gave {counted(len(groups), 'different result')}{chance}"
            )
    return found


def _arguments(call: str) -> Flat:
    """Spell a call's arguments so that 2 is 2.0 and -0 is 0, as JavaScript's text has them."""
    equality = NumbersByValue()
    flat = flatten({"args": json.loads(call)[1]})
    return {n: 0 if spelled_float(v) == 0 else equality.normal(v) for n, v in flat.items()}


def _results(runner: Runner, calls: Sequence[str]) -> dict[str, Flat] | Finding:
    """Give the result of each call that returns, or the finding of one that is not answered."""
    runs = [*map(Run, in_slices(calls, CALLS_PER_RUN))]
    results = {}
    for outcome in replace(runner, retain=lambda step: step).play(runs):
        for failure in outcome.failures:
            finding, step = failure.finding, failure.finding.step or 0
            return finding.but(choices=[*failure.run.choices[:step]])
        assert outcome.result
        steps = NumbersByValue().normal_result(outcome.result).steps[1:]
        for call, step_after in zip(outcome.run.choices, steps, strict=True):
            if "result" in (flat := step_after.plain().vars):
                results[call] = flat
    return results


def _bits(results: Sequence[Flat]) -> int:
    """Estimate the results' width. It is one bit short, as a range need not be a power of two."""
    total = 0
    for name in set.intersection(*map(set, results)):
        values = {result[name] for result in results}
        numbers = [number for each in values if (number := spelled_number(each)) is not None]
        if len(values) == len(numbers) > 1 and any(map(spelled_float, values)):
            # A fraction such as hash / 10,000 has fewer values than its digits suggest.
            gap = min(b - a for a, b in pairwise(sorted(numbers)))
            steps = (max(numbers) - min(numbers)) / gap
            total += int(math.log2(steps)) if steps < 2**64 else 64
        elif len(values) > 1:
            total += width_of(values)
    return max(LEAST_BITS, min(128, total)) - 1


def _findings(
    runner: Runner, function: Function, collisions: Iterable[list[Pair]], bits: int
) -> list[Finding]:
    """Give a finding for the simplest pair of each of the first few places."""
    rules = [distinct_rule([function.name])]
    runner = replace(runner, comparator=replace(runner.comparator, rules=rules))
    findings: dict[frozenset[str], Finding] = {}
    for pair in sorted((min(pairs, key=_order) for pairs in collisions), key=_order)[:MAX_FINDINGS]:
        runner.pool.restart()
        if not (failures := runner.play_one(run := Run(pair)).failures):
            raise JobError(
                f"{' and '.join(map(as_a_call, pair))} gave one result on {runner.pool.names[0]},"
                " but not in a fresh process; look for state that is kept between calls"
            )
        failure, budget = failures[0], Budget.of(runner, 2)
        if bits >= BITS_TO_SHRINK and budget.steps:
            failure = shrunk(Scenario(runner, run), failure, budget)
        calls = [*failure.run.choices]
        finding = failure.finding.but(choices=calls, case=function.name)
        unlike = flat_differences(*map(_arguments, calls)) if len(calls) == 2 else []
        places = [name for name, _, _ in unlike]
        findings.setdefault(frozenset(places), with_replay_command(runner, _said(finding, places)))
    return [*findings.values()]


def _order(pair: Pair) -> tuple[int, int, Pair]:
    (one, _), (other, _) = map(order_of, pair)
    return one[0] + other[0], one[1] + other[1], pair


def _said(finding: Finding, places: Sequence[str]) -> Finding:
    if not places:
        return finding
    fix = f"have the result depend on all of {places[0]}."
    if places[1:]:
        fix = (
            f"the calls differ in {listed(places)}. Look for parts that are left out, that are"
            " joined with no length or escape between them, or whose order is lost."
        )
    return finding.but(fix=fix)
