"""The phase in which one engine's checksum is audited."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from ..comparison.checksums import unsound
from ..model import Finding, Record, Run
from ..model.checksums import Checksum
from ..model.conditions import Join, LateChecksum, SameChecksum, SameState, TwoStates
from ..model.pass_evidence import PassNote
from ..model.runs import DEFAULT_MAX_STEPS
from ..running.runner import Runner
from ..running.stored_checksums import failure_under
from ..running.totals import Totals
from ..self_checks.playing import single_engine
from ..self_checks.support import what_to_add
from ..text import clipped, listed
from ..triage.limits import MAX_FINDINGS
from .collisions import Collisions, Pair, equal_states, out_of_date
from .coverage import coverage_notes, coverage_table
from .edits import Edits, edit_saves
from .sampling import EFFORT, Sample, sample_states


def audit_checksum(
    seed: int, max_steps: int, record: Record, runner: Runner, totals: Totals
) -> None:
    """Audit the first engine, if a checksum is declared. The record gets what a pass has shown."""
    checksum, name = runner.comparator.tolerances.checksum, runner.pool.names[0]
    # An engine that crashes or differs from itself would only show that again.
    broken = (f for f in totals.failures() if f.finding.kind != "checksum")
    if not checksum or any(f.condition or f.unanswered for f in broken):
        return
    if not runner.inputs.explorable:
        # Calls report `result` alone, so any other name is that of a game in the same project.
        meant = Checksum("result").derives(checksum.fields[0])
        (totals.errors if meant else totals.notes).append(
            f"the checksum {checksum.field} was not audited, since functions have no state; to"
            ' audit a function that hashes its arguments, declare it with "distinct": true'
        )
        return
    runner = single_engine(runner, name)
    runs = [run for _, run in totals.recorded[: EFFORT.runs // 2]]
    runs += runner.sampled(seed, range(EFFORT.runs - len(runs)), max_steps or DEFAULT_MAX_STEPS)
    sample = sample_states(runner, checksum, runs, seed, EFFORT)
    if sample.failures:
        totals.count_failed(sample.failures, None)
        return
    if lack := _unreported(sample):
        totals.count_not_judged(f"{name}'s checksum was not audited: it never reports {lack}")
        return
    if lack := what_to_add(runner.pool.engines[0], Join):
        edits = Edits(unused=f"the engine cannot be given one: {lack}")
    else:
        [edits] = runner.pool.each(partial(edit_saves, sample, EFFORT.edits))
    collisions = Collisions(sample, edits.states)
    for kind, pair in _flaws(sample, collisions):
        condition = kind(checksum=checksum, other=pair.other or Run(), edit=pair.edit)
        ours, tolerances = pair.one.step, runner.comparator.tolerances
        finding = unsound(condition, name, ours, pair.step, tolerances)
        assert finding
        totals.count_failed([failure_under(condition, runner, pair.one.run, finding, ours)], None)
    if totals.failures():
        return
    subject = f"{runner.program.name}: {name}'s checksum"
    items = coverage_notes(sample, collisions, edits)
    totals.notes.append(PassNote("\n  ".join([f"{subject}:", *items])))
    record.add(coverage_table(subject, sample, edits.states))
    if collisions.are_too_many() and collisions.pairs:
        record.warn(_about_a_weak_hash(runner, collisions))


def _unreported(sample: Sample) -> str | None:
    checksum = sample.checksum
    if not sample.states:
        return f"the variable {checksum.field}"
    is_later = (each.run.length() for each in sample.states)
    if sample.took_choices and sample.values_left > 0 and not any(is_later):
        return f"the variable {checksum.field} after step 0"
    if checksum.canonical and not sample.texts():
        return f"a text in the variable {checksum.canonical}"
    return None if any(each.values for each in sample.states) else "the state that it covers"


def _flaws(sample: Sample, collisions: Collisions) -> Iterator[tuple[type[TwoStates], Pair]]:
    """Give each flaw with its proof. A late checksum would seem to have the others too."""
    proofs = [*islice(collisions.proofs(), MAX_FINDINGS)]
    if late := out_of_date(sample, misses_fields=bool(proofs)):
        yield LateChecksum, late
        return
    yield from ((SameChecksum, pair) for pair in proofs)
    if equal := equal_states(sample):
        yield SameState, equal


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
