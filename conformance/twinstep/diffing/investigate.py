"""From flaws to findings that say what to fix."""

from collections.abc import Sequence
from dataclasses import replace

from ..findings import Finding
from ..panel.panel import Flaw, Panel
from ..panel.repeat import Baseline, self_disagreements
from ..runs import EVERY_STEP, FINAL_ONLY, Run
from ..search.shrink import shrink
from ..text import command_line
from .grouping import MAX_FINDINGS, grouped

STRIDE = 256


def investigate_all(panel: Panel, flaws: Sequence[Flaw]) -> list[Finding]:
    """Findings for the first few flaws, with those that turn out alike grouped."""
    return grouped(investigate(panel, flaw) for flaw in flaws[:MAX_FINDINGS])


def investigate(panel: Panel, flaw: Flaw, shrinking: bool = True) -> Finding:
    """Rule out an engine that disagrees with itself; then locate, shrink and explain."""
    origin = flaw.finding
    if flaw.mode.save_restore:
        panel = panel.only([origin.engine])
    if origin.kind != "nondeterministic" and flaw.unanswered:
        flaw = _by_choice_ids(panel, flaw)
    elif origin.kind != "nondeterministic":
        flaw = unrepeatable(panel, flaw) or _with_every_step(panel, flaw)
    by_ids = flaw.finding.choices is not None and not flaw.run.picks
    if shrinking and by_ids and flaw.finding.kind not in ("nondeterministic", "timeout"):
        flaw = shrink(panel, flaw)
    finding = in_place_of(origin, explained(panel, flaw))
    if finding.choices is None:
        return finding
    if flaw.run.picks and finding.kind != "nondeterministic":
        # It does not show when the same choices are given by id.
        used = flaw.run.picks[: None if finding.step is None else finding.step + 1]
        finding = finding.but(choices=list(flaw.run.choices), picks=list(used))
    return finding.but(reproduce=reproduce_command(panel, finding))


def in_place_of(origin: Finding, finding: Finding) -> Finding:
    """The outcome of an investigation, standing for every run that showed the first symptom."""
    symptom = " ".join(filter(None, origin.signature()))
    return finding.but(run=origin.run, occurrences=origin.occurrences, symptom=symptom)


def reproduce_command(panel: Panel, finding: Finding) -> str:
    options = [*panel.team.options(), *panel.tolerances.options(), *panel.options]
    if finding.seed not in (None, 1):
        options += ["--seed", str(finding.seed)]
    if finding.picks:
        options += ["--picks", ",".join(map(str, finding.picks))]
    words = [panel.program.name, *(finding.choices or ())]
    if any(word.startswith("-") for word in words):
        return command_line(["twinstep", "replay", *options, "--", *words])
    return command_line(["twinstep", "replay", *words, *options])


def unrepeatable(panel: Panel, flaw: Flaw) -> Flaw | None:
    """The flaw to report instead, if an engine gives this run more than one answer."""
    baseline: Baseline = {name: [result] for name, result in flaw.results.items()}
    flaws = self_disagreements(panel, [flaw.run], flaw.mode, baseline)
    return flaws[0] if flaws else None


def _with_every_step(panel: Panel, flaw: Flaw) -> Flaw:
    """The flaw on a run of choice ids with every step shown, as far as it shows there."""
    by_ids = Run(choices=flaw.finding.choices or (), seed=flaw.run.seed)
    modes = (EVERY_STEP, FINAL_ONLY) if flaw.mode == FINAL_ONLY else (flaw.mode,)
    for mode in modes:
        for run in (by_ids, flaw.run):
            for found in panel.judge([run], mode).flaws.get(0, ()):
                if (found.finding.engine, found.finding.kind) == (
                    flaw.finding.engine,
                    flaw.finding.kind,
                ):
                    return found
    return flaw


def _by_choice_ids(panel: Panel, flaw: Flaw) -> Flaw:
    """Find the choice on which an engine fails, by giving it one more move at a time."""
    alone, run = panel.only([flaw.finding.engine]), flaw.run
    taken = _answered_start(alone, flaw)
    offered: list[str] = []
    moves: list[str | int] = [*run.choices, *run.picks]
    for move in (None, *moves[len(taken) :]):
        if isinstance(move, int):
            taken.append(offered[move % len(offered)] if offered else str(move % panel.masks))
        elif move is not None:
            taken.append(move)
        attempt = Run(choices=list(taken), seed=run.seed)
        batch = alone.judge([attempt], flaw.mode)
        if not batch.results:
            failure = batch.flaws[0][0]
            return replace(
                failure,
                finding=_beside_the_others(panel, failure.finding.but(step=len(taken)), flaw),
            )
        offered = batch.results[0].steps[-1].offered
        if not offered and (batch.results[0].ending or not panel.masks):
            break
    if not alone.judge([run], flaw.mode).results:
        return replace(flaw, finding=flaw.finding.but(choices=list(run.choices)))
    message = f"{flaw.finding.message}; this run does not fail when it is played again"
    return replace(flaw, finding=flaw.finding.but(message=message, choices=None))


def _answered_start(alone: Panel, flaw: Flaw) -> list[str]:
    """Most of the choices that come before a failure late in a long run."""
    run, taken = flaw.run, list[str]()
    for length in range(STRIDE, len(run.choices) + len(run.picks), STRIDE):
        start = Run(run.choices[:length], run.picks[: max(0, length - len(run.choices))], run.seed)
        results = alone.judge([start], flaw.mode).results
        if not results or len(results[0].choices) < length:
            break
        taken = list(results[0].choices)
    return taken


def _beside_the_others(panel: Panel, finding: Finding, flaw: Flaw) -> Finding:
    if len(panel.names) == 1:
        return finding
    if flaw.results:
        return finding.but(detail=f"{', '.join(flaw.results)} played this run to its end")
    return finding.but(detail="every engine fails on this run, so none of it could be compared")


def explained(panel: Panel, flaw: Flaw) -> Finding:
    finding = flaw.finding
    if flaw.unanswered or flaw.mode.save_restore:
        return finding
    if cause := panel.family.explain(
        panel.program, flaw.run, flaw.mode, flaw.results[finding.engine]
    ):
        # A behaviour rule keeps its name, by which a regression file finds it again.
        return finding.caused_by(cause).but(
            rule=finding.rule if finding.kind == "rule" else cause.rule
        )
    reference = finding.reference
    if reference is None or reference not in panel.names:
        return finding
    if cause := panel.family.explain(panel.program, flaw.run, flaw.mode, flaw.results[reference]):
        # Being listed first does not make an engine right.
        return finding.caused_by(cause).but(
            engine=reference,
            reference=finding.engine,
            message=f"differs from {finding.engine}",
            expected=finding.actual,
            actual=finding.expected,
            expected_steps=finding.actual_steps,
            actual_steps=finding.expected_steps,
        )
    return finding
