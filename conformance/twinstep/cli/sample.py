from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..jobs.sample import sample
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED
from . import options
from .app import app
from .output import conclude


@app.command("sample")
def command(
    story: Annotated[Path, Argument(help="A story.")],
    strategy: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="deterministic, random, greedy or cover (repeatable). By default all four.",
        ),
    ] = None,
    paths: Annotated[
        list[int] | None,
        Option(metavar="N", help="How many paths a row has (repeatable). By default 10 and 200."),
    ] = None,
    seed: options.Seed = DEFAULT_SEED,
    max_steps: options.MaxSteps = DEFAULT_MAX_STEPS,
    require_coverage: Annotated[
        bool,
        Option("--require-coverage", help="Exit 1 unless some row reaches the story's target."),
    ] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the table as CSV.")] = None,
    json: options.Json = None,
    html: options.Html = None,
) -> None:
    """Show how much of a story each strategy walks.

    Strategies are samplers and the figures are structural proxies: neither models a player or
    measures a story's quality.
    """
    job = partial(
        sample,
        story,
        strategies=strategy or (),
        paths=paths or (),
        seed=seed,
        max_steps=max_steps,
        require_coverage=require_coverage,
        csv=csv,
    )
    conclude("sample", job, inputs=[story, csv], json=json, html=html)
