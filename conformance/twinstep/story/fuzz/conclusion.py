"""From a suspect to a finding whose story is on disk, and whose command reproduces it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...diffing.investigate import investigate
from ...engines.team import Team
from ...family import Program
from ...findings import Finding
from ...panel.panel import Flaw, Panel
from ...runs import EVERY_STEP, Run
from ...text import clipped, command_line
from .probes import Trial, is_of_a_run
from .shrinking import smallest_story
from .units import UNIT_STORIES, UNWRITTEN, Suspect, signature, trial_seed

SHOWN_CHARACTERS = 4_000


@dataclass(frozen=True)
class Inquiry:
    """A job's engines and settings."""

    team: Team
    seed: int
    paths: int
    options: Sequence[str]
    """Further words that a command needs to reproduce a finding."""

    def about_generated(self, suspect: Suspect, folder: Path) -> tuple[Finding, Program]:
        """The finding, and the story that the caller must write for it."""
        number = suspect.flaw.finding.run
        assert number is not None
        seed = trial_seed(self.seed, number)

        def flaws_in(text: str) -> tuple[bool, list[Flaw]]:
            flaws = self._flaws(suspect, Program(UNWRITTEN, text), seed)
            return _alike(suspect.flaw, flaws) is not None, flaws

        original = _stored(folder, suspect.text)
        if not (flaw := self._afresh(suspect, original, seed)):
            return self._unrepeated(suspect, original, number), original
        program = _stored(folder, smallest_story(self.seed, number, flaws_in))
        # An engine that remembers earlier stories can make a shrunk one seem to fail.
        if shrunk := self._afresh(suspect, program, seed):
            flaw = shrunk
        else:
            program = original
        finding = self.about(flaw, program, seed).but(run=number)
        return _with_story(finding, program), program

    def about(self, flaw: Flaw, program: Program, seed: int) -> Finding:
        """The finding for a flaw that a trial of this story with this seed shows."""
        finding = flaw.finding
        if is_of_a_run(flaw):
            panel = replace(Trial(self.team, program, seed, self.paths).panel, options=self.options)
            panel = panel.only([panel.names[0], finding.engine])
            if not panel.load():
                finding = investigate(panel, _with_fewest_picks(panel, flaw))
                if _replays(panel, finding, flaw):
                    return finding
        return finding.but(reproduce=self._command(seed, f"--story={program.name}"))

    def _flaws(self, suspect: Suspect, program: Program, seed: int) -> list[Flaw]:
        trial = Trial(self._pair(suspect), program, seed, self.paths)
        return [flaw for _, flaw in trial.examine([suspect.probe])]

    def _afresh(self, suspect: Suspect, program: Program, seed: int) -> Flaw | None:
        self._pair(suspect).restart()
        return _alike(suspect.flaw, self._flaws(suspect, program, seed))

    def _pair(self, suspect: Suspect) -> Team:
        """The reference and the engine under suspicion, if that is another."""
        reference, *others = self.team.engines
        return Team([reference, *(e for e in others if e.name == suspect.flaw.finding.engine)])

    def _unrepeated(self, suspect: Suspect, program: Program, number: int) -> Finding:
        finding = suspect.flaw.finding
        unit = number // UNIT_STORIES + 1
        message = (
            f"{finding.message}; this story alone does not show it in a fresh process, so the"
            " engine keeps something from earlier requests, or is random"
        )
        command = self._command(self.seed, f"--stories={number + 1}", f"--shard={unit}/{unit}")
        finding = finding.but(message=message, program=program.name, reproduce=command)
        return _with_story(finding, program)

    def _command(self, seed: int, *words: str) -> str:
        settings = [f"--seed={seed}", f"--paths={self.paths}", *self.team.options(), *self.options]
        return command_line(["twinstep", "fuzz", *words, *settings])


def _alike(model: Flaw, flaws: Sequence[Flaw]) -> Flaw | None:
    wanted = signature(model.finding)
    return next((flaw for flaw in flaws if signature(flaw.finding) == wanted), None)


def _with_fewest_picks(panel: Panel, flaw: Flaw) -> Flaw:
    """A run that fails only by its picks cannot be shrunk by choice ids, so cut its end off."""
    if flaw.unanswered or flaw.mode.save_restore:
        return flaw
    choices, picks = flaw.run.choices, flaw.run.picks
    batch = panel.judge([Run(choices, picks[:count]) for count in range(len(picks))], flaw.mode)
    return _alike(flaw, [f for _, found in sorted(batch.flaws.items()) for f in found]) or flaw


def _replays(panel: Panel, finding: Finding, flaw: Flaw) -> bool:
    """Whether `replay`, which goes by choice ids, shows it. A mistake about picks does not."""
    if finding.choices is None:
        return False
    if flaw.unanswered or finding.kind == "nondeterministic":
        return True  # Found again by its ids already, or by the repeats that `replay` also makes.
    if flaw.mode.save_restore:
        panel = panel.only([finding.engine])
    panel.team.restart()
    mode = flaw.mode if flaw.mode.save_restore else EVERY_STEP
    return bool(panel.judge([Run(choices=finding.choices)], mode).flaws)


def _stored(folder: Path, text: str) -> Program:
    digest = hashlib.sha256(text.encode()).hexdigest()
    return Program(str(folder / f"{digest[:12]}.json"), text)


def _with_story(finding: Finding, program: Program) -> Finding:
    story = f"story: {clipped(program.text, SHOWN_CHARACTERS)}"
    return finding.but(detail="\n".join(filter(None, [finding.detail, story])))
