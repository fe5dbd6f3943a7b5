from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..engines.session import DEFAULT_TIMEOUT
from ..jobs.diff import DEFAULT_EXPLORE, DEFAULT_PATHS, diff
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED
from ..story.exhaustive import DEFAULT_MAX_STATES
from . import options
from .app import app
from .output import conclude


@app.command("diff")
def command(
    programs: Annotated[list[Path], Argument(help="Programs, or folders of them.")],
    engine: options.Engines = None,
    paths: options.Paths = DEFAULT_PATHS,
    seed: options.Seed = DEFAULT_SEED,
    max_steps: options.MaxSteps = DEFAULT_MAX_STEPS,
    final_only: Annotated[
        bool, Option("--final-only", help="Compare the sampled runs' final states alone.")
    ] = False,
    explore: Annotated[
        int | None,
        Option(
            metavar="N",
            help=f"Runs for the explorer, after the sampled ones. By default {DEFAULT_EXPLORE},"
            " or 0 with --final-only.",
        ),
    ] = None,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Also take every choice in every state of a story.")
    ] = False,
    max_states: Annotated[
        int, Option(metavar="N", help="The most states that --exhaustive visits.")
    ] = DEFAULT_MAX_STATES,
    rules: options.Rules = None,
    ignore: options.Ignore = None,
    float32: options.Float32 = None,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: Annotated[
        int | None,
        Option(
            metavar="N", help="Processes for each engine. By default 1, or up to 3 in a large job."
        ),
    ] = None,
    shard: options.ShardOption = "1/1",
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    junit: options.Junit = None,
    html: options.Html = None,
    save_regression: options.SaveRegression = None,
) -> None:
    """Compare engines with the first of them, on your own programs."""
    job = partial(
        diff,
        programs,
        paths=paths,
        seed=seed,
        max_steps=max_steps,
        final_only=final_only,
        explore=explore,
        exhaustive=exhaustive,
        max_states=max_states,
        shard=options.parse_shard(shard),
        scheduler=scheduler,
        engines=engine or (),
        config=config,
        timeout=timeout,
        jobs=jobs,
        ignore=ignore or (),
        float32=float32 or (),
        rules=rules or (),
    )
    inputs = [*programs, config, *(rules or ())]
    conclude(
        "diff",
        job,
        inputs=inputs,
        json=json,
        junit=junit,
        html=html,
        regression=save_regression,
    )
