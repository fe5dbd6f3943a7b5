"""`twinstep golden record` and `twinstep golden update`."""

from contextlib import ExitStack
from dataclasses import KW_ONLY, MISSING, dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from tempfile import SpooledTemporaryFile

from ..comparison.tolerances import Tolerances
from ..engines.config import asset_patterns, read_config
from ..errors import JobError
from ..family import RunPlan
from ..formats.golden import golden_files_in
from ..formats.golden_rows import Sampling
from ..golden.assets import asset_hashes, find_assets
from ..golden.case_draft import with_cases
from ..golden.record import CASES, RECORDED, Draft, record_draft
from ..job_support.checksums import guard_checksum
from ..job_support.context import JobContext, open_job
from ..job_support.golden_files import checksum_fields, open_for, without_unfinished
from ..job_support.golden_update import Update
from ..job_support.job import PathLike, Paths, argument, job, option, paths_in
from ..job_support.programs import planned
from ..job_support.settings import DEFAULT_PATHS, EngineSettings, RunsSettings, SamplingSettings
from ..job_support.warnings import fail_on_warnings, warning
from ..model import Outcomes, Record
from ..model.record import failures_only
from ..model.runs import DEFAULT_MAX_STEPS
from ..running.recorded_runs import every_recorded_run
from ..running.runner import Runner
from ..text import counted, listed
from ..triage.rerun import rerun_command

DRAFT_BYTES_IN_MEMORY = 2**20


@dataclass(frozen=True)
class RecordSettings(EngineSettings, SamplingSettings, RunsSettings):
    program: PathLike = argument("The file that the engines play, such as a level.", "FILE")
    out: PathLike = option(MISSING, "The golden file, which must not exist yet.", "FILE")
    _: KW_ONLY
    strategy: str | None = option(
        None, "For a story: random (the default), deterministic, greedy or cover.", "NAME"
    )
    digests: bool = option(False, "Store a digest of each top-level field in place of its values.")
    cases: bool = option(
        False, "Search the game, and keep a few short named cases in place of the sample."
    )


@dataclass(frozen=True)
class UpdateSettings(EngineSettings):
    golden: Paths = argument(
        "Golden files, or folders of them. By default the current folder.", "FILE", ".", many=True
    )
    _: KW_ONLY
    story: PathLike | None = option(
        None, "The program, if it has moved since the recording.", "FILE"
    )
    accept: bool = option(False, "Accept results that the engines have changed. Not for stories.")


@job("golden record", RecordSettings)
def golden_record(settings: RecordSettings, record: Record) -> None:
    """Record runs on which all the engines agree, in a file that does not exist yet."""
    out, paths = Path(settings.out), settings.paths
    if out.exists():
        raise JobError(f"{out} exists, and record never overwrites; use `twinstep golden update`")
    files, assets = settings.run_files(record), asset_hashes(_assets(settings), out)
    if settings.cases and (settings.strategy or settings.digests):
        raise JobError("--cases cannot go with --strategy or --digests")
    if (
        files
        and not settings.cases
        and (settings.strategy or (paths, settings.max_steps) != (DEFAULT_PATHS, DEFAULT_MAX_STEPS))
    ):
        raise JobError("--runs takes the place of --paths, --max-steps and --strategy")
    with SpooledTemporaryFile(DRAFT_BYTES_IN_MEMORY) as file, open_job(settings, record) as context:
        strategy = settings.strategy or context.family.strategies[0]
        if settings.cases:
            if context.family.records_vectors:
                raise JobError("--cases is for games; without it, functions get test vectors")
            strategy, context = CASES, without_unfinished(context, record)
        sampling = Sampling(strategy, settings.seed, settings.max_steps)
        runner = context.runner(context.family.prepare(Path(settings.program)))
        options = [f"--paths={paths}", f"--strategy={strategy}", f"--seed={sampling.seed}"]
        options.append(f"--max-steps={sampling.max_steps}")
        if settings.cases:
            options[1:2] = ["--cases", *settings.runs_options()]
        given = every_recorded_run(files, runner, record) if files else []
        paths = context.family.rows_to_record(runner, paths)
        if files and not settings.cases:
            paths, sampling = len(given), Sampling(RECORDED, 1, max(1, files.longest()))
            options = settings.runs_options()
        else:
            record.describe(settings=settings.values("paths", "seed", "max_steps"))
        _certify(context, record)
        options = [f"--out={out}", *options, *context.options]
        if settings.digests:
            options.append("--digests")
        arguments = [runner.program.name]
        rerun = rerun_command("golden record", *options, pool=runner.pool, arguments=arguments)
        plan = RunPlan(paths, sampling.seed, 0 if files else sampling.max_steps)
        draft = Draft(out, file, sampling, paths, settings.digests, given, assets=assets)
        recording = planned(record, plan).child(partial(_with_rerun, rerun))
        with recording.catching_errors():
            if settings.cases:
                draft = replace(draft, searched=paths, checksum_fields=checksum_fields(context))
                draft, [summary] = with_cases(runner, recording, draft)
                recording.note(f"{out}: {summary}")
            recording.add(record_draft(context.family, runner, recording, draft))
            recording.count("passed", draft.rows)
            guard_checksum(runner, files, settings.seed, settings.max_steps, recording)
        _save_if_passed(settings, record, [draft], overwrite=False)


def _assets(settings: EngineSettings) -> list[Path]:
    config = settings.config_file()
    return find_assets(config, asset_patterns(config)) if config else []


def _with_rerun(rerun: str, outcomes: Outcomes) -> Outcomes:
    return outcomes.but(findings=[f.but(reproduce=f.reproduce or rerun) for f in outcomes.findings])


def _save_if_passed(
    settings: EngineSettings, record: Record, drafts: list[Draft], overwrite: bool
) -> None:
    """Save every draft or none, since a failure on one file casts doubt on the engines."""
    ending = Record()
    ending.include(record.outcomes())
    settings.conclude(ending)
    if not (fail_on_warnings(ending.outcomes()) if settings.strict else ending.outcomes()).ok:
        record.note("nothing was recorded")
        return
    for draft in drafts:
        draft.save(overwrite)
        record.note(f"recorded {counted(draft.rows, draft.noun)} in {draft.path}")


@job("golden update", UpdateSettings)
def golden_update(settings: UpdateSettings, record: Record) -> None:
    """List what has changed since golden files were recorded, and record them again."""
    files = [file for path in paths_in(settings.golden) for file in golden_files_in(path)]
    story = Path(settings.story) if settings.story else None
    assets = _assets(settings)
    if story and len(files) > 1:
        raise JobError("--story goes with one golden file")
    with ExitStack() as stack, open_job(settings, record) as context:
        _certify(context, record)
        declared = replace(settings, ignore=()).tolerances()
        never_compared = Tolerances(declared.ignore, checksum=declared.checksum)
        drafts = []
        for path in files:
            with record.catching_errors():
                file = stack.enter_context(SpooledTemporaryFile(DRAFT_BYTES_IN_MEMORY))
                golden = open_for(context, path)
                program = context.family.prepare(story or golden.program_path)
                engines = (
                    without_unfinished(context, record) if golden.header.holds_cases else context
                )
                update = Update(engines, golden, program, never_compared, settings.accept, assets)
                if draft := update.draft(record, file):
                    if settings.accept and not context.family.frozen:
                        _consult_reference(settings, update, record)
                    drafts.append(draft)
                    _audit(engines.runner(program), draft.sampling, record)
        _save_if_passed(settings, record, drafts, overwrite=True)


def _consult_reference(settings: UpdateSettings, update: Update, record: Record) -> None:
    """Guard against accepting a port's bugs, if `--engine` left out the family's first engine.

    Raises JobError if that engine still gives the recorded results, and the chosen ones do not.
    """
    config, path, chosen = settings.config_file(), update.golden.path, update.context.pool.names
    for name, spec in takewhile(
        lambda each: each[0] not in chosen, read_config(config).items() if config else ()
    ):
        holds, alone = False, replace(settings, engines=[name])
        # An engine that does not start here may be of any family, so it gets the warning.
        if spec.restartable:
            with Record().catching_errors() as unreported, open_job(alone, unreported) as context:
                if context.family.name != update.context.family.name:
                    continue
                holds = replace(update, context=context).rows_hold()
        if holds and not update.rows_hold():
            raise JobError(
                f"{path}: not updated: {name}, which {config} lists first, still gives the recorded"
                f" results, so mend {listed(chosen)}. If the game was meant to change, change"
                f" {name} too, or list {chosen[0]} first"
            )
        message = f"{name}, which {config} lists first, had no part in updating {path}"
        fix = f"add --engine {name}, so that a bug of {listed(chosen)} cannot be recorded"
        record.warn(warning("reference-left-out", message, fix))
        return


def _audit(runner: Runner, sampling: Sampling, record: Record) -> None:
    """Audit the checksum of an update that is otherwise sound, as `golden record` would."""
    if runner.comparator.tolerances.checksum and record.outcomes().ok:
        runner.load_or_abort()  # The update may have left the old program loaded.
        guard_checksum(runner, None, sampling.seed, sampling.max_steps, record)


def _certify(context: JobContext, record: Record) -> None:
    context.pool.restart()  # The suite starts processes of its own.
    specs = [engine.spec for engine in context.pool.engines]
    timeout = context.pool.client.timeout
    if not context.family.certify(specs, timeout, record.child(failures_only)):
        raise JobError("nothing was recorded: an engine must pass the spec's own cases first")
