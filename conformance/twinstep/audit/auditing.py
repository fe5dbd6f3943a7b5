"""The phase in which one engine's checksum is audited."""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from ..comparison.checksums import covered_extra, group_of, missed_fields
from ..model import Failure, Finding, Record, Run
from ..model.checksums import Checksum
from ..model.conditions import Join, SameChecksum, SameState, TwoStates
from ..model.runs import DEFAULT_MAX_STEPS
from ..running.runner import Runner
from ..running.stored_checksums import failure_under
from ..running.totals import Totals
from ..self_checks.playing import single_engine
from ..self_checks.support import what_to_add
from ..spans import without_spans
from ..text import clipped, listed, shared_length
from ..triage.limits import MAX_FINDINGS, Budget
from ..triage.reproducer import Reproducer
from ..triage.scenario import Scenario
from ..triage.shrink import shrink
from .collisions import Collisions, Pair, equal_states
from .coverage import coverage_notes, coverage_table
from .edits import Edits, edit_saves
from .sampling import BRANCH_STEPS, AuditEffort, Sample, sample_states


def audit_checksum(
    effort: AuditEffort, seed: int, max_steps: int, record: Record, runner: Runner, totals: Totals
) -> None:
    """Audit the first engine, if a checksum is declared. The record gets what a pass has shown."""
    checksum, name = runner.comparator.tolerances.checksum, runner.pool.names[0]
    # An engine that crashes or differs from itself would only show that again.
    broken = (f for f in totals.failures() if f.finding.kind != "checksum")
    if (
        not checksum
        or not runner.inputs.explorable
        or any(f.condition or f.unanswered for f in broken)
    ):
        return
    runner = single_engine(runner, name)
    runs = [run for _, run in totals.recorded[: effort.runs // 2]]
    runs += runner.sampled(seed, range(effort.runs - len(runs)), max_steps or DEFAULT_MAX_STEPS)
    sample = sample_states(runner, checksum, runs, seed, effort)
    if sample.failures:
        totals.count_failed(sample.failures, None)
        return
    if lack := _unreported(sample):
        totals.errors.append(f"{name}'s checksum was not audited: it never reports {lack}")
        totals.counts.not_judged += 1
        return
    if lack := what_to_add(runner.pool.engines[0], Join):
        edits = Edits(unused=f"the engine cannot be given one: {lack}")
    else:
        [edits] = runner.pool.each(partial(edit_saves, sample, effort.edits))
    collisions = Collisions(sample, edits.states)
    pairs = [*islice(collisions.proofs(), MAX_FINDINGS), *filter(None, [equal_states(sample)])]
    for pair in pairs:
        totals.count_failed([_shrunk(runner, _failure(runner, checksum, pair))], None)
    if totals.failures():
        return
    subject = f"{runner.program.name}: {name}'s checksum"
    totals.notes.append("\n".join([f"{subject}:", *coverage_notes(sample, collisions, edits)]))
    record.add(coverage_table(subject, sample, edits.states))
    if collisions.are_too_many() and collisions.pairs:
        record.warn(_about_a_weak_hash(runner, collisions))


def _unreported(sample: Sample) -> str | None:
    checksum = sample.checksum
    if not sample.states:
        return f"the variable {checksum.field}"
    if checksum.canonical and not sample.texts():
        return f"a text in the variable {checksum.canonical}"
    return None if any(each.values for each in sample.states) else "the state that it covers"


def _failure(runner: Runner, checksum: Checksum, pair: Pair) -> Failure:
    [name], ours, run = runner.pool.names, pair.one.step, pair.one.run
    condition: TwoStates
    if pair.collides:
        finding = missed_fields(name, ours, pair.step, checksum, runner.comparator.tolerances)
        condition = SameChecksum(checksum=checksum, other=pair.other or Run(), edit=pair.edit)
    else:
        finding = covered_extra(name, ours, pair.step, checksum)
        condition = SameState(checksum=checksum, other=pair.other or Run())
    assert finding
    return failure_under(condition, runner, run, finding, ours)


def _shrunk(runner: Runner, failure: Failure) -> Failure:
    first = failure.finding

    def is_same(finding: Finding) -> bool:
        same_field = group_of(finding.field or "") == group_of(first.field or "")
        return finding.rule == first.rule and same_field

    scenario = Scenario.of(runner, failure)
    budget = Budget.of(runner.shrink_steps, scenario.cost(), 4 * runner.least_shrink_steps)
    reproducer = Reproducer(scenario, failure, budget, is_same)
    shorten = partial(reproducer.simplify, partial(_shorter, reproducer), lambda each: each)
    shorten()
    shrink(reproducer)
    shorten()
    return reproducer.failure


def _shorter(reproducer: Reproducer) -> Iterator[Scenario]:
    """Cut both runs at once, since a game that counts its steps needs them equally long."""
    scenario = reproducer.scenario
    run, condition = scenario.run, scenario.condition
    if not isinstance(condition, TwoStates) or condition.edit:
        return
    other = condition.other

    def of(ours: list[str], theirs: list[str]) -> Scenario:
        changed = condition.but(other=Run(theirs, seed=other.seed))
        return scenario.at(changed, Run(ours, seed=run.seed))

    for kept in without_spans(range(max(run.length(), other.length()))):
        yield of(*([r.choices[n] for n in kept if n < r.length()] for r in (run, other)))
    start = shared_length(run.choices, other.choices)
    places = (range(start, min(start + BRANCH_STEPS, each.length())) for each in (run, other))
    for a, b in product(*places):
        yield of(
            [*run.choices[:a], *run.choices[a + 1 :]], [*other.choices[:b], *other.choices[b + 1 :]]
        )


def _about_a_weak_hash(runner: Runner, collisions: Collisions) -> Finding:
    pair = min(collisions.pairs, key=lambda each: (len(each.changed), each.order()))
    runs = (run for run in (pair.one.run, pair.other) if run)
    shown = (f"  {clipped(runner.inputs.show(r.choices), 600)} (seed {r.seed})" for r in runs)
    return Finding(
        engine=runner.pool.names[0],
        kind="checksum",
        program=runner.program.name,
        rule="checksum.weak-hash",
        message="its checksum is blind to no kind of change, but gives different states one value"
        f" more often than chance would in {collisions.bits} bits",
        fix="use a hash that mixes better, such as CRC-32, FNV-1a or xxHash.",
        detail="\n".join([f"these runs differ in {listed([*pair.kind[0]])}, and collide:", *shown]),
    )
