"""What is particular to golden files whose choices are calls of functions."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..comparison.tolerances import Tolerances
from ..errors import JobError
from ..family import Family
from ..formats.golden import GoldenFile
from ..formats.golden_rows import Row, to_result
from ..running.runner import Runner
from ..running.too_little import FunctionResults
from ..state import FlatState, flatten

THREW, NOTHING = FlatState(flatten({"threw": True})), FlatState(flatten({"result": None}))


def function_of(call: str) -> str:
    return str(json.loads(call)[0])


def calls_of_each(golden: GoldenFile, family: Family, runner: Runner) -> int:
    """The `--paths` that the file was recorded with, which its header does not give."""
    calls = Counter(row.choices[0] for row in golden.rows())
    examples = family.rows_to_record(runner, 0)
    for runs in family.runs_to_record(runner, golden.header.sampling, examples):
        calls -= Counter(run.choices[0] for run in runs)
    return max(Counter(map(function_of, calls.elements())).values(), default=0)


def requiring_results(
    rows: Iterable[Row], digests: bool, tolerances: Tolerances, drawn: bool
) -> Iterator[Row]:
    """Pass the rows on, and then raise JobError if any broken port would pass a function's rows.

    Results need to vary only if the calls were `drawn`, and not chosen by the user.
    """
    results = defaultdict[str, FunctionResults](lambda: FunctionResults(tolerances))
    outcomes: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        for call, step in zip(row.choices, to_result(row, digests).steps[1:], strict=True):
            empty = "returned nothing" if step.state == NOTHING else ""
            outcomes[function_of(call)].add("threw" if step.state == THREW else empty)
            results[function_of(call)].add(call, step)
        yield row
    remedies = {
        "threw": "check its `args`, or add `examples` that it accepts",
        "returned nothing": "have the adapter return what the function computes",
    }
    errors = [
        f"{function}: every call {outcome}, so there is no result to record; {remedy}"
        for function, seen in outcomes.items()
        for outcome, remedy in remedies.items()
        if seen == {outcome}
    ]
    for function, each in results.items():
        if drawn and outcomes[function] == {""} and (reason := each.why_too_little(function)):
            errors.append(reason)
    if errors:
        raise JobError("\n".join(errors))
