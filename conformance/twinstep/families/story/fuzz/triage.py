"""From a failure to a finding whose story is on disk, and whose command reproduces it."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from ....engines.pool import EnginePool
from ....model import EVERY_STEP, Failure, Finding, Program, Run
from ....running.runner import Runner
from ....running.self_checks import anew
from ....running.totals import FailureBudget
from ....text import clipped
from ....triage.examine import pair_of
from ....triage.finish import cut_at_its_step
from ....triage.investigate import investigate
from ....triage.reproduce import reproducer_for
from ....triage.rerun import rerun_command
from .probes import FuzzCase, is_of_a_run
from .pruning import MAX_RESTARTS, prune
from .units import UNIT_STORIES, UNWRITTEN, FuzzFailure, case_seed, story_draft

SHOWN_CHARACTERS = 4_000


@dataclass(frozen=True)
class FuzzTriage:
    pool: EnginePool
    seed: int
    paths: int
    folder: Path
    stories: dict[str, str]
    """Filled with the stories that the findings name, by the path that each must be written to."""

    def about_generated(self, first: Failure) -> Finding:
        assert isinstance(first, FuzzFailure) and first.finding.run is not None
        number, key = first.finding.run, first.finding.key(across_programs=True)
        seed, restarts = case_seed(self.seed, number), FailureBudget(MAX_RESTARTS)
        pair = pair_of(self.pool, first.finding)

        def same_in(program: Program) -> Failure | None:
            case = FuzzCase(pair, program, seed, self.paths)
            failures = [failure for _, failure in case.examine([first.probe])]
            restarts.charge(failures)
            return next((f for f in failures if f.finding.key(across_programs=True) == key), None)

        def fails(text: str) -> bool:
            return same_in(Program(UNWRITTEN, text)) is not None

        program = self._stored(first.story)
        if not (failure := anew(pair, partial(same_in, program))):
            message = (
                f"{first.finding.message}; this story alone does not show it in a fresh process,"
                " so the engine keeps something from earlier requests, or is random"
            )
            return self.as_found(first).but(message=message)
        pruned = self._stored(prune(story_draft(self.seed, number), fails, restarts).text())
        # An engine that remembers earlier stories can make a pruned one seem to fail.
        if again := anew(pair, partial(same_in, pruned)):
            failure, program = again, pruned
        return self._with_story(self.about(program, seed, failure), program)

    def as_found(self, failure: Failure) -> Finding:
        """With a command that plays the story's unit again, up to that story."""
        assert isinstance(failure, FuzzFailure) and failure.finding.run is not None
        stories, unit = failure.finding.run + 1, failure.finding.run // UNIT_STORIES + 1
        command = self._command(self.seed, f"--stories={stories}", f"--shard={unit}/{unit}")
        return self._with_story(_cut(failure).but(reproduce=command), self._stored(failure.story))

    def as_found_in(self, program: Program, failure: Failure) -> Finding:
        return _cut(failure).but(reproduce=self._command(self.seed, f"--story={program.name}"))

    def about(self, program: Program, seed: int, failure: Failure) -> Finding:
        """The finding for a failure that this story shows with this seed."""
        finding = failure.finding
        runner = FuzzCase(pair_of(self.pool, finding), program, seed, self.paths).runner
        if is_of_a_run(failure) and not runner.load():
            finding = investigate(runner, failure)
            if _shows_in_replay(runner, finding, failure):
                return finding
        return finding.but(reproduce=self._command(seed, f"--story={program.name}"))

    def _command(self, seed: int, *words: str) -> str:
        settings = [f"--seed={seed}", f"--paths={self.paths}"]
        return rerun_command("fuzz", *words, *settings, pool=self.pool)

    def _stored(self, text: str) -> Program:
        digest = hashlib.sha256(text.encode()).hexdigest()
        # An earlier job's story may have been edited since, and is then left as it is.
        endings = chain([""], (f"-{number}" for number in count(2)))
        paths = (self.folder / f"{digest[:12]}{ending}.json" for ending in endings)
        free = (path for path in paths if not path.is_file() or path.read_bytes() == text.encode())
        return Program(str(next(free)), text)

    def _with_story(self, finding: Finding, program: Program) -> Finding:
        self.stories[program.name] = program.text
        story = f"story: {clipped(program.text, SHOWN_CHARACTERS)}"
        detail = "\n".join(filter(None, [finding.detail, story]))
        return finding.but(program=program.name, detail=detail)


def _cut(failure: Failure) -> Finding:
    return cut_at_its_step(failure) if is_of_a_run(failure) else failure.finding


def _shows_in_replay(runner: Runner, finding: Finding, failure: Failure) -> bool:
    """Whether the finding's choices alone show it, in a fresh process."""
    if finding.choices is None or finding.picks:
        return False
    if failure.unanswered or finding.kind == "nondeterministic":
        return True  # Found again by its ids already, or by the repeats that `replay` also makes.
    play = reproducer_for(runner, replace(failure, mode=EVERY_STEP)).play
    runs = [Run(choices=finding.choices)]
    return anew(runner.pool, lambda: any(each.failures for each in play(runs)))
