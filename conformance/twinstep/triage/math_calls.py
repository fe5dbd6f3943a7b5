"""Finding the call to a `Math` function that gives other bits in two JavaScript engines."""

import json
from dataclasses import replace
from functools import partial

from ..comparison.marks import FIELD
from ..engines.spec import HOSTS, SCRIPTS, USERS_BROWSER, EngineSpec
from ..model import Failure, Finding
from ..model.divergence import Mark, MarkDifference
from ..state import spelled_number
from .follow import follow
from .scenario import Scenario

MARKING_SCRIPT = str(SCRIPTS / "twinstep-math.cjs")


def with_math_call(scenario: Scenario, failure: Failure, finding: Finding) -> Finding | None:
    """Play the run again with a mark on each `Math` call, and add the first that differs.

    It gives None unless that call has the same arguments on both sides, and another result.
    """
    if finding.step is None or not _may_be_math(scenario, finding):
        return None
    pool = scenario.runner.pool
    pool.restart(_marking_math)
    try:
        [mark] = follow(scenario.with_run(scenario.run.prefix(finding.step)), failure, ()).marks
    finally:
        pool.restart()
    if not mark or not (ours := _as_call(mark.expected)) or not (theirs := _as_call(mark.actual)):
        return None
    if ours.label != theirs.label:
        return None
    name = ours.label.partition("(")[0]
    advice = (
        f"{name} gives other bits in these hosts, which JavaScript allows. Replace it, in libraries"
        " too, with a function that uses only + - * / and Math.sqrt."
    )
    finding = finding.but(mark=MarkDifference(mark.step, mark.index, ours, theirs))
    if finding.pattern != "last-bits":
        return finding.but(
            advice=f"{advice} The state differs by more, so there may be another bug."
        )
    return finding.but(advice=advice, group=f"{FIELD}: {name}")


def _may_be_math(scenario: Scenario, finding: Finding) -> bool:
    """Tell whether two JavaScript hosts differ in a float, and nothing else explains that."""
    engines = scenario.runner.pool.engines
    hosts = [(engine.spec.command[:1], engine.spec.environment) for engine in engines]
    if len(hosts) < 2 or (hosts[0] == hosts[1] and USERS_BROWSER not in hosts[0][0]):
        return False
    if not all(e.hello.language == "javascript" and e.spec.restartable for e in engines):
        return False
    examples = [each for group in finding.differences or () for each in group.examples]
    values = [finding.expected, finding.actual, *(each.expected for each in examples)]
    in_a_float = any(isinstance(spelled_number(value), float) for value in values)
    return in_a_float and not finding.cause and finding.pattern in (None, "last-bits")


def _marking_math(spec: EngineSpec) -> EngineSpec:
    """Give the engine with the marking script loaded before its adapter."""
    variables = {"TWINSTEP_KIT_PRELOAD": MARKING_SCRIPT}
    if spec.command[0] not in HOSTS:
        usual = spec.variables
        quoted = partial(json.dumps, ensure_ascii=False)
        options = {
            "NODE_OPTIONS": f"--require {quoted(MARKING_SCRIPT)}",  # Deno reads this too.
            "BUN_OPTIONS": quoted(f"--preload={MARKING_SCRIPT}"),
        }
        variables = {name: f"{usual.get(name, '')} {new}".strip() for name, new in options.items()}
    return replace(spec, environment={**spec.environment, **variables})


def _as_call(mark: Mark | None) -> Mark | None:
    """Rewrite a mark of the script, which lists the result and then the arguments, as a call."""
    if not mark or not mark.label.startswith("Math.") or not isinstance(mark.value, dict):
        return None
    _length, result, *arguments = mark.value.values()
    listed = ", ".join(repr(spelled_number(argument)) for argument in arguments)
    return Mark(f"{mark.label}({listed})", result, mark.frames)
