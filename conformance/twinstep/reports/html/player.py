"""What `player.html` and `player.js` are given for one run."""

from pathlib import Path

from msgspec.structs import asdict

from ...files import from_home, read_text
from ...model import Trace
from ...model.trace import END_FIELDS
from ..trace import differences_of, left_out, trace_table


def player_of(trace: Trace, drawn: bool) -> dict[str, object]:
    found, numbers, plays = differences_of(trace), trace.numbers(), [*trace.plays().values()]
    runs = [
        None if index and steps == plays[0] else [*map(asdict, steps)]
        for index, steps in enumerate(plays)
    ]
    data = {
        "program": read_text(Path(from_home(trace.program))) if drawn else None,
        "choices": [*map(trace.choice_before, numbers)],
        "runs": runs,  # Null stands for the first.
        "ends": trace.ends(),
        "failing": found.failing,
        "tolerated": found.tolerated,
        "asked": trace.asked,
        "start": trace.around,
    }
    table, notes = trace_table(trace, found)
    failing_last = found.failing.get(numbers.stop - 1, ())
    kept = {name for steps in plays for step in steps for name in step.vars}
    return {
        "trace": trace,
        "numbers": numbers,
        "data": data,
        "left_out": [*left_out(trace, numbers, kept if trace.state_size else None)],
        "ends_apart": [field for field in END_FIELDS if field in failing_last],
        "table": table,
        "notes": notes,
    }
