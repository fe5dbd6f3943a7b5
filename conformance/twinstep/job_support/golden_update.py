"""Updating one golden file.

The rule: no recorded result changes without `--accept`, unless the first engine has been shown to
give exactly the old results on the old program. An edit of the program then explains the new ones.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from ..comparison.tolerances import Tolerances
from ..errors import JobError
from ..family import RunPlan
from ..formats.golden import GoldenFile
from ..formats.golden_rows import to_run
from ..golden.assets import about_changed_assets, asset_hashes, recorded_assets
from ..golden.calls import calls_of_each
from ..golden.case_draft import with_cases
from ..golden.changes import Changes, changes_on_replay
from ..golden.checksum_changes import BREAKS_REPLAYS
from ..golden.record import RECORDED, Draft, record_draft, relative_path
from ..model import Logic, Outcomes, Program, Record, Run
from ..model.record import failures_only
from ..running.runner import Runner, until_unanswered
from ..text import clipped, listed, quoted
from .context import JobContext
from .golden_files import check_golden, checksum_fields, other_cause, recording_of, update_command
from .programs import planned
from .settings import SamplingSettings

LISTED_EDITS = 40


@dataclass(frozen=True)
class Update:
    context: JobContext
    golden: GoldenFile
    program: Program
    never_compared: Tolerances
    """The fields that the project always ignores. Any other tolerance could let a change in."""
    accept: bool
    assets: list[Path]
    """The files that twinstep.toml lists. With none, those that were recorded are kept."""

    def draft(self, record: Record, file: IO[bytes]) -> Draft | None:
        """List the changes, and give the new file if one is due. Raises JobError to refuse it."""
        context, golden, header = self.context, self.golden, self.golden.header
        accepted = self.accept and not context.family.frozen
        found = self._replay(Record() if accepted else record.child(_without_passes))
        draft = Draft(
            golden.path,
            file,
            header.sampling,
            self._rows,
            header.holds_digests,
            assets=self._asset_hashes,
        )
        allowed = found.ok or accepted
        # A refused update is recorded all the same, to list what it would change.
        recording = record.child() if allowed else Record()
        lines, holds = self._edits(), found.ok and not self._stale
        # With the same program, playing the old cases shows every change that the draft would.
        replayed = header.holds_cases and not found.ok and self._old_program is self.program
        if replayed:
            with suppress(JobError):  # The check of the old cases has met the same error.
                lines += changes_on_replay(golden, context.runner(self.program)).describe()
        with recording.catching_errors():
            draft, remarks = self._with_runs(draft, recording, holds)
            if holds and (not header.holds_cases or self._has_these_cases(draft)):
                record.note(f"{golden.path}: up to date")
                record.count("passed", header.rows)
                return None
            changes = self._fill(draft, recording)
            lines += (changes.remarks if replayed else changes.describe()) + remarks
        lines += filter(None, [about_changed_assets(golden)])
        if not found.ok and not replayed:
            lines += self._changes_by_the_engine(lines)
        why = (
            f"the logic of {self.program.name} {'has changed' if self._edited else 'is unchanged'}"
        )
        apart = [line for line in lines if BREAKS_REPLAYS in line]
        lines = [line for line in lines if line not in apart]
        record.note(*(f"{golden.path}: {line.strip()}" for line in apart[:1]))
        record.note("\n  ".join([f"{golden.path}: {why}", *lines]))
        if not allowed:
            refusal = self._refusal(found, recording.outcomes())
            raise JobError(f"{golden.path}: not updated: {refusal}")
        unasked = not accepted and recording.outcomes().ok
        if unasked and (change := self._unchecked_change(draft, recording)):
            advice = (
                "mend the engines" if context.family.frozen else "if that is meant, pass --accept"
            )
            raise JobError(f"{golden.path}: not updated: {change}; {advice}")
        return draft

    def rows_hold(self) -> bool:
        """Whether the engines give the recorded results on the recorded program."""
        return self._replay(Record()).ok

    def _unchecked_change(self, draft: Draft, record: Record) -> str | None:
        """Describe a change of the engines that the draft would record, though the rows pass."""
        golden, runner = self.golden, self.context.runner(self._old_program)
        if self.never_compared.ignore and (first := changes_on_replay(golden, runner).examples):
            runner.pool.restart()
            again = changes_on_replay(golden, runner).examples
            # A field that an engine does not repeat, such as a clock, has no value to guard.
            if steady := [field for field in first if first[field] == again.get(field)]:
                return f"the recorded runs give other values in what is ignored: {listed(steady)}"
        if not golden.header.holds_cases or not self._new_cases(draft):
            return None
        fields = golden.header.checksum_fields
        if self._old_program is not self.program or draft.checksum_fields != fields:
            as_recorded = replace(draft, given=(), checksum_fields=fields)
            draft, _ = with_cases(runner, record, as_recorded, golden.cases())
        if new := self._new_cases(draft):
            return f"the engines do what no case shows, which no edit explains: {listed(new)}"
        return None

    def _new_cases(self, draft: Draft) -> list[str]:
        old = [(row.name, to_run(row)) for row in self.golden.cases()]
        return [name for name, run in draft.given if (name, run) not in old]

    @cached_property
    def _logic(self) -> Logic:
        return self.context.family.logic(self.program)

    @property
    def _edited(self) -> bool:
        return self._logic.hash != self.golden.header.logic_hash

    @property
    def _stale(self) -> bool:
        """Whether the file is to be recorded again even if its rows hold."""
        header = self.golden.header
        moved = relative_path(Path(self.program.name), self.golden.path) != header.program
        return (
            self._edited
            or moved
            or self._rows != header.rows
            or self._asset_hashes != header.assets
        )

    @cached_property
    def _asset_hashes(self) -> dict[str, str]:
        files = self.assets or filter(Path.is_file, recorded_assets(self.golden))
        return asset_hashes(files, self.golden.path)

    @property
    def _judge(self) -> JobContext:
        """How the old rows are checked. If they are to be replaced, that must be exact."""
        context = replace(self.context, shrink_steps=0)  # Old choices may not fit today's inputs.
        if not self._stale and not self.golden.header.holds_cases:  # A search may add cases.
            return context
        first = context.pool.only(context.pool.names[:1])
        return replace(context, pool=first, tolerances=self.never_compared, rules=())

    @cached_property
    def _rows(self) -> int:
        """The number of rows that is due, which for functions follows their declarations."""
        family, header = self.context.family, self.golden.header
        if not family.records_vectors or header.sampling.strategy == RECORDED:
            return header.rows
        runner = self.context.runner(self.program)
        paths = calls_of_each(self.golden, family, runner) or SamplingSettings.paths
        return family.rows_to_record(runner, paths)

    @cached_property
    def _old_program(self) -> Program:
        """The recorded program, or the new one if the file holds no copy."""
        if not self._edited or (text := self.golden.program_copy) is None:
            return self.program
        if "\r\n" in self.program.text:
            text = text.replace("\n", "\r\n")
        return Program(str(self.golden.path), text)

    def _replay(self, record: Record) -> Outcomes:
        rerun = update_command(self.context, self.golden.path, self.program)
        recording = recording_of(self._judge, self.golden, lambda *_: rerun)
        with record.catching_errors():
            runner = self._judge.runner(self._old_program)
            check_golden(runner, self.golden, recording, record, known_failures=False)
        return record.outcomes()

    def _edits(self) -> list[str]:
        old = Logic(self.golden.header.logic_hash, self.golden.header.logic)
        lines = self.context.family.describe_changes(old, self._logic)
        if len(lines) > LISTED_EDITS:
            lines[LISTED_EDITS:] = [f"and {len(lines) - LISTED_EDITS:,} more changes"]
        return lines

    def _with_runs(self, draft: Draft, record: Record, holds: bool) -> tuple[Draft, list[str]]:
        """Give the draft the runs that are not simply sampled again, with remarks on them."""
        golden, runner = self.golden, self.context.runner(self.program)
        if golden.header.holds_cases:
            fields = checksum_fields(self.context) or golden.header.checksum_fields
            searched = golden.header.searched or SamplingSettings.paths
            draft = replace(draft, searched=searched, checksum_fields=fields)
            return with_cases(runner, record, draft, golden.cases())
        if holds or golden.header.sampling.strategy != RECORDED:
            return draft, []
        runs = [*map(to_run, golden.rows())]
        remarks = _cut_at_refusals(runner, runs)
        given = [(f"{golden.path}, row {number}", run) for number, run in enumerate(runs)]
        return replace(draft, given=given), remarks

    def _has_these_cases(self, draft: Draft) -> bool:
        same = [(row.name, to_run(row)) for row in self.golden.cases()] == draft.given
        return same and draft.checksum_fields == self.golden.header.checksum_fields

    def _fill(self, draft: Draft, record: Record) -> Changes:
        """Record the draft, and find how it differs from the file."""
        changes = Changes(self.golden, self.context.tolerances.checksum)
        runner = self.context.runner(self.program)
        plan = RunPlan(
            draft.rows, draft.sampling.seed, 0 if draft.given else draft.sampling.max_steps
        )
        covered = record_draft(self.context.family, runner, record, draft, changes.watching)
        if covered.steps == covered.runs and any(row.choices for row in self.golden.rows()):
            raise JobError(f"{draft.path}: its rows take choices, and the new runs take none")
        played = planned(record, plan)
        played.add(covered)
        played.count("passed", draft.rows)
        return changes

    def _changes_by_the_engine(self, lines: list[str]) -> list[str]:
        """List what the old runs now give, which a new sample or an edit would otherwise bury."""
        with suppress(JobError):  # The check of the old rows has met the same error.
            own = changes_on_replay(self.golden, self.context.runner(self._old_program))
            on_the_copy = self._old_program is not self.program
            if own and (on_the_copy or not {*own.describe()} <= {*lines}):
                given = "program and choices" if on_the_copy else "choices"
                heading = f"{self.context.pool.names[0]}, with the recorded {given}:"
                return [heading, *(f"  {line}" for line in own.describe())]
        return []

    def _refusal(self, found: Outcomes, recording: Outcomes) -> str:
        family = self.context.family
        cause = "the engines do not give the recorded results on the recorded program"
        if family.frozen:
            return f"{cause}; {family.name} never changes meaning, so mend the engines"
        if changed := about_changed_assets(self.golden):
            cause = f"{changed}, and so have the results"
        elif not self._edited:
            if other := other_cause(self._judge, self.golden, self.program, found):
                return other
        elif family.records_vectors:
            cause = "the recorded calls give other results"
        elif self._old_program is self.program:
            cause = (
                "results have changed, and the file holds no copy of the old program to show that"
                " the edit alone changed them"
            )
        obstacles = [f"{f.engine} {f.message}" for f in recording.findings] + recording.errors
        if obstacles:
            return f"{cause}, and new ones cannot be recorded: {obstacles[0]}"
        return f"{cause}; if every listed change is meant, pass --accept"


def _cut_at_refusals(runner: Runner, runs: list[Run]) -> list[str]:
    """End each run before a choice that every engine now refuses, and say so."""
    remarks: list[str] = []
    outcomes = () if runner.load() else until_unanswered(runner.play([*runs]))
    for number, outcome in enumerate(outcomes):
        if outcome.result and outcome.result.error and not outcome.failures:
            whole, length = runs[number], len(outcome.result.choices)
            runs[number] = whole.prefix(length)
            remarks.append(
                f"row {number} now stops at step {length:,} of {whole.length():,}, as every engine"
                f" refuses its next choice, {clipped(quoted(whole.choices[length]))}"
            )
    return remarks


def _without_passes(found: Outcomes) -> Outcomes:
    return failures_only(found).but(errors=found.errors)
