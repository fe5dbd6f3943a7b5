"""One run as a table, with the engines side by side."""

from ..model import Result, Step, Table, Trace
from ..text import quoted
from .wording import show_value

DIFFERS = "≠"


def trace_table(trace: Trace) -> Table:
    results = list(trace.results.values())
    rows: list[list[str | int]] = []
    for number in range(max((len(result.steps) for result in results), default=0)):
        steps = [result.steps[number : number + 1] for result in results]
        mark = DIFFERS if steps.count(steps[0]) < len(steps) else ""
        choice = "".join(trace.choices[number - 1 : number]) if number else ""
        rows.append([f"{number} {mark}".strip(), choice, *(_step(r, number) for r in results)])
    for member in ("error", "ending", "canonical", "digest"):
        values = [
            result.error and result.error.code if member == "error" else getattr(result, member)
            for result in results
        ]
        if any(value not in (None, "") for value in values):
            mark = DIFFERS if values.count(values[0]) < len(values) else ""
            rows.append([mark, member, *(show_value(value, member) for value in values)])
    return Table(trace.program, ["step", "choice", *trace.results], rows)


def _step(result: Result, number: int) -> str:
    """The place, the variables that changed, and what is on offer."""
    if number >= len(result.steps):
        return ""
    step = result.steps[number]
    before = result.steps[number - 1] if number else Step()
    parts = [f"at {step.at}"] if step.at is not None else []
    for name in sorted(step.vars.keys() | before.vars.keys()):
        if step.vars.get(name) != before.vars.get(name):
            parts.append(f"{name}={show_value(step.vars.get(name))}")
    if step.output:
        parts.append(f"says {quoted(step.output)}")
    if step.offered:
        parts.append(f"offers {quoted(step.offered)}")
    return "  ".join(parts)
