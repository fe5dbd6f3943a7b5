"""Replaying the cases of regression files, for `replay` and `check`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..engines.spec import EngineSpec
from ..engines.team import Team, open_team
from ..errors import JobError
from ..family import Program, sha256
from ..findings import WHOLE, Aborted, Counts, Outcome, Report, Shard, Verdict
from ..panel.panel import Panel
from ..roster import BUILT_IN, TWINS
from ..runs import Run
from ..selection import require_matches, selects
from ..story.loading import FAMILY
from ..text import command_line, quoted
from .regressions import Case, Found, read_regressions
from .replay_run import replay_run
from .stage import Stage

SAVE_RESTORE = "play.save-restore"


def replay_cases(
    stage: Stage,
    report: Report,
    files: Sequence[Path],
    only: Sequence[str] = (),
    shard: Shard = WHOLE,
) -> None:
    cases = [case for path in dict.fromkeys(files) for case in _cases_in(stage, report, path)]
    require_matches("--only", only, [case.name for _, case, _ in cases])
    cases = [entry for entry in cases if not only or selects(only, entry[1].name)]
    cases = [cases[index] for index in shard.share(len(cases))]
    if not cases:
        raise JobError("no case falls in this shard")
    report.settings["rules"] = [rule.name for rule in stage.rules]
    options = [*stage.team.options(), *stage.tolerances.options(), *stage.options]
    names = [engine.name for engine in stage.team.engines]
    with _with_a_reference(stage, report, [case.found for _, case, _ in cases]) as team:
        for path, case, program in cases:
            part = _replay(replace(stage.panel(program), team=team), case)
            rerun = ["twinstep", "check", "--regression", str(path), "--only", case.name, *options]
            part.findings = [
                finding.but(case=case.name, reproduce=command_line(rerun))
                for finding in part.findings
            ]
            _count_as_one_case(part, case, names)
            if report.job != "replay":
                part.traces = []
            report.absorb(part)
    if absent := sorted({case.found.engine for _, case, _ in cases} - set(names)):
        report.notes.append(f"not replayed on {', '.join(absent)}, in which cases were found")


def _cases_in(stage: Stage, report: Report, path: Path) -> Iterator[tuple[Path, Case, Program]]:
    regressions = read_regressions(path)
    if not regressions.cases:
        raise JobError(f"{path}: holds no case")
    if regressions.family != stage.family.name:
        raise JobError(
            f"{path}: its cases are of the family {regressions.family}, but the engines run"
            f" {stage.family.name}; choose others with --engine"
        )
    report.settings[str(path)] = sha256(b"".join(case.identity() for case in regressions.cases))
    for case in regressions.cases:
        embedded = regressions.programs[case.program]
        yield path, case, Program(embedded.name, embedded.text)


def _is_divergence(found: Found) -> bool:
    return found.kind == "mismatch" and found.rule != SAVE_RESTORE


@contextmanager
def _with_a_reference(stage: Stage, report: Report, found: list[Found]) -> Iterator[Team]:
    """The engines, after a built-in twin if a lone story engine has nobody to disagree with."""
    engines = stage.team.engines
    if len(engines) > 1 or stage.family.name != FAMILY or not any(map(_is_divergence, found)):
        yield stage.team
        return
    twin = next(name for name in TWINS if name != engines[0].name)
    with open_team([EngineSpec(twin, BUILT_IN[twin]())], stage.timeout) as reference:
        if failures := reference.start():
            raise Aborted(failures)
        team = Team([*reference.engines, *engines])
        report.engines = team.identities()
        report.notes.append(f"{engines[0].name} is compared with the built-in {twin} engine")
        yield team


def _replay(panel: Panel, case: Case) -> Report:
    if obstacle := _obstacle(panel, case.found):
        return Report(job="replay", errors=[obstacle])
    part = replay_run(panel, Run(case.choices, case.picks, case.seed))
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


def _obstacle(panel: Panel, found: Found) -> str | None:
    """Why this panel could pass the case with the bug still there."""
    if _is_divergence(found) and len(panel.names) < 2:
        return "it is a divergence, which needs two engines; add one with --engine"
    if found.kind == "rule" and found.rule not in [rule.name for rule in panel.rules]:
        return f"it breaks the rule {found.rule}, which is not loaded; add --rules FILE.py"
    if found.rule == SAVE_RESTORE:
        engines = panel.team.engines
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
