"""Tracing both engines on a finding's runs, to name the lines at which they part."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..comparison.differences import step_differences
from ..comparison.patterns.texts import is_integer_and_float
from ..comparison.tolerances import Tolerances
from ..engines.environment import Secrets
from ..engines.spec import EngineSpec
from ..model import Finding, Run, Step
from ..model.checksums import Checksum
from ..model.divergence import Place
from ..model.runs import DEFAULT_SEED
from ..parallel import result_of
from ..places.analysis import Analysis, Case
from ..places.recording import Recording, can_be_traced, recording
from ..places.slicing import FailingStep
from ..places.trace import STRING, comparable
from ..places.voting import Suspect, Verdict
from ..running.runner import Runner
from ..state import FieldPath, is_container, spelled_number, spelled_text, untagged
from ..text import clipped
from . import limits

LINES_AROUND, INPUTS_SHOWN, WIDTH = 2, 4, 160
OUT_OF_TIME = "no places were sought, since earlier findings used up the job's time for that"
TOO_LARGE = "its run computes too many values to trace"
CHANGED = "a traced run differs from the plain run"
PYTHON_SPELLINGS = {
    **{"true": "True", "false": "False", "null": "None"},
    **{"NaN": "nan", "Infinity": "inf"},
}


class NoPlaces(Exception):
    """Tracing was given up. The message says why."""


class Played(NamedTuple):
    whole: Run
    run: Run
    """The part that is traced, which ends at a failure like the finding's, or before any other."""
    found: Finding | None


def with_places(runner: Runner, finding: Finding, own: Run, others: Iterable[Run]) -> Finding:
    """Add the places, or the reason why tracing was given up.

    The runner has the two engines. `own` is the finding's run, and `others` fail in the same way.
    """
    engines = runner.pool.engines
    if finding.cause or own.length() >= limits.TRACED_STEPS or not all(map(can_be_traced, engines)):
        return finding
    if _only_types_differ(finding):
        return finding
    if sum(runner.tracing_seconds) > limits.TRACING_SECONDS_PER_JOB:
        return finding.with_detail(OUT_OF_TIME)
    started = time.monotonic()
    try:
        finding = _placed(runner, finding, own, others)
    # A traced engine may fail or damage its log in any way, and none of that may cost the finding.
    except Exception as error:
        reason = error if isinstance(error, NoPlaces) else "tracing failed"
        finding = finding.with_detail(f"no places were found, since {reason}")
    runner.tracing_seconds.append(time.monotonic() - started)
    return finding


def _only_types_differ(finding: Finding) -> bool:
    """Tracing takes 1.0 for 1. It could not see such a difference, and would blame other lines."""
    values = [each for group in finding.differences or () for each in group.examples]
    return bool(values) and all(is_integer_and_float(x.expected, x.actual) for x in values)


def _placed(runner: Runner, finding: Finding, own: Run, others: Iterable[Run]) -> Finding:
    runs = [*_chosen_runs(runner, finding, own, others)]
    if not (runs and runs[0].whole is own and runs[0].found):
        raise NoPlaces("its run did not fail in the same way again")
    skipped = _checksum_to_skip(runner, runs)
    try:
        verdict, packages = _judged(runner, runs, [(), ()], skipped)
    except Exception as error:
        if not skipped or error.args == (TOO_LARGE,):
            raise
        skipped = None  # The game itself may use what was skipped.
        verdict, packages = _judged(runner, runs, [(), ()], skipped)
    if any(packages) and _may_lead_into_a_package(verdict):
        with suppress(Exception):
            verdict = _judged(runner, runs, packages, skipped)[0]
    places = {
        engine.name: [_place(each, engine.spec) for each in suspects]
        for engine, suspects in zip(runner.pool.engines, verdict.sides, strict=True)
    }
    if not any(places.values()):
        raise NoPlaces("tracing led to no line")
    advice = None if verdict.certain else finding.advice
    return finding.but(places=places, places_certain=verdict.certain, advice=advice)


def _chosen_runs(
    runner: Runner, finding: Finding, own: Run, others: Iterable[Run]
) -> Iterator[Played]:
    """Give the finding's run, the shortest that fail likewise, and some on which to learn."""
    short = sorted(dict.fromkeys(map(_hashable, others)), key=Run.length)
    failing = [own, *(run for run in short if run != _hashable(own))][: limits.TRACED_FAILING_RUNS]
    passing = runner.sampled(DEFAULT_SEED, range(limits.TRACED_SAMPLES), limits.TRACED_SAMPLE_STEPS)
    runs = [*failing[: len(failing) // 2 + 1], *passing, *failing[len(failing) // 2 + 1 :]]
    left = limits.TRACED_STEPS
    for run in (each for each in runs if each.length() < limits.TRACED_STEPS):
        found = next((each.finding for each in runner.play_one(run).failures), None)
        if found and (found.kind != "mismatch" or found.step is None):
            continue
        whole = run
        is_sample = any(run is each for each in passing)
        alike = found and found.function == finding.function and not is_sample
        if found and found.step is not None:
            if not (alike or found.step):
                continue
            run = run.prefix(found.step if alike else found.step - 1)
        if run.length() < left:
            left -= run.length() + 1
            yield Played(whole, run, found if alike else None)


def _hashable(run: Run) -> Run:
    return Run(tuple(run.choices), tuple(run.picks), run.seed)


def _checksum_to_skip(runner: Runner, runs: Sequence[Played]) -> Checksum | None:
    """Give the declared checksum, unless it is what differs.

    Its code only follows from the state, but would fill the logs and draw the blame.
    """
    checksum = runner.comparator.tolerances.checksum
    fields = (each.found.field or "" for each in runs if each.found)
    return None if checksum and any(map(checksum.derives, fields)) else checksum


def _judged(
    runner: Runner,
    runs: Sequence[Played],
    packages: Sequence[Sequence[str]],
    skipped: Checksum | None,
) -> tuple[Verdict, list[list[str]]]:
    """Give the verdict, and the packages that each engine's files name."""
    timeout, room = runner.pool.client.timeout, limits.TRACED_BYTES
    tolerances, constants = runner.comparator.tolerances, dict[str, int | str]()
    if skipped:
        paths = [*map(FieldPath.parse, skipped.fields)]
        constants = dict(zip((path.last_key for path in paths), (0, ""), strict=False))
        tolerances = tolerances.joined(Tolerances(tuple(path.name for path in paths)))
    with ExitStack() as stack:
        sides = [
            stack.enter_context(recording(e.spec, runner.inputs, timeout, room, each, constants))
            for e, each in zip(runner.pool.engines, packages, strict=True)
        ]
        for loading in [s.client.thread.submit(s.load, runner.program.text) for s in sides]:
            result_of(loading)
        segments, cases = _traced(runner, sides, runs, skipped)
        analysis = Analysis(cases, tolerances, limits.ALTERED_EVALUATIONS, limits.ALTERING_SECONDS)
        return analysis.verdict(sides, segments), [side.packages() for side in sides]


def _traced(
    runner: Runner, sides: Sequence[Recording], runs: Sequence[Played], skipped: Checksum | None
) -> tuple[int, list[Case]]:
    """Trace as many runs as fit, and count their segments. The others are only altered."""
    segments, cases = 1, [Case(each.whole, bool(each.found)) for each in runs]
    for number, (whole, run, found) in enumerate(runs):
        is_enough = number and max(side.ends[-1] for side in sides) > limits.ENOUGH_TRACED_BYTES
        if is_enough or not _play(runner, sides, run, skipped):
            break
        first, segments = segments, len(sides[0].ends)
        if found:
            values = _as_traced(found.expected), _as_traced(found.actual)
            if found.reference != runner.pool.names[0]:
                values = values[1], values[0]
            step = FailingStep(segments - 1, first, found.field or "", values)
            cases[number] = Case(whole, True, step)
    if not cases[0].step:
        raise NoPlaces(TOO_LARGE)
    return segments, cases


def _play(runner: Runner, sides: Sequence[Recording], run: Run, skipped: Checksum | None) -> bool:
    """Tell whether the run fits in the logs. Raises NoPlaces if tracing changes any step."""
    traced = zip(*(side.play(run) for side in sides), strict=True)
    for plain, steps in zip(runner.aligned_steps(run), traced, strict=True):
        if not all(_is_same(*pair, skipped) for pair in zip(plain.values(), steps, strict=True)):
            raise NoPlaces(CHANGED)
        if any(side.is_full for side in sides):
            return False
    return True


def _is_same(plain: Step, traced: Step, skipped: Checksum | None) -> bool:
    if not skipped:
        return plain == traced
    return all(skipped.derives(each.field) for each in step_differences(0, plain, traced))


def _as_traced(value: object) -> str:
    if (number := spelled_number(value)) is not None:
        return comparable(str(int(number) if number % 1 == 0 else number))
    if (text := spelled_text(value)) is not None:
        return json.dumps(text, ensure_ascii=False)
    return untagged(value) if isinstance(value, str) and not is_container(value) else ""


def _may_lead_into_a_package(verdict: Verdict) -> bool:
    return not verdict.certain or any(side[0].event.site.kind == "call" for side in verdict.sides)


def _place(suspect: Suspect, spec: EngineSpec) -> Place:
    secrets = Secrets(spec.variables)

    def shown(text: str) -> str:
        return clipped(secrets.concealed(text), WIDTH)

    event, site = suspect.event, suspect.event.site
    file, first = Path(site.file), max(1, site.line - LINES_AROUND)
    lines = file.read_bytes().splitlines() if file.is_file() else []
    spelled = _in_python if file.suffix == ".py" else str
    values = {each: spelled(each.shown) for each in (event, *event.variables())}
    inputs = {shown(each.site.text): shown(values[each]) for each in event.variables()}
    is_named = site.kind == "literal" and site.target not in ("", "return")
    return Place(
        file=_short_path(file, (spec.directory or Path.cwd()).resolve()),
        line=site.line,
        function=shown(site.function),
        expression=shown(f"{site.target} = {site.text}" if is_named else site.text),
        value=shown(values[event]),
        inputs=dict(islice(inputs.items(), INPUTS_SHOWN)),
        step=event.segment - 1 if event.segment and not suspect.run else None,
        repair=suspect.repair and shown(suspect.repair),
        first_line=first,
        source=[
            shown(x.decode(errors="replace")) for x in lines[first - 1 : site.line + LINES_AROUND]
        ],
    )


def _in_python(value: str) -> str:
    return re.sub(rf"{STRING}|\w+", lambda word: PYTHON_SPELLINGS.get(word[0], word[0]), value)


def _short_path(file: Path, folder: Path) -> str:
    """Give the path from the engine's folder or from its packages', with no home folder in it."""
    if not file.is_relative_to(folder):
        for at, part in enumerate(file.parts):
            if part in ("site-packages", "dist-packages", "node_modules"):
                return "/".join(file.parts[at:])
    return (
        Path(os.path.relpath(file, folder)).as_posix() if file.drive == folder.drive else file.name
    )
