"""Whether a result answers its run at all.

Two engines that ignore their picks in the same way agree, and would otherwise pass.
"""

from fnv_hash_fast import fnv1a_32

from ..inputs.space import InputSpace
from ..model import Finding, Mode, Result, Run
from ..text import counted, quoted


def fnv1a(text: str) -> int:
    return fnv1a_32(text.encode())


def wrong_digest(engine: str, result: Result) -> Finding | None:
    """Hash the engine's own string again, which tells a hash bug from a state bug."""
    if result.canonical is None or result.digest is None:
        return None
    digest = fnv1a(result.canonical)
    if digest == result.digest:
        return None
    return Finding(
        engine=engine,
        kind="mismatch",
        message="its digest is not the FNV-1a of its own canonical string, so its hash is at fault",
        rule="digest.of-canonical",
        choices=result.choices,
        step=len(result.choices),
        field="digest",
        expected=digest,
        actual=result.digest,
        detail=f"canonical string: {result.canonical}",
    )


def wrong_step_count(engine: str, result: Result, mode: Mode) -> Finding | None:
    due = len(result.choices) + 1 if mode.every_step else 1
    if len(result.steps) == due:
        return None
    message = (
        f"gave {counted(len(result.steps), 'step')} for {counted(len(result.choices), 'choice')}"
        f' with "steps":{quoted(mode.every_step)}, where {due} are due'
    )
    return _broken(engine, result, "play.steps", message)


def incoherence(
    engine: str, run: Run, result: Result, mode: Mode, inputs: InputSpace
) -> Finding | None:
    if finding := wrong_step_count(engine, result, mode):
        return finding
    taken, asked = result.choices, len(run.choices)
    if asked and taken[:asked] != list(run.choices[: len(taken)]):
        return _broken(engine, result, "play.results", "took other choices than it was given")
    if (len(taken) < asked) != (result.error is not None):
        message = "must report an error exactly when it does not take one of the given choices"
        return _broken(engine, result, "play.refusal", message)
    if result.error and run.choices[len(taken)] in result.steps[-1].offered:
        return _broken(engine, result, "play.refusal", "refused a choice that it offered")
    untaken = 0 if result.error else asked + len(run.picks) - len(taken)
    if untaken < 0 or (untaken and inputs.can_go_on(result)):
        message = f"took {counted(len(taken) - asked, 'choice')} for {len(run.picks)} picks"
        return _broken(engine, result, "play.picks", message)
    for step in result.steps:
        if len(step.offered) > 1 and len(set(step.offered)) < len(step.offered):
            return _broken(
                engine, result, "play.steps", f"offers an id twice: {quoted(step.offered)}"
            )
    violation = inputs.check(run, result, mode)
    return _broken(engine, result, *violation) if violation else None


def _broken(engine: str, result: Result, rule: str, message: str) -> Finding:
    return Finding(
        engine=engine, kind="protocol", message=message, rule=rule, choices=result.choices
    )
