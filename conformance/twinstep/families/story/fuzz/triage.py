"""From a failure to a finding whose story is on disk, and whose command reproduces it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from ....engines.pool import EnginePool
from ....model import Failure, Finding, Program, Run
from ....running.runner import Runner
from ....text import clipped
from ....triage.investigation import Investigation
from ....triage.rerun import rerun_command
from ....triage.scenario import Scenario
from .probes import FuzzCase, is_of_a_run
from .pruning import Pruner, StoryScenario
from .spelling import Draft
from .units import UNIT_STORIES, FuzzFailure, case_seed, story_draft

SHOWN_CHARACTERS = 4_000


@dataclass(frozen=True)
class FuzzJob:
    pool: EnginePool
    seed: int
    paths: int
    folder: Path
    stories: dict[str, str] = field(default_factory=dict)
    """The stories that findings name, by the path that each must be written to."""

    def stored(self, text: str) -> Program:
        digest = hashlib.sha256(text.encode()).hexdigest()
        # An earlier job's story may have been edited since, and is then left as it is.
        endings = chain([""], (f"-{number}" for number in count(2)))
        paths = (self.folder / f"{digest[:12]}{ending}.json" for ending in endings)
        free = (path for path in paths if not path.is_file() or path.read_bytes() == text.encode())
        program = Program(str(next(free)), text)
        self.stories[program.name] = text
        return program


class StoryInvestigation(Investigation):
    """It first prunes a generated story, whose number is the finding's `run`."""

    def __init__(self, job: FuzzJob, given: Runner, first: Failure) -> None:
        assert isinstance(first, FuzzFailure)
        self._job, self._first, number = job, first, first.finding.run
        self._seed = job.seed if number is None else case_seed(job.seed, number)
        self._needs_its_unit = number is not None
        self._replays, self._why_unshrunk = False, ""
        program = given.program if number is None else job.stored(first.story)
        super().__init__(self._runner_for(program), first)

    def _runner_for(self, program: Program) -> Runner:
        return FuzzCase(self._job.pool, program, self._seed, self._job.paths).runner

    def run(self, known: Sequence[Finding] = ()) -> None:
        number = self._first.finding.run
        if number is not None and not self._prune(story_draft(self._job.seed, number)):
            self._why_unshrunk = (
                "; this story alone does not show it in a fresh process, so the engine keeps"
                " something from earlier requests, or is random"
            )
        elif is_of_a_run(self.failure) and not self.runner.load():
            super().run()
            self._replays = self.failure.mode.every_step and not self.failure.run.picks

    def _prune(self, draft: Draft) -> bool:
        """Tell whether the story fails by itself, and if so go on with the smallest that does."""
        first, job = self._first, self._job
        sides = Scenario.of(self.runner, replace(first, condition=None)).runner

        def failures_in(program: Program) -> list[Failure]:
            case = FuzzCase(sides.pool, program, self._seed, job.paths)
            return [failure for _, failure in case.examine([first.probe])]

        def takes_over() -> bool:
            if found := pruner.match(pruner.play(pruner.scenario, fresh=True)):
                program = job.stored(pruner.scenario.runner.program.text)
                self.go_on_with(self._runner_for(program), found.reworded(program=program.name))
                self._needs_its_unit = False
            return found is not None

        pruner = Pruner(StoryScenario(sides, Run(), draft=draft, failures_in=failures_in), first)
        if not takes_over():
            return False
        pruner.prune()
        takes_over()  # An engine that remembers earlier stories can make a pruned one seem to fail.
        return True

    def with_rerun(self, finding: Finding) -> Finding:
        program, number, job = self.runner.program, self._first.finding.run, self._job
        finding = finding.but(program=program.name, message=finding.message + self._why_unshrunk)
        if not is_of_a_run(self._first):
            finding = finding.but(choices=self._first.finding.choices)
        if number is not None:
            finding = finding.with_detail(f"story: {clipped(program.text, SHOWN_CHARACTERS)}")
        if self._replays and finding.choices is not None:
            return super().with_rerun(finding)
        words = [f"--story={program.name}", f"--seed={self._seed}"]
        if self._needs_its_unit and number is not None:  # Play the unit again, up to the story.
            unit = number // UNIT_STORIES + 1
            words = [f"--stories={number + 1}", f"--shard={unit}/{unit}", f"--seed={job.seed}"]
        command = rerun_command("fuzz", *words, f"--paths={job.paths}", pool=job.pool)
        return finding.but(reproduce=command)
