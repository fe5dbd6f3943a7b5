"""What the harness may know of a family of programs. By default, that is nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .comparison.comparator import Comparator
from .comparison.rules import Rule
from .comparison.tolerances import EXACT, Tolerances
from .engines.pool import EnginePool
from .engines.spec import EngineSpec
from .errors import JobError
from .files import read_text
from .formats.folders import RUN_START, files_in
from .formats.golden_rows import Sampling
from .formats.own_files import is_own
from .inputs.masks import ButtonMasks
from .inputs.schema import SchemasDiffer, common_schema, read_schema
from .inputs.space import InputSpace
from .inputs.structured import StructuredInputs
from .model import (
    WHOLE,
    Cause,
    Failure,
    Finding,
    Logic,
    Mode,
    Program,
    Record,
    Result,
    Run,
    Shard,
    sha256,
)
from .running.coverage import Coverage
from .running.runner import LEAST_SHRINK_STEPS, Runner
from .running.sampling import FULL_LENGTH_PICKS
from .running.totals import Totals
from .self_checks.plans import LIGHT
from .spans import in_slices
from .suite.case import Suite

MAX_PIECE_RUNS = 1_000

Phase = Callable[[Runner, Totals], None]
"""A part of a job, which plays runs with the runner and counts them in the totals."""

Play = Callable[[Program, "RunPlan", Record], None]
"""Takes a program through a job's phases, and adds the outcomes to the record."""


@dataclass(frozen=True)
class RunPlan:
    """The runs that a job chooses for each program, beside any that the user recorded."""

    paths: int
    """How many runs it samples, in all its shards."""
    seed: int
    max_steps: int
    """The length at which runs are cut, or 0 if it plays recorded runs alone."""
    shard: Shard = WHOLE
    final_only: bool = False
    seconds: float = 0
    """Under `--time`, how long it samples and explores."""
    between_engines: bool = False
    """Whether it compares engines with one another, where their known failures may apply."""

    def shared_among(self, parts: int) -> "RunPlan":
        """Give the plan for one of several programs, which have equal shares of the time."""
        return replace(self, seconds=self.seconds / parts)


class Family:
    """Engines of one family load the same programs, and can be compared.

    This class serves any family. To teach the harness more about one, subclass it under
    `families/`, override what applies, and list it in `families/registry.py`. An option
    that exists for one family alone, such as `--exhaustive`, needs no member here: its job calls
    `require_family`, and then that family's code.
    """

    seeded = True
    """Whether a run's seed can matter."""
    needs_digests = False
    lists_variables = False
    """Whether `conclude` reads `Coverage.variables`."""
    self_check_effort = LIGHT
    """How hard `diff` looks by default, when it checks each engine against itself."""
    least_shrink_steps = LEAST_SHRINK_STEPS
    """The steps that shrinking may play by default, however short the failing run is."""
    frozen = False
    """Whether a program's results may never change."""
    records_vectors = False
    """Whether each run that it records is one call, to be written as a test vector."""
    strategies: Sequence[str] = ("picks",)
    """How the runs of golden files are chosen, the default first."""

    def __init__(self, name: str) -> None:
        self.name = name

    def runner(
        self,
        pool: EnginePool,
        program: Program,
        tolerances: Tolerances = EXACT,
        rules: Sequence[Rule] = (),
        options: Sequence[str] = (),
    ) -> Runner:
        inputs = self.inputs(pool, program)
        comparator = Comparator(tolerances, inputs, self.needs_digests, rules)
        explain = partial(self.explain, program)
        return Runner(
            pool,
            program,
            comparator,
            inputs,
            self.seeded,
            explain,
            options,
            least_shrink_steps=self.least_shrink_steps,
            lists_variables=self.lists_variables,
        )

    def inputs(self, pool: EnginePool, program: Program) -> InputSpace:
        return input_space(pool)

    def built_in_engines(self) -> dict[str, Callable[[], tuple[str, ...]]]:
        """List the engines that ship with twinstep, each with a function that gives its command."""
        return {}

    def find_programs(self, folder: Path) -> list[Path]:
        """List the programs in a folder and its subfolders."""
        return [path for path in files_in(folder) if not is_own(path, RUN_START)]

    def prepare(self, path: Path) -> Program:
        """Turn a file into the text that engines load, or raise JobError."""
        return Program(str(path), read_text(path))

    def logic(self, program: Program) -> Logic:
        return Logic(sha256(program.text.replace("\r\n", "\n").encode()))

    def describe_changes(self, old: Logic, new: Logic) -> list[str]:
        return []

    def rules(self, program: Program) -> list[Rule]:
        """Give the behaviour rules that hold of every engine."""
        return []

    def endings(self, program: Program) -> set[str] | None:
        """Give every ending that the program has, if the family can tell without playing it."""
        return None

    def explain(self, program: Program, run: Run, mode: Mode, result: Result) -> Cause | None:
        """Name the mistake that gives exactly this result, if the result is wrong and one does."""
        return None

    def play_program(
        self, program: Program, pool: EnginePool, plan: RunPlan, record: Record, play: Play
    ) -> None:
        """Call `play` on each program that stands for this one, in `diff` and `selfcheck`."""
        play(program, plan, record)

    def sort_failures(
        self, runner: Runner, plan: RunPlan | None, record: Record, failures: list[Failure]
    ) -> list[Failure]:
        """Give the failures to investigate, in the place of those that a program's runs met."""
        return failures

    def conclude(
        self,
        runner: Runner,
        coverage: Coverage,
        plan: RunPlan | None,
        record: Record,
        findings: list[Finding],
    ) -> list[Finding]:
        """Give the findings of a program as they are to be recorded, and add any notes or errors.

        There is no plan if the job only replays what it was given.
        """
        return findings

    def suite(self) -> Suite | None:
        """Give the cases that `check` runs on an engine of this family."""
        return None

    def certify(self, engines: Sequence[EngineSpec], timeout: float, record: Record) -> bool:
        """Whether the engines pass the cases, if the family has any, that let them record."""
        return True

    def rows_to_record(self, runner: Runner, paths: int) -> int:
        """Count the rows that `golden record --paths` stands for."""
        return paths

    def runs_to_record(self, runner: Runner, sampling: Sampling, count: int) -> Iterator[list[Run]]:
        """Give a golden file's runs in pieces, or raise Aborted if the engines' choices differ."""
        for numbers in pieces(sampling, count):
            yield runner.sampled(sampling.seed, numbers, sampling.max_steps)


def input_space(pool: EnginePool) -> InputSpace:
    first, hello = pool.names[0], pool.client.hello
    if not pool.having("inputs"):
        return ButtonMasks(hello.buttons) if "masks" in hello.features else InputSpace()
    schema = hello.inputs or {}
    for engine in pool.engines:
        if engine.hello.inputs is None or "inputs" not in engine.hello.features:
            raise JobError(
                f"the engines must take the same inputs, but {engine.name} gives no schema"
            )
        if not engine.streams:
            raise JobError(f"{engine.name} gives a schema of inputs, which needs the op execute")
        try:
            schema = common_schema(schema, engine.hello.inputs, "inputs")
        except SchemasDiffer as place:
            raise JobError(
                f"the engines must take the same inputs, but the schemas of {first} and"
                f" {engine.name} differ at {place}"
            ) from None
    return StructuredInputs(*read_schema(schema, f"{first}: inputs"))


def pieces(sampling: Sampling, count: int) -> Iterator[range]:
    size = max(1, min(MAX_PIECE_RUNS, FULL_LENGTH_PICKS // sampling.max_steps))
    return in_slices(range(count), size)
