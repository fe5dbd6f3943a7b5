"""What the engines are asked about one story."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import shake_128
from itertools import chain
from struct import unpack

from ....engines.client import EngineClient, EngineFailure
from ....engines.pool import EnginePool
from ....formats.golden_rows import Sampling
from ....model import Failure, Finding, Program, RunOutcome
from ....model.conditions import Restore
from ....model.runs import EVERY_STEP, FINAL_ONLY, MAX_PICK, MAX_SEED, Mode, Result, Run
from ....parallel import thread_map
from ....running.runner import Runner, until_unanswered
from ....self_checks.playing import play_twice, single_engine
from ..family import StoryFamily
from ..replies import Sampled
from ..sample_op import STRATEGIES, ask_for_sample, wrong_path
from .edge_cases import STRANGE_CHOICE_IDS

PICKS = 16
# Past the 200 at which a sample stops by default, and past what a byte counts.
LONG_PICKS = 300
MAX_REFUSALS = 24
SAMPLE_PATHS = 4
SAMPLE_STEPS = (1, 2, 3, 8, 8, 20, 20, 20, 20, 210)


@dataclass
class FuzzCase:
    """One story's tests, which depend on the story, `seed` and `paths` alone."""

    pool: EnginePool
    program: Program
    seed: int
    paths: int
    results: list[Result] = field(default_factory=list)
    """The reference's result for every run that was compared."""

    def __post_init__(self) -> None:
        family = StoryFamily()
        self.runner = family.runner(self.pool, self.program, rules=family.rules(self.program))

    def examine(self, probes: Sequence["Probe"]) -> Iterator[tuple["Probe", Failure]]:
        """Each engine's failures under the first probe that it fails; the rest would echo them."""
        runner: Runner | None = self.runner
        for probe in dict.fromkeys((load, *probes)):
            if runner:
                failures = probe(self, runner)
                yield from ((probe, failure) for failure in failures)
                runner = _without_the_failed(runner, failures)

    def numbers(self, purpose: str, count: int) -> list[int]:
        data = shake_128(f"{self.seed}:{purpose}".encode()).digest(4 * count)
        return [number & MAX_PICK for number in unpack(f"<{count}I", data)]

    def runs(self, purpose: str, count: int, picks: int = PICKS) -> list[Run]:
        return [Run(picks=self.numbers(f"{purpose}:{n}", picks)) for n in range(count)]

    def play(self, runner: Runner, runs: Sequence[Run], mode: Mode) -> list[Failure]:
        return self.failures_in([*until_unanswered(runner.play(runs, mode))])

    def failures_in(self, outcomes: Sequence[RunOutcome]) -> list[Failure]:
        self.results += [result for outcome in outcomes if (result := outcome.result)]
        return [failure for outcome in outcomes for failure in outcome.failures]


Probe = Callable[[FuzzCase, Runner], list[Failure]]


def load(case: FuzzCase, runner: Runner) -> list[Failure]:
    failures = []
    for failure in runner.pool.load(case.program.text).values():
        finding = failure.finding.but(field="load")
        if failure.is_refusal:
            message = f"refuses a valid story: it {finding.message}"
            finding = finding.but(kind="mismatch", message=message)
        failures.append(_without_a_run(runner, finding))
    return failures


def every_step(case: FuzzCase, runner: Runner) -> list[Failure]:
    return case.play(runner, case.runs("every step", case.paths), EVERY_STEP)


def final_only(case: FuzzCase, runner: Runner) -> list[Failure]:
    runs = [Run(), Run(picks=[MAX_PICK, 0]), *case.runs("final", 1, LONG_PICKS)]
    return case.play(runner, runs, FINAL_ONLY)


def by_choice_id(case: FuzzCase, runner: Runner) -> list[Failure]:
    """Ask for choices by id, on offer or not, at the start, the middle and the end of runs."""
    walks = []
    for outcome in runner.play(case.runs("ids", 3, PICKS // 2)):
        if outcome.failures or not outcome.result:
            return [*outcome.failures]
        walks.append(outcome.result)
    listed = _listed_choices(case.program.text)
    others = [ids[0] for ids in listed.values() if ids][:6]
    routes: dict[tuple[str, ...], None] = {}
    for walk in walks:
        for step in (len(walk.choices), len(walk.choices) // 2, 0):
            ids = listed.get(walk.steps[step].at, [])[:6]
            near_misses = [near for i in ids[:1] for near in (i.swapcase(), f"{i} ", i[:-1] or i)]
            for choice in (*ids, *others, *near_misses, *STRANGE_CHOICE_IDS):
                routes[*walk.choices[:step], choice] = None
    # Ranked by content, so that a route stays among those tried while its story shrinks.
    tried = sorted(routes, key=lambda route: case.numbers(repr(route), 1))[:MAX_REFUSALS]
    # What follows a refused choice must be skipped: picks, and in every other run an id.
    runs = [Run([*route, *route[: n % 2]], picks=[n]) for n, route in enumerate(tried)]
    return case.play(runner, sorted(runs, key=lambda run: len(run.choices)), EVERY_STEP)


def save_restore(case: FuzzCase, runner: Runner) -> list[Failure]:
    runs, savers = case.runs("saves", 2), runner.pool.having("save_restore")
    played = thread_map(
        lambda name: play_twice(single_engine(runner, name), Restore(), runs), savers
    )
    first, *others = [*played] or [[]]
    later = [failure for outcome in chain(*others) for failure in outcome.failures]
    return case.failures_in(first) + later  # Each run is counted once.


def samples(case: FuzzCase, runner: Runner) -> list[Failure]:
    failures: list[Failure] = []
    for strategy in STRATEGIES:
        if sound := _without_the_failed(runner, failures):
            failures += _sample(case, sound, strategy)
    return failures


PROBES: tuple[Probe, ...] = (load, every_step, final_only, by_choice_id, save_restore, samples)


def _without_the_failed(runner: Runner, failures: Sequence[Failure]) -> Runner | None:
    """The engines that are still worth comparing, if there are any."""
    failed = {failure.finding.engine for failure in failures}
    sound = [name for name in runner.pool.names if name not in failed]
    if failed and (runner.pool.names[0] in failed or len(sound) < 2):
        return None
    return runner.only(sound)


def _sample(case: FuzzCase, runner: Runner, strategy: str) -> list[Failure]:
    drawn, edge, steps = case.numbers(strategy, 3)
    seed = {0: 1, 1: MAX_SEED}.get(edge % 8, drawn % MAX_SEED + 1)
    max_steps = SAMPLE_STEPS[steps % len(SAMPLE_STEPS)]
    request = {"strategy": strategy, "count": SAMPLE_PATHS, "seed": seed, "max_steps": max_steps}

    def ask(client: EngineClient) -> Sampled | Finding:
        try:
            return ask_for_sample(client, Sampling(strategy, seed, max_steps), SAMPLE_PATHS, seed)
        except EngineFailure as failure:
            return failure.finding

    replies = dict(zip(runner.pool.names, runner.pool.each(ask), strict=True))
    findings = [reply for reply in replies.values() if isinstance(reply, Finding)]
    answers = {name: reply for name, reply in replies.items() if isinstance(reply, Sampled)}
    reference = runner.pool.names[0]
    if reference in answers:
        differences = [_difference(name, reference, answers) for name in answers]
        findings += filter(None, differences)
        # Paths also part where the states do, and then the state is what to report.
        runs = [Run(choices=choices) for choices in answers[reference].runs]
        if any(differences) and (failures := case.play(runner, runs, EVERY_STEP)):
            return failures
    asked = f"in a sample with {json.dumps(request)}"
    return [
        _without_a_run(runner, f.but(field=f"sample.{strategy}", message=f"{f.message}, {asked}"))
        for f in findings
    ]


def _difference(name: str, reference: str, answers: dict[str, Sampled]) -> Finding | None:
    expected, actual = answers[reference], answers[name]
    if finding := wrong_path(name, reference, range(SAMPLE_PATHS), expected.runs, actual.runs):
        return finding.but(message=f"{finding.message} as its path number {finding.run}", run=None)
    if expected.next_seed == actual.next_seed:
        return None
    return Finding(
        engine=name,
        kind="mismatch",
        message=f"samples the same paths as {reference} but gives another next_seed",
        reference=reference,
        expected=expected.next_seed,
        actual=actual.next_seed,
    )


def _without_a_run(runner: Runner, finding: Finding) -> Failure:
    return Failure(finding.but(program=runner.program.name), Run())


def is_of_a_run(failure: Failure) -> bool:
    return (failure.finding.field or "").partition(".")[0] not in ("load", "sample")


def _listed_choices(text: str) -> dict[str | None, list[str]]:
    return {
        node["id"]: [choice["id"] for choice in node.get("choices") or ()]
        for node in json.loads(text, parse_int=float)["dialogue"]
    }
