"""Telling a rollback, whose last entry counts, from other reasons for a step to come again."""

import re
from collections.abc import Iterator, Sequence

from ..state import FieldPath, Value
from .dumps import Dumps
from .log import Batch, Entry, Log, LogWarning

# In entries. Games roll back by a few steps, and by some seconds at the very most.
SHALLOW, MAX_DEPTH = 16, 600
MAX_ROLLBACKS_WITHOUT_PROGRESS = 32
MAX_EXAMINED = 1000
IDENTITY = re.compile(r"(entity|unit|actor|object|player)?_?(id|uid|uuid|guid)|entity|unit|actor")

FOR_ROWS = "if it has a row for each entity or event, give --match-by MEMBER or --rows"
FOR_RESTARTS = (
    "keep one match in a file, with the rows of a step together, or give --key a field that"
    " counts the steps"
)


class Repeats:
    """Watches a log's steps in the order of writing."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._last: Entry | None = None
        self._first = self.highest = 0
        self._advances = self._without_progress = self._examined = 0
        self._rollbacks = self._at_once = self._in_a_row = 0
        self._replaced_at_once: dict[int, int] = {}
        """By step, the hash of an entry that the very next one replaced."""
        self._unlike_a_rollback: tuple[str, str] | None = None
        self._unless_it_rolls_back: tuple[str, str] | None = None
        """A reason that counts only in a log with no rollback, as rollbacks can look the same."""

    def add(self, batch: Batch, rises: bool) -> None:
        if self._last is None:
            self._first, self.highest = batch.steps[0], batch.steps[0] - 1
        if rises and batch.steps[0] > self.highest:
            self._advance(batch.last(), len(batch))
            return
        for entry in batch.entries():
            last = self._last
            if last is None or entry.step > self.highest:
                self._advance(entry, 1)
                continue
            if entry.step != last.step:
                self._in_a_row = 0
            if entry.step < last.step:
                self._go_back(last, entry)
            elif entry.step == last.step and not entry.alike(last):
                self._repeat_at_once(last, entry)
            self._last = entry

    def warnings(self, others: Sequence["Repeats"]) -> Iterator[LogWarning]:
        """Yield the reason, if there is one, to think that entries were replaced wrongly."""
        reason = self._unlike_a_rollback
        if not self._rollbacks:
            reason = reason or self._unless_it_rolls_back
        if self._at_once >= max(2, self._advances // 2) and self._at_once > 2 * self._rollbacks:
            reason = reason or ("has several entries for most of its steps", FOR_ROWS)
        if self._without_progress > max(2, self._rollbacks // 2):
            reason = reason or (f"goes round and round below step {self.highest}", FOR_RESTARTS)
        if any(map(self._repeats_along_with, others)):
            reason = reason or ("has two entries for the same steps as another log", FOR_ROWS)
        if reason:
            message = f"{reason[0]}, which does not look like a rollback"
            yield LogWarning("repeated-steps", self._log.name, message, reason[1])

    def _repeats_along_with(self, other: "Repeats") -> bool:
        """Whether two logs replace other entries at the same steps. Peers roll back apart."""
        ours, theirs = self._replaced_at_once, other._replaced_at_once
        both = ours.keys() & theirs.keys()
        return 2 * len(both) > len(ours) and any(ours[step] != theirs[step] for step in both)

    def _advance(self, last: Entry, count: int) -> None:
        self._last, self.highest = last, last.step
        self._advances += count
        self._without_progress = self._in_a_row = 0

    def _repeat_at_once(self, last: Entry, entry: Entry) -> None:
        self._at_once += 1
        self._in_a_row += 1
        if len(self._replaced_at_once) < MAX_EXAMINED:
            self._replaced_at_once[entry.step] = hash(last.text)
        reason = f"has several entries for step {entry.step} ({self._place(entry)})", FOR_ROWS
        if self._is_another_entity(last, entry):
            self._unlike_a_rollback = self._unlike_a_rollback or reason
        elif self._in_a_row > 1:
            self._unless_it_rolls_back = self._unless_it_rolls_back or reason

    def _go_back(self, last: Entry, entry: Entry) -> None:
        self._without_progress += 1
        share = (self.highest - entry.step) / max(1, self.highest - self._first)
        depth = share * (self._advances - 1)
        way = f"goes back from step {last.step} to {entry.step} ({self._place(entry)})"
        if (
            depth > (SHALLOW if share > 0.5 else MAX_DEPTH)
            or self._without_progress > MAX_ROLLBACKS_WITHOUT_PROGRESS
            or isinstance(self._log, Dumps)
            or self._is_another_entity(last, entry)
        ):
            self._unlike_a_rollback = self._unlike_a_rollback or (way, FOR_RESTARTS)
        elif entry.step <= self._first:
            self._unless_it_rolls_back = self._unless_it_rolls_back or (way, FOR_RESTARTS)
        else:
            self._rollbacks += 1

    def _place(self, entry: Entry) -> str:
        return self._log.place(entry.line).removeprefix(f"{self._log.file}, ")

    def _is_another_entity(self, last: Entry, entry: Entry) -> bool:
        self._examined += 1
        if self._unlike_a_rollback or self._examined > MAX_EXAMINED:
            return False
        before, now = self._identities(last), self._identities(entry)
        return bool(before and now) and any(
            ids.isdisjoint(now[name]) for name, ids in before.items() if name in now
        )

    def _identities(self, entry: Entry) -> dict[str, set[Value]]:
        """Gather the ids of what an entry, or each of its rows, is about."""
        found: dict[str, set[Value]] = {}
        for name, value in self._log.variables(entry).items():
            member = FieldPath(name).last_key if self._log.many_lines else name
            if IDENTITY.fullmatch(member.lower()):
                found.setdefault(member, set()).add(value)
        return found
