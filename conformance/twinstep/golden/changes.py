"""Every field in which new results differ from a golden file's rows, for a person to review."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from ..comparison.differences import differences
from ..comparison.groups import group_of
from ..family import pieces
from ..formats.golden import GoldenFile
from ..formats.golden_cases import CaseRow, part_in_case
from ..formats.golden_rows import Row, to_result, to_run
from ..model import Result
from ..model.checksums import Checksum
from ..running.runner import Runner
from ..running.totals import Totals
from ..state import cut_around_difference, short_values
from ..text import clipped, counted, quoted
from .calls import function_of
from .checksum_changes import ChecksumChanges
from .record import keeping_steps

REFUSED = "a recorded choice is now refused"


class Changes:
    """The changed fields, each with its number of rows and its first example.

    A check stops at a row's first difference. This reads every step, so that a field which changes
    everywhere, such as a checksum, hides no other.
    """

    def __init__(self, golden: GoldenFile, checksum: Checksum | None) -> None:
        self._golden, self._header = golden, golden.header
        self._noun = "case" if golden.header.holds_cases else "row"
        self._changed_rows = 0
        self._rows_by_field: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.remarks: list[str] = []
        self._checksum = ChecksumChanges(checksum)

    def __bool__(self) -> bool:
        return bool(self._changed_rows or self.remarks)

    def add(self, old: Row, new: Result) -> None:
        fields, name = set(), f"row {old.i}"
        if isinstance(old, CaseRow):
            name, new = old.name, part_in_case(new, old.name, self._header.checksum_fields)
        found = [*differences(to_result(old, self._header.holds_digests), new)]
        self._checksum.add(name, found)
        if new.error and not self._header.holds_vectors and len(new.choices) < len(old.choices):
            # These fields would only say, in the result's own terms, that the run stopped.
            found = [each for each in found if each.field not in ("error", "choices", "steps")]
            choice, step = clipped(quoted(old.choices[len(new.choices)])), len(new.choices) + 1
            fields.add(REFUSED)
            self.examples.setdefault(REFUSED, f"{name}, step {step}: {choice}")
        for each in found:
            field = group_of(each.field)
            place = f"step {each.step}"
            if self._header.holds_vectors:
                [call] = old.choices
                field, place = f"{field} of {function_of(call)}", clipped(call)
            fields.add(field)
            if field not in self.examples:
                was, now = cut_around_difference(short_values([each.expected, each.actual]), 200)
                self.examples[field] = f"{name}, {place}, {each.field}: {was} is now {now}"
        self._changed_rows += bool(fields)
        self._rows_by_field.update(fields)

    def watching(self, new: Iterable[Row]) -> Iterator[Row]:
        """Pass the new rows on, and compare each with the row that it will replace."""
        if self._header.holds_vectors:
            yield from self._watching_calls(new)
            return
        if self._header.holds_cases:
            yield from self._watching_cases(new)
            return
        with closing(self._golden.rows()) as old:
            for row in new:
                if was := next(old, None):
                    self.add(was, to_result(row, self._header.holds_digests))
                yield row

    def _watching_cases(self, new: Iterable[Row]) -> Iterator[Row]:
        """Match cases by their names. The choice of cases says which have other choices now."""
        old = {row.name: row for row in self._golden.cases()}
        for row in new:
            assert isinstance(row, CaseRow)
            if row.name not in old:
                self.remarks.append(f"{row.name} is added")
            elif to_run(old[row.name]) == to_run(row):
                self.add(old[row.name], to_result(row))
            yield row

    def _watching_calls(self, new: Iterable[Row]) -> Iterator[Row]:
        """Match rows by their calls, since a new function or example moves the others."""
        old = {row.choices[0]: row for row in self._golden.rows()}
        calls = set()
        for row in new:
            if (call := row.choices[0]) in old and call not in calls:
                self.add(old[call], to_result(row))
            calls.add(call)
            yield row
        for verb, some in (("added", calls - old.keys()), ("dropped", old.keys() - calls)):
            for function, count in sorted(Counter(map(function_of, some)).items()):
                self.remarks.append(f"{counted(count, 'call')} of {function} {verb}")

    def describe(self) -> list[str]:
        noun = self._noun
        fields = [
            f"{field} in {counted(self._rows_by_field[field], noun)}, such as {example}"
            for field, example in self.examples.items()
        ]
        return [
            *self._checksum.describe(noun),
            f"{self._changed_rows:,} of {self._header.rows:,} {noun}s change",
            *fields,
            *self.remarks,
        ]


def changes_on_replay(golden: GoldenFile, runner: Runner) -> Changes:
    """Find what the first engine now gives for the recorded choices."""
    changes, totals = Changes(golden, runner.comparator.tolerances.checksum), Totals()
    first = keeping_steps(runner, golden.header.holds_digests).unjudged()
    equality = runner.comparator.tolerances.equality
    if first.load():
        return changes
    with closing(golden.rows()) as rows:
        for numbers in pieces(golden.header.sampling, golden.header.rows):
            some = [*islice(rows, len(numbers))]
            outcomes = totals.counting(first.play([*map(to_run, some)]), numbers)
            for outcome, row in zip(outcomes, some, strict=False):
                if outcome.result:
                    changes.add(row, equality.normal_result(outcome.result))
            if totals.budget.spent:
                break
    if unanswered := golden.header.rows - totals.counts.passed:
        cause = totals.failures()[0].finding
        rows_left = counted(unanswered, "row")
        changes.remarks.append(f"{rows_left} not compared, as {cause.engine} {cause.message}")
    return changes
