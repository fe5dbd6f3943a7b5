"""Saving failures as the cases of a regression file, and replaying those."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..engines.pool import EnginePool, open_pool
from ..errors import JobError
from ..families.registry import family_named, resolve_engine
from ..family import Family
from ..formats.regression import Case, Embedded, Found, add_cases, read_regressions
from ..model.findings import Aborted, Finding
from ..model.programs import Program, sha256
from ..model.report import Counts, Outcome, Report, Verdict
from ..model.runs import Run
from ..running.runner import Runner
from ..selection import require_matches, selects
from ..text import counted, quoted
from ..triage.rerun import rerun_command
from .context import JobContext
from .job import reporting
from .replay_run import replay_run

SAVE_RESTORE_RULE = "play.save-restore"


def save_regressions(report: Report, path: Path) -> None:
    """Add the report's failing runs to the file, and tell of it in the report's notes."""
    findings = [finding for finding in report.findings if _can_be_replayed(finding)]
    if unsaved := len(report.findings) - len(findings):
        report.notes.append(f"{path}: left out {counted(unsaved, 'finding')} with no run to replay")
    if not findings:
        return
    family = family_named(str(report.engines[0].family))
    names = dict.fromkeys(str(finding.program) for finding in findings)
    programs = {name: _embedded(family, name, report) for name in names}
    added, held = add_cases(path, family.name, [(f, programs[str(f.program)]) for f in findings])
    report.notes.append(f"{path}: added {counted(added, 'case')}; it holds {held:,}")


def _can_be_replayed(finding: Finding) -> bool:
    return finding.program is not None and (finding.choices is not None or finding.field == "load")


def _embedded(family: Family, name: str, report: Report) -> Embedded:
    text = family.prepare(Path(name)).text
    if report.settings.get(name) not in (None, sha256(text.encode())):
        raise JobError(f"{name}: changed while the job ran, so its failures were not saved")
    return Embedded(Path(name).name, text)


def replay_cases(
    context: JobContext, report: Report, files: Sequence[Path], only: Sequence[str] = ()
) -> None:
    cases = [case for path in dict.fromkeys(files) for case in _cases_in(context, report, path)]
    require_matches("--only", only, [case.name for _, case, _ in cases])
    cases = [entry for entry in cases if not only or selects(only, entry[1].name)]
    cases = [cases[index] for index in report.shard.share(len(cases))]
    if not cases:
        raise JobError("no case falls in this shard")
    report.settings["rules"] = [rule.name for rule in context.rules]
    names = context.pool.names
    with _with_a_reference(context, report, [case.found for _, case, _ in cases]) as pool:
        for path, case, program in cases:
            part = _replay(replace(context.runner(program), pool=pool), case)
            options = ["--regression", str(path), "--only", case.name, *context.options]
            rerun = rerun_command("check", *options, pool=context.pool)
            part.findings = [f.but(case=case.name, reproduce=rerun) for f in part.findings]
            _count_as_one_case(part, case, names)
            if report.job != "replay":
                part.traces = []
            report.absorb(part)
    if absent := sorted({case.found.engine for _, case, _ in cases} - set(names)):
        report.notes.append(f"not replayed on {', '.join(absent)}, in which cases were found")


def _cases_in(
    context: JobContext, report: Report, path: Path
) -> Iterator[tuple[Path, Case, Program]]:
    regressions = read_regressions(path)
    if not regressions.cases:
        raise JobError(f"{path}: holds no case")
    if regressions.family != context.family.name:
        raise JobError(
            f"{path}: its cases are of the family {regressions.family}, but the engines run"
            f" {context.family.name}; choose others with --engine"
        )
    report.settings[str(path)] = sha256(b"".join(case.identity() for case in regressions.cases))
    for case in regressions.cases:
        embedded = regressions.programs[case.program]
        yield path, case, Program(embedded.name, embedded.text)


def _is_divergence(found: Found) -> bool:
    return found.kind == "mismatch" and found.rule != SAVE_RESTORE_RULE


@contextmanager
def _with_a_reference(
    context: JobContext, report: Report, found: list[Found]
) -> Iterator[EnginePool]:
    """The engines, after a built-in one if a lone engine has nobody to disagree with."""
    engines = context.pool.engines
    twin = context.family.reference_for(engines[0].name)
    if len(engines) > 1 or twin is None or not any(map(_is_divergence, found)):
        yield context.pool
        return
    with open_pool([resolve_engine(twin, {})], context.pool.client.timeout) as reference:
        if failures := reference.start():
            raise Aborted(failures)
        pool = EnginePool([*reference.engines, *engines])
        report.engines = pool.identities()
        report.notes.append(f"{engines[0].name} is compared with the built-in {twin} engine")
        yield pool


def _replay(runner: Runner, case: Case) -> Report:
    if obstacle := _obstacle(runner, case.found):
        return Report(job="replay", errors=[obstacle])
    part = Report(job="replay")
    with reporting(part):
        replay_run(runner, Run(case.choices, case.picks, case.seed), part)
    if part.findings or not part.traces:
        return part
    result = next(iter(part.traces[0].results.values()))
    unplayed = case.choices[len(result.choices) :]
    if unplayed and case.found.kind == "rule":
        # The bug may have been that the choice was on offer at all.
        part.errors = []
        part.notes = [f"{case.name}: every engine now refuses the choice {quoted(unplayed[0])}"]
    elif len(unplayed) == 1 and case.found.field not in ("error", "choices"):
        part.errors.append(f"every engine refuses its last choice, {quoted(unplayed[0])}")
    return part


def _obstacle(runner: Runner, found: Found) -> str | None:
    """Why this runner could pass the case with the bug still there."""
    if _is_divergence(found) and len(runner.pool.names) < 2:
        return "it is a divergence, which needs two engines; add one with --engine"
    if found.kind == "rule" and found.rule not in [rule.name for rule in runner.comparator.rules]:
        return f"it breaks the rule {found.rule}, which is not loaded; add --rules FILE.py"
    if found.rule == SAVE_RESTORE_RULE:
        engines = runner.pool.engines
        needed = [engine for engine in engines if engine.name == found.engine] or engines
        if not any("save_restore" in engine.hello.features for engine in needed):
            return f"it needs save_restore, which {needed[0].name} does not list"
    return None


def _count_as_one_case(part: Report, case: Case, engines: list[str]) -> None:
    outcome: Outcome = "failed" if part.findings else "not_judged" if part.errors else "passed"
    part.counts = Counts()
    part.counts.count(outcome)
    part.errors = [f"{case.name} is not judged: {error}" for error in part.errors]
    failing = {finding.engine for finding in part.findings} & set(engines) or set(engines)
    for engine in engines:
        spared = outcome == "failed" and engine not in failing
        part.cases.append(Verdict(engine, case.name, "passed" if spared else outcome))
