"""What the step player is given for one run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from ...files import read_text
from ...model.report import Table, Trace
from ..trace import trace_table

MAX_TABLE_STEPS = 500


@dataclass(frozen=True)
class Player:
    trace: Trace
    steps: int
    table: Table | None
    data: dict[str, Any]
    """What `player.js` reads."""


def player_of(trace: Trace, drawn: bool) -> Player:
    steps = max((len(result.steps) for result in trace.results.values()), default=0)
    data = {
        "program": read_text(Path(trace.program)) if drawn else None,
        "choices": trace.choices,
        "runs": [[asdict(step) for step in result.steps] for result in trace.results.values()],
    }
    return Player(trace, steps, trace_table(trace) if steps <= MAX_TABLE_STEPS else None, data)
