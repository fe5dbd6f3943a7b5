"""Commands that show a finding again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from ..engines.client import DEFAULT_TIMEOUT
from ..engines.pool import EnginePool
from ..errors import JobError
from ..files import write_file
from ..formats.runs import write_run_file
from ..model import Condition, Finding, Run, sha256
from ..running.runner import Runner
from ..text import command_line

RUNS_FOLDER = Path("twinstep-runs")
MOST_CHARACTERS_OF_A_RUN = 2_000


def rerun_command(
    job: str, *options: str, pool: EnginePool | None = None, arguments: Sequence[str] = ()
) -> str:
    """Write a command to paste into a shell. `pool` adds the words that select its engines."""
    engines: list[str] = []
    for own in (engine.spec.options for engine in pool.engines) if pool else ():
        engines += own[2:] if own[:1] == ("--config",) and "--config" in engines else own
    if pool and pool.client.timeout != DEFAULT_TIMEOUT:
        engines.append(f"--timeout={pool.client.timeout:g}")
    words = [*arguments, *engines, *options]
    if any(argument.startswith("-") for argument in arguments):
        words = [*engines, *options, "--", *arguments]
    return command_line(["twinstep", *job.split(), *words])


def replay_command(runner: Runner, run: Run, allow_refusal: bool = False) -> str:
    choices, options = _words_for(runner, run)
    options = [*runner.options, *options, *(["--allow-refusal"] if allow_refusal else [])]
    arguments = [runner.program.name, *choices]
    return rerun_command("replay", *options, pool=runner.pool, arguments=arguments)


def _words_for(runner: Runner, run: Run) -> tuple[Sequence[str], list[str]]:
    """List the arguments and options that give the run, which goes to a file if it is long."""
    picks = ",".join(map(str, run.picks))
    if len(" ".join(run.choices) + picks) > MOST_CHARACTERS_OF_A_RUN:
        values = [*map(runner.inputs.recorded_value, run.choices)]
        # Where nothing can be written, a long command is better than none.
        with suppress(JobError):
            path = write_run_file(RUNS_FOLDER, values, [*map(int, run.picks)], run.seed)
            return (), ["--runs", path.as_posix()]
    seed = ["--seed", str(run.seed)] if run.seed != 1 else []
    return run.choices, [*seed, *(["--picks", picks] if picks else [])]


def with_replay_command(runner: Runner, finding: Finding) -> Finding:
    run = runner.inputs.storable(Run(finding.choices or (), finding.picks or (), finding.run_seed))
    if finding.picks and not run.picks:
        finding = finding.but(choices=[*run.choices], picks=None)
    # A mended engine may refuse the last choice: the bug was that it took it, or offered it.
    about_refusal = finding.field in ("error", "choices") or finding.kind in ("rule", "protocol")
    allow = about_refusal and bool(run.choices) and not run.picks
    if finding.condition:
        options = [*runner.options, "--condition", _word_for(finding.condition)]
        runner, allow = replace(runner.only([finding.engine]), options=options), False
    return finding.but(reproduce=replay_command(runner, run, allow))


def _word_for(condition: Condition) -> str:
    data = msgspec.json.encode(condition)
    if len(data) > MOST_CHARACTERS_OF_A_RUN:
        with suppress(JobError):
            write_file(path := RUNS_FOLDER / f"{sha256(data)[-12:]}.condition", data + b"\n")
            return path.as_posix()
    return data.decode()
