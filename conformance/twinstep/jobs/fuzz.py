"""`twinstep fuzz`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..comparison.comparator import Comparator
from ..comparison.tolerances import Tolerances
from ..engines.pool import EnginePool
from ..errors import JobError
from ..families.story.fuzz.probes import FuzzCase
from ..families.story.fuzz.triage import FuzzJob, StoryInvestigation
from ..families.story.fuzz.units import UNIT_STORIES, UNWRITTEN, FuzzUnit, examine, judge_fuzz_unit
from ..families.story.loading import FAMILY, read_story
from ..files import write_file
from ..job_support.context import JobContext, open_job
from ..job_support.job import PathLike, job, number, option
from ..job_support.settings import ClusterSettings, EngineSettings, SeedSettings
from ..model import WHOLE, Program, Record
from ..running.runner import Runner
from ..running.totals import Totals
from ..running.workers import Workers
from ..spans import in_slices
from ..text import counted
from ..triage.findings import investigating

DEFAULT_OUT = Path("twinstep-fuzz")


@dataclass(frozen=True, kw_only=True)
class FuzzSettings(EngineSettings, ClusterSettings, SeedSettings):
    stories: int = number(200, "How many stories to generate.", 1, 1_000_000_000)
    paths: int = number(10, "How many runs of each story to compare step by step.", 1, 1_000)
    out: PathLike = option(DEFAULT_OUT, "Where the shrunk stories of findings are written.", "DIR")
    story: PathLike | None = option(None, "Examine this story instead of generated ones.", "FILE")

    def tolerances(self) -> Tolerances:
        """Leave out the tolerances of twinstep.toml, which are for the user's own programs."""
        return self.given_tolerances()


@job("fuzz", FuzzSettings)
def fuzz(settings: FuzzSettings, record: Record) -> None:
    """Compare engines with the first of them, on generated stories."""
    record.describe(settings=settings.values("paths", "seed"))
    with open_job(settings, record) as context:
        _require_story_engines(context)
        record.note(_what_is_asked(context.pool, settings.paths))
        fuzzing = FuzzJob(context.pool, settings.seed, settings.paths, Path(settings.out))
        if settings.story is None:
            _generated(settings, fuzzing, record)
        elif settings.shard == WHOLE:
            _given(read_story(Path(settings.story)), fuzzing, record)
        else:
            raise JobError("--story is one story, so it cannot go with --shard")


def _generated(settings: FuzzSettings, fuzzing: FuzzJob, record: Record) -> None:
    from importlib.metadata import version  # Slow to import.

    record.describe(settings={"stories": settings.stories, "hypothesis": version("hypothesis")})
    indexes = settings.shard.share(-(-settings.stories // UNIT_STORIES))
    if not indexes:
        raise JobError(
            f"this shard has no stories: they are shared out {UNIT_STORIES} at a time, so"
            f" {settings.shard.count} shards need --stories {settings.shard.count * UNIT_STORIES}"
        )
    numbers = range(settings.stories)[indexes.start * UNIT_STORIES : indexes.stop * UNIT_STORIES]
    units = (FuzzUnit(settings.seed, n, settings.paths) for n in in_slices(numbers, UNIT_STORIES))
    workers, totals = Workers(settings.jobs or 1, settings.scheduler), Totals(across_programs=True)
    runner = Runner(fuzzing.pool, Program(UNWRITTEN, ""), Comparator())
    try:
        with investigating(
            record, totals, runner, settings.shard, partial(StoryInvestigation, fuzzing)
        ):
            parts = workers.map(fuzzing.pool, lambda pool: partial(judge_fuzz_unit, pool), units, 1)
            totals.merge_all(parts, len(numbers), "stories")
    finally:
        for name in dict.fromkeys(str(finding.program) for finding in record.outcomes().findings):
            write_file(Path(name), fuzzing.stories[name].encode())


def _given(program: Program, fuzzing: FuzzJob, record: Record) -> None:
    record.describe(inputs={program.name: program.hash})
    totals = Totals(across_programs=True)
    case = FuzzCase(fuzzing.pool, program, fuzzing.seed, fuzzing.paths)
    with investigating(record, totals, case.runner, start=partial(StoryInvestigation, fuzzing)):
        examine(case, totals, None)


def _require_story_engines(context: JobContext) -> None:
    context.require_two_engines("fuzz")
    context.require_family(FAMILY, "fuzz generates stories of")
    if context.rules or context.tolerances.describe():
        raise JobError("fuzz takes no rules or tolerances, as its stories' fields are generated")


def _what_is_asked(pool: EnginePool, paths: int) -> str:
    note = (
        f"counts are of stories; each gets {counted(paths, 'run')} compared step by step, final"
        " states, refused choices and a sample by every strategy"
    )
    names = pool.having("save_restore")
    return f"{note}; {', '.join(names)} also saved and restored" if names else note
