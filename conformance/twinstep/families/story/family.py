"""How the harness's general jobs treat stories."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...comparison.rules import Rule
from ...engines.pool import EnginePool
from ...engines.spec import EngineSpec, node, python_module
from ...family import Family
from ...formats.golden_rows import Sampling
from ...inputs.picks import PICK_LIMIT
from ...inputs.space import InputSpace, NarrowOffers
from ...model import Cause, Logic, Mode, Program, Record, Result, Run
from ...resources import typescript_build
from ...running.runner import Runner
from ...self_checks.plans import REPEATS
from ...suite.case import Suite
from .loading import FAMILY, describe_changes, logic_of, read_story, story_of
from .rules import story_rules
from .sample_op import agreed_samples

TWINS = ("python", "typescript")


class StoryFamily(Family):
    seeded = False
    self_check_effort = REPEATS  # `check` tries locales and carried-over state.
    least_shrink_steps = 400_000  # A step takes microseconds, and another route is often shorter.
    needs_digests = True
    frozen = True
    strategies = ("random", "deterministic", "greedy", "cover")

    def __init__(self) -> None:
        super().__init__(FAMILY)

    def built_in_engines(self) -> dict[str, Callable[[], tuple[str, ...]]]:
        return {
            "python": lambda: python_module("twinstep_story.adapter"),
            "typescript": lambda: (node(), str(typescript_build() / "adapter.js")),
        }

    def find_programs(self, folder: Path) -> list[Path]:
        return [path for path in super().find_programs(folder) if path.suffix.lower() == ".json"]

    def prepare(self, path: Path) -> Program:
        return read_story(path)

    def inputs(self, pool: EnginePool, program: Program) -> InputSpace:
        """A story spells out every choice, so it cannot offer more of them than it has braces."""
        inputs = super().inputs(pool, program)
        return NarrowOffers() if inputs.listed and program.text.count("{") <= PICK_LIMIT else inputs

    def logic(self, program: Program) -> Logic:
        return logic_of(story_of(program))

    def describe_changes(self, old: Logic, new: Logic) -> list[str]:
        return describe_changes(old, new)

    def rules(self, program: Program) -> list[Rule]:
        story_of(program)  # The rules take the story to be valid.
        return story_rules(program.text)

    def endings(self, program: Program) -> set[str]:
        return {node.ending for node in story_of(program).nodes.values() if node.ending}

    def explain(self, program: Program, run: Run, mode: Mode, result: Result) -> Cause | None:
        from .diagnosis.diagnose import explain_run  # Slow to import, and a pass does not need it.

        return explain_run(program.text, run, mode, result)

    def suite(self) -> Suite:
        from .suite.ladder import StorySuite  # Slow to import, too.

        return StorySuite()

    def certify(self, engines: Sequence[EngineSpec], timeout: float, record: Record) -> bool:
        from .suite.catalogue import cases_before_recording
        from .suite.ladder import check_suite

        return check_suite(
            engines, cases_before_recording(), timeout=timeout, known_failures=False, record=record
        ).ok

    def runs_to_record(self, runner: Runner, sampling: Sampling, count: int) -> Iterator[list[Run]]:
        return agreed_samples(runner, sampling, count)
