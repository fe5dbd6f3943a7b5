from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ..engines.session import DEFAULT_TIMEOUT
from ..jobs.golden import DEFAULT_PATHS, golden_record, golden_update
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED
from . import options
from .app import app
from .output import conclude

group = Typer(help="Record runs, and bring recorded files up to date.")
app.add_typer(group, name="golden")


@group.command()
def record(
    program: Annotated[
        Path, Argument(metavar="STORY", help="A story, or another family's program.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The golden file, which must not exist yet.")],
    engine: options.Engines = None,
    paths: options.Paths = DEFAULT_PATHS,
    strategy: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For a story: random (the default), deterministic, greedy or cover.",
        ),
    ] = None,
    seed: options.Seed = DEFAULT_SEED,
    max_steps: options.MaxSteps = DEFAULT_MAX_STEPS,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: options.Jobs = 1,
    json: options.Json = None,
) -> None:
    """Record runs on which all the engines agree."""
    job = partial(
        golden_record,
        program,
        out,
        paths=paths,
        strategy=strategy,
        seed=seed,
        max_steps=max_steps,
        engines=engine or (),
        config=config,
        timeout=timeout,
        jobs=jobs,
    )
    conclude("golden record", job, inputs=[program, out, config], json=json)


@group.command()
def update(
    files: Annotated[
        list[Path] | None,
        Argument(help="Golden files, or folders of them. By default the current folder."),
    ] = None,
    golden: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A golden file, named as for check.")
    ] = None,
    story: Annotated[
        Path | None,
        Option(metavar="FILE", help="The program, if it has moved since the recording."),
    ] = None,
    accept: Annotated[
        bool,
        Option("--accept", help="Accept changed results of an unchanged program. Not for stories."),
    ] = False,
    engine: options.Engines = None,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: options.Jobs = 1,
    json: options.Json = None,
) -> None:
    """Show what has changed in a program's logic, and re-record."""
    paths = [*(files or ()), *(golden or ())] or [Path()]
    job = partial(
        golden_update,
        paths,
        story=story,
        accept=accept,
        engines=engine or (),
        config=config,
        timeout=timeout,
        jobs=jobs,
    )
    conclude("golden update", job, inputs=[*paths, story, config], json=json)
