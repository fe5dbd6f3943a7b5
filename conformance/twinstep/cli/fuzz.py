from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..engines.session import DEFAULT_TIMEOUT
from ..jobs.fuzz import DEFAULT_OUT, DEFAULT_PATHS, DEFAULT_STORIES, fuzz
from ..runs import DEFAULT_SEED
from . import options
from .app import app
from .output import conclude


@app.command("fuzz")
def command(
    engine: options.Engines = None,
    stories: Annotated[
        int, Option(metavar="N", help="How many stories to generate.")
    ] = DEFAULT_STORIES,
    paths: Annotated[
        int, Option(metavar="N", help="How many runs of each story to compare step by step.")
    ] = DEFAULT_PATHS,
    seed: options.Seed = DEFAULT_SEED,
    out: Annotated[
        Path, Option(metavar="DIR", help="Where the shrunk stories of findings are written.")
    ] = DEFAULT_OUT,
    story: Annotated[
        Path | None, Option(metavar="FILE", help="Examine this story instead of generated ones.")
    ] = None,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: options.Jobs = 1,
    shard: options.ShardOption = "1/1",
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    junit: options.Junit = None,
    save_regression: options.SaveRegression = None,
) -> None:
    """Compare engines with the first of them, on generated stories."""
    job = partial(
        fuzz,
        stories=stories,
        paths=paths,
        seed=seed,
        out=out,
        story=story,
        shard=options.parse_shard(shard),
        scheduler=scheduler,
        engines=engine or (),
        config=config,
        timeout=timeout,
        jobs=jobs,
    )
    conclude(
        "fuzz", job, inputs=[story, config], json=json, junit=junit, regression=save_regression
    )
