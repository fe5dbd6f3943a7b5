"""How the harness's general jobs treat stories."""

from collections.abc import Sequence
from pathlib import Path

from ..engines.spec import EngineSpec
from ..family import Family, Logic, Program
from ..findings import Cause, Report
from ..judge.rules import Rule
from ..runs import Mode, Result, Run
from . import logic
from .loading import FAMILY, read_story, story_of
from .rules import story_rules


class StoryFamily(Family):
    seeded = False
    needs_digests = True
    frozen = True
    strategies = ("random", "deterministic", "greedy", "cover")

    def __init__(self) -> None:
        super().__init__(FAMILY)

    def find_programs(self, folder: Path) -> list[Path]:
        return [path for path in super().find_programs(folder) if path.suffix.lower() == ".json"]

    def prepare(self, path: Path) -> Program:
        return read_story(path)

    def logic(self, program: Program) -> Logic:
        return logic.logic_of(story_of(program))

    def describe_changes(self, old: Logic, new: Logic) -> list[str]:
        return logic.describe_changes(old, new)

    def rules(self, program: Program) -> list[Rule]:
        story_of(program)  # The rules take the story to be valid.
        return story_rules(program.text)

    def explain(self, program: Program, run: Run, mode: Mode, result: Result) -> Cause | None:
        from .diagnosis import explain_run  # Slow to import, and a pass has no need of it.

        return explain_run(program.text, run, mode, result)

    def certify(self, engines: Sequence[EngineSpec], timeout: float) -> Report:
        from .suite import check_suite, spec_cases  # The suite's recorded cases use this class.

        return check_suite(engines, spec_cases(), timeout=timeout, known_failures=False)
