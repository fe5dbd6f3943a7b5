"""Replaying the cases of regression files, for `check --regression` and `replay`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import UNSET

from ..engines.pool import EnginePool, open_pool
from ..errors import JobError
from ..families.registry import resolve_engine
from ..families.story.family import TWINS
from ..families.story.loading import FAMILY as STORIES
from ..formats.regression import Found, RegressionCase, read_regressions
from ..model import (
    WHOLE,
    Aborted,
    Counts,
    Outcome,
    Outcomes,
    Program,
    Record,
    Shard,
    Verdict,
    sha256,
)
from ..model.conditions import REPEATABLE, SELF_CHECK_RULES, Restore
from ..model.runs import Run
from ..running.runner import Runner
from ..running.tracing import USUAL_VIEW, View
from ..selection import require_matches, selects
from ..self_checks.support import what_to_add
from ..state import FieldPath
from ..text import quoted
from ..triage.rerun import rerun_command
from .context import JobContext
from .replay_condition import (
    replay_under,
    replay_without_its_condition,
)
from .replaying import replay_run


def replay_cases(
    context: JobContext,
    files: Sequence[Path],
    record: Record,
    only: Sequence[str] = (),
    shard: Shard = WHOLE,
    view: View = USUAL_VIEW,
) -> None:
    cases = [case for path in dict.fromkeys(files) for case in _cases_in(context, record, path)]
    require_matches("--only", only, [case.name for _, case, _ in cases])
    cases = shard.cases([entry for entry in cases if not only or selects(only, entry[1].name)])
    record.describe(settings={"rules": context.rule_names})
    names = context.pool.names
    with _with_a_reference(context, record, [case.found for _, case, _ in cases]) as pool:
        for path, case, program in cases:
            options = ["--regression", str(path), "--only", case.name, *context.options]
            rerun = rerun_command("check", *options, pool=context.pool)
            unable, started = set[str](), time.monotonic()
            part = record.child(partial(_as_one_case, case, names, unable, rerun))
            with part.catching_errors():
                runner = replace(context.runner(program), pool=pool)
                _replay(runner, case, part, view)
                # A function may have been mended by making it throw, and then it has no result.
                if part.outcomes().ok and not context.family.records_vectors:
                    _require_its_variable(runner, case)
                if case.condition and part.outcomes().ok:
                    unable |= {e.name for e in pool.engines if what_to_add(e, case.condition)}
            share = (time.monotonic() - started) / len(names)
            record.include(Outcomes(case_seconds={(name, case.name): share for name in names}))
    if absent := sorted({case.found.engine for _, case, _ in cases} - set(names)):
        record.note(f"not replayed on {', '.join(absent)}, in which cases were found")


def _cases_in(
    context: JobContext, record: Record, path: Path
) -> Iterator[tuple[Path, RegressionCase, Program]]:
    regressions = read_regressions(path)
    if not regressions.cases:
        raise JobError(f"{path}: holds no case")
    context.require_family(regressions.family, f"{path}: its cases are of")
    record.describe(
        inputs={str(path): sha256(b"".join(case.identity() for case in regressions.cases))}
    )
    for case in regressions.cases:
        yield path, case, regressions.programs[case.program]


def _is_divergence(found: Found) -> bool:
    return found.kind == "mismatch" and found.rule not in SELF_CHECK_RULES


@contextmanager
def _with_a_reference(
    context: JobContext, record: Record, found: list[Found]
) -> Iterator[EnginePool]:
    """Give the engines, after a built-in one if a lone engine has nobody to disagree with."""
    engines = context.pool.engines
    twin = next(name for name in TWINS if name != engines[0].name)
    if len(engines) > 1 or context.family.name != STORIES or not any(map(_is_divergence, found)):
        yield context.pool
        return
    with open_pool([resolve_engine(twin, {})], context.pool.client.timeout) as reference:
        if failures := reference.start():
            raise Aborted(failures)
        pool = EnginePool([*reference.engines, *engines])
        record.describe(engines=pool.identities())
        record.note(f"{engines[0].name} is compared with the built-in {twin} engine")
        yield pool


def _replay(runner: Runner, case: RegressionCase, record: Record, view: View) -> None:
    if reason := _why_not_judged(runner, case.found):
        raise JobError(reason)
    run = Run(case.choices, case.picks, case.seed)
    if case.condition:
        replay_under(runner, case.condition, run, record, case.found.engine, view)
        return
    part = record.child(partial(_judging_refusal, case))
    replay_run(runner, run, part, view, allow_refusal=True)
    if case.found.rule == REPEATABLE and part.outcomes().ok:
        replay_without_its_condition(runner, run, part)


def _require_its_variable(runner: Runner, case: RegressionCase) -> None:
    """Raise JobError if both sides had the variable that differed, and no engine reports it now."""
    found, path = case.found, FieldPath.parse(case.found.field or "")
    was_lacking = any(each in (None, UNSET) for each in (found.expected, found.actual))
    if was_lacking or not path.is_variable:
        return
    run = runner.inputs.given(Run(case.choices, case.picks, case.seed))
    states = (step.state for steps in runner.aligned_steps(run) for step in steps.values())
    if all(state.tree().keys().isdisjoint([path.name, *path.parents()]) for state in states):
        raise JobError(
            f"it was found in {path.field}, which no engine reports in its run any more; report"
            " that again, or correct the case's `found.field` if it has a new name"
        )


def _judging_refusal(case: RegressionCase, played: Outcomes) -> Outcomes:
    """Say what it means for the case if the engines now refuse one of its choices."""
    if played.findings or not played.traces:
        return played
    unplayed = case.choices[played.traces[0].steps_played() :]
    if unplayed and case.found.kind == "rule":
        # The bug may have been that the choice was on offer at all.
        note = f"{case.name}: every engine now refuses the choice {quoted(unplayed[0])}"
        return played.but(errors=[], notes=[note])
    about_refusing = case.found.field in ("error", "choices") or case.found.kind == "protocol"
    if len(unplayed) == 1 and not about_refusing:
        error = f"every engine refuses its last choice, {quoted(unplayed[0])}"
        return played.but(errors=[*played.errors, error])
    return played


def _why_not_judged(runner: Runner, found: Found) -> str | None:
    """Say why this runner could pass the case with the bug still there."""
    if _is_divergence(found) and len(runner.pool.names) < 2:
        return "it is a divergence, which needs two engines; add one with --engine"
    if found.kind == "rule" and found.rule not in [rule.name for rule in runner.comparator.rules]:
        return f"it breaks the rule {found.rule}, which is not loaded; add --rules FILE.py"
    if found.rule == Restore.rule:
        engines = runner.pool.engines
        needed = [engine for engine in engines if engine.name == found.engine] or engines
        if not any("save_restore" in engine.hello.features for engine in needed):
            return f"it needs save_restore, which {needed[0].name} does not list"
    return None


def _as_one_case(
    case: RegressionCase, engines: list[str], unable: set[str], rerun: str, played: Outcomes
) -> Outcomes:
    """Count all that was played for a case as one, and give each engine its verdict.

    The `unable` engines could not be put under the case's condition, and so played nothing.
    """
    outcome: Outcome = "failed" if played.findings else "not_judged" if played.errors else "passed"
    blamed = {name for finding in played.findings for name in finding.blamed} & set(engines)
    own: dict[str, Outcome] = {
        e: "passed" if blamed and e not in blamed else outcome for e in engines
    }
    return played.but(
        counts=Counts(**{outcome: 1}),
        findings=[each.but(case=case.name, reproduce=rerun) for each in played.findings],
        errors=[f"{case.name} is not judged: {error}" for error in played.errors],
        cases=[
            Verdict(engine, case.name, "unsupported" if engine in unable else own[engine])
            for engine in engines
        ],
    )
