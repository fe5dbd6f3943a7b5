"""`check --golden` of a plain JSON array, whose rows hold the final states of a story's runs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import JobError
from ..families.story.legacy import UNRECORDED, read_legacy_rows
from ..families.story.loading import FAMILY as STORIES
from ..files import leading_bytes, read_text
from ..formats.golden_rows import to_run
from ..golden.check import Recording, Rerun, check_recording
from ..model import (
    FINAL_ONLY,
    Counts,
    Outcomes,
    Record,
    Shard,
    sha256,
)
from ..running.totals import Totals
from ..selection import selects
from ..triage.findings import investigating
from .context import JobContext

# Without these, an array in UTF-16 is recognised too, and its reader then names the encoding.
UTF_16_BYTES = b"\0\xfe\xff"
ARRAY_OF_ROWS = re.compile(rb'\[\s*(\]|\{.*"(canonical|choices)"\s*:)', re.DOTALL)


def holds_final_states(path: Path) -> bool:
    return bool(ARRAY_OF_ROWS.match(leading_bytes(path).translate(None, UTF_16_BYTES)))


def check_final_states(
    context: JobContext,
    record: Record,
    path: Path,
    story: Path | None,
    only: Sequence[str],
    shard: Shard,
    rerun: Rerun,
) -> None:
    if story is None:
        raise JobError(f"{path}: an array of digest rows needs --story FILE")
    context.require_family(STORIES, f"{path}: an array of rows is for")
    rows = read_legacy_rows(path)
    program = context.family.prepare(story)
    record.describe(inputs={str(path): sha256(read_text(path).encode())})
    record.describe(inputs={program.name: program.hash})
    recording = Recording(str(path), len(rows), lambda: rows, rerun, FINAL_ONLY)
    finals = replace(context.tolerances, ignore=(*context.tolerances.ignore, *UNRECORDED))
    # If the rows pass, the play of their steps below gives the coverage.
    part = record.child(lambda found: found if found.findings else found.but(covered=[]))
    runner = replace(context, tolerances=finals).runner(program)
    check_recording(runner, recording, part, only, shard)
    record.note(f"{path}: holds final states alone, and no row count to show that it is whole")
    if not part.outcomes().findings:
        # The file has no steps, but they can still be held to the rules and to one another.
        runner = context.runner(program)
        totals = Totals(comparator=runner.comparator)
        numbers = [n for n in shard.share(len(rows)) if not only or selects(only, f"row/{n}")]
        with investigating(record.child(_failing_passed_rows), totals, runner):
            totals.add_all(runner.play([to_run(rows[number]) for number in numbers]), numbers)


def _failing_passed_rows(steps: Outcomes) -> Outcomes:
    """Take back the pass of each row that fails here, since all were counted as passed."""
    return steps.but(counts=Counts(passed=-steps.counts.failed, failed=steps.counts.failed))
