"""What the engines are asked about one story."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import shake_128
from struct import unpack

from ...engines.failure import EngineFailure
from ...engines.replies import Sampled
from ...engines.session import Session
from ...engines.team import Team
from ...family import Program
from ...findings import Finding
from ...golden.sampler import wrong_path
from ...panel.panel import Flaw, Panel
from ...runs import EVERY_STEP, FINAL_ONLY, MAX_SEED, SAVE_RESTORE, Mode, Result, Run
from ..family import StoryFamily
from .traps import STRANGE_CHOICE_IDS

PICKS = 16
# Past the 200 at which a sample stops by default, and past what a byte counts.
LONG_PICKS = 300
MAX_PICK = 2**31 - 1
MAX_REFUSALS = 24
# The simplest first, so that a mistake which they share is reported for the simplest.
STRATEGIES = ("deterministic", "random", "greedy", "cover")
SAMPLE_PATHS = 4
SAMPLE_STEPS = (1, 2, 3, 8, 8, 20, 20, 20, 20, 210)


@dataclass
class Trial:
    """One story's examination. What is asked depends on the story, `seed` and `paths` alone."""

    team: Team
    program: Program
    seed: int
    paths: int
    results: list[Result] = field(default_factory=list)
    """Of every run that was compared."""

    def __post_init__(self) -> None:
        family = StoryFamily()
        self.panel = Panel(self.team, family, self.program, rules=family.rules(self.program))

    def examine(self, probes: Sequence["Probe"]) -> Iterator[tuple["Probe", Flaw]]:
        """Each engine's flaws under the first probe that it fails, as the rest would echo them."""
        panel: Panel | None = self.panel
        for probe in dict.fromkeys((load, *probes)):
            if panel:
                flaws = probe(self, panel)
                yield from ((probe, flaw) for flaw in flaws)
                panel = _without_the_flawed(panel, flaws)

    def numbers(self, purpose: str, count: int) -> list[int]:
        data = shake_128(f"{self.seed}:{purpose}".encode()).digest(4 * count)
        return [number & MAX_PICK for number in unpack(f"<{count}I", data)]

    def runs(self, purpose: str, count: int, picks: int = PICKS) -> list[Run]:
        return [Run(picks=self.numbers(f"{purpose}:{n}", picks)) for n in range(count)]

    def judge(self, panel: Panel, runs: Sequence[Run], mode: Mode) -> list[Flaw]:
        batch = panel.judge(runs, mode)
        self.results += batch.results
        return [flaw for _, flaws in sorted(batch.flaws.items()) for flaw in flaws]


Probe = Callable[[Trial, Panel], list[Flaw]]


def load(trial: Trial, panel: Panel) -> list[Flaw]:
    flaws = []
    for failure in panel.team.load(trial.program.text).values():
        finding = failure.finding.but(field="load")
        if failure.code not in (None, "unknown_op"):
            message = f"refuses a valid story: it {finding.message}"
            finding = finding.but(kind="mismatch", message=message)
        flaws.append(_without_a_run(panel, finding))
    return flaws


def every_step(trial: Trial, panel: Panel) -> list[Flaw]:
    return trial.judge(panel, trial.runs("every step", trial.paths), EVERY_STEP)


def final_only(trial: Trial, panel: Panel) -> list[Flaw]:
    runs = [Run(), Run(picks=[MAX_PICK, 0]), *trial.runs("final", 1, LONG_PICKS)]
    return trial.judge(panel, runs, FINAL_ONLY)


def by_choice_id(trial: Trial, panel: Panel) -> list[Flaw]:
    """Ask for choices by id, on offer or not, at the start, the middle and the end of runs."""
    walks = panel.judge(trial.runs("ids", 3, PICKS // 2), EVERY_STEP)
    if walks.flaws:
        return walks.flaws[min(walks.flaws)]
    listed = _listed_choices(trial.program.text)
    others = [ids[0] for ids in listed.values() if ids][:6]
    routes: dict[tuple[str, ...], None] = {}
    for walk in walks.results:
        for step in (len(walk.choices), len(walk.choices) // 2, 0):
            ids = listed.get(walk.steps[step].at, [])[:6]
            near_misses = [near for i in ids[:1] for near in (i.swapcase(), f"{i} ", i[:-1] or i)]
            for choice in (*ids, *others, *near_misses, *STRANGE_CHOICE_IDS):
                routes[*walk.choices[:step], choice] = None
    # Ranked by content, so that a route stays among those tried while its story shrinks.
    tried = sorted(routes, key=lambda route: trial.numbers(repr(route), 1))[:MAX_REFUSALS]
    # What follows a refused choice must be skipped: picks, and in every other run an id.
    runs = [Run([*route, *route[: n % 2]], picks=[n]) for n, route in enumerate(tried)]
    return trial.judge(panel, sorted(runs, key=lambda run: len(run.choices)), EVERY_STEP)


def save_restore(trial: Trial, panel: Panel) -> list[Flaw]:
    names = savers(panel.team)
    return trial.judge(panel.only(names), trial.runs("saves", 2), SAVE_RESTORE) if names else []


def savers(team: Team) -> list[str]:
    return [engine.name for engine in team.engines if "save_restore" in engine.hello.features]


def samples(trial: Trial, panel: Panel) -> list[Flaw]:
    flaws: list[Flaw] = []
    for strategy in STRATEGIES:
        if sound := _without_the_flawed(panel, flaws):
            flaws += _sample(trial, sound, strategy)
    return flaws


PROBES: tuple[Probe, ...] = (load, every_step, final_only, by_choice_id, save_restore, samples)


def _without_the_flawed(panel: Panel, flaws: Sequence[Flaw]) -> Panel | None:
    """The engines that are still worth comparing, if there are any."""
    failed = {flaw.finding.engine for flaw in flaws}
    sound = [name for name in panel.names if name not in failed]
    if failed and (panel.names[0] in failed or len(sound) < 2):
        return None
    return panel.only(sound)


def _sample(trial: Trial, panel: Panel, strategy: str) -> list[Flaw]:
    drawn, edge, steps = trial.numbers(strategy, 3)
    seed = {0: 1, 1: MAX_SEED}.get(edge % 8, drawn % MAX_SEED + 1)
    max_steps = SAMPLE_STEPS[steps % len(SAMPLE_STEPS)]
    request = {"strategy": strategy, "count": SAMPLE_PATHS, "seed": seed, "max_steps": max_steps}

    def ask(session: Session) -> Sampled | Finding:
        try:
            reply = session.ask({"op": "sample", **request}, Sampled)
        except EngineFailure as failure:
            return failure.finding
        if len(reply.runs) != SAMPLE_PATHS or not reply.next_seed:
            message = f"gave {len(reply.runs)} paths for a count of {SAMPLE_PATHS}, or no next_seed"
            return session.process().failure("protocol", message, "sample.next-seed").finding
        return reply

    replies = dict(zip(panel.names, panel.team.each(ask), strict=True))
    findings = [reply for reply in replies.values() if isinstance(reply, Finding)]
    answers = {name: reply for name, reply in replies.items() if isinstance(reply, Sampled)}
    reference = panel.names[0]
    if reference in answers:
        differences = [_difference(name, reference, answers) for name in answers]
        findings += filter(None, differences)
        # Paths also part where the states do, and then the state is what to report.
        runs = [Run(choices=choices) for choices in answers[reference].runs]
        if any(differences) and (flaws := trial.judge(panel, runs, EVERY_STEP)):
            return flaws
    asked = f"in a sample with {json.dumps(request)}"
    return [
        _without_a_run(panel, f.but(field=f"sample.{strategy}", message=f"{f.message}, {asked}"))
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


def _without_a_run(panel: Panel, finding: Finding) -> Flaw:
    return Flaw(finding.but(program=panel.program.name), Run(), EVERY_STEP, {})


def is_of_a_run(flaw: Flaw) -> bool:
    return (flaw.finding.field or "").partition(".")[0] not in ("load", "sample")


def _listed_choices(text: str) -> dict[str | None, list[str]]:
    return {
        node["id"]: [choice["id"] for choice in node.get("choices") or ()]
        for node in json.loads(text, parse_int=float)["dialogue"]
    }
