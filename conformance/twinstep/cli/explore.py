from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..engines.session import DEFAULT_TIMEOUT
from ..jobs.explore import explore
from ..runs import DEFAULT_SEED
from ..search.explorer import DEFAULT_EXTEND
from . import options
from .app import app
from .output import conclude

Paths = Annotated[
    int | None, Option(metavar="N", help="How many new runs to make: 2,000, unless --time is set.")
]
Time = Annotated[float | None, Option(metavar="SECONDS", help="Stop after this long.")]
Until = Annotated[str | None, Option(metavar="ENDING", help="Stop once this ending is reached.")]
MaxSteps = Annotated[
    int | None, Option(metavar="N", help="The longest run: by default 200 choices or 3,600 frames.")
]
Score = Annotated[
    list[str] | None,
    Option(
        metavar="NAME,...",
        help="Variables to maximise, highest tier first (repeatable). -NAME minimises one, "
        "and @steps is the run's length.",
    ),
]
Death = Annotated[
    list[str] | None, Option(metavar="ENDING", help="An ending that counts as dead (repeatable).")
]
Select = Annotated[
    str, Option(metavar="weighted|best|uniform", help="How to select the paths to resume.")
]
Resume = Annotated[
    str | None,
    Option(
        metavar="end|LOW,MODE,HIGH",
        help="Where to resume a path: by default 0.6,0.98,1 of its length with --score, else end.",
    ),
]
Backtrack = Annotated[
    int | None,
    Option(metavar="N", help="Steps to drop before a death: by default 1 choice or 30 frames."),
]
Extend = Annotated[int, Option(metavar="N", help="The most new steps that a try adds to a path.")]
Moves = Annotated[
    list[str] | None,
    Option(
        "--move",
        metavar="BUTTONS:FRAMES,...[@WEIGHT]",
        help="A scripted move to mix with random buttons (repeatable): right:8,right+jump:12@2.",
    ),
]
Population = Annotated[
    Path | None, Option(metavar="FILE", help="Continue from this file, and save the search in it.")
]


@app.command("explore")
def command(
    program: Annotated[Path, Argument(help="A story, or another family's program.")],
    engine: options.Engines = None,
    paths: Paths = None,
    time: Time = None,
    until: Until = None,
    seed: options.Seed = DEFAULT_SEED,
    max_steps: MaxSteps = None,
    score: Score = None,
    death: Death = None,
    select: Select = "weighted",
    resume: Resume = None,
    backtrack: Backtrack = None,
    extend: Extend = DEFAULT_EXTEND,
    move: Moves = None,
    population: Population = None,
    rules: options.Rules = None,
    ignore: options.Ignore = None,
    float32: options.Float32 = None,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: options.Jobs = 1,
    json: options.Json = None,
    html: options.Html = None,
    viewer: options.Viewer = None,
    save_regression: options.SaveRegression = None,
) -> None:
    """Search for deep states, comparing the engines and checking rules on every run."""
    job = partial(
        explore,
        program,
        paths=paths,
        time=time,
        until=until,
        seed=seed,
        max_steps=max_steps,
        score=score or (),
        death=death or (),
        select=select,
        resume=resume,
        backtrack=backtrack,
        extend=extend,
        moves=move or (),
        population=population,
        trace=html is not None,
        engines=engine or (),
        config=config,
        timeout=timeout,
        jobs=jobs,
        ignore=ignore or (),
        float32=float32 or (),
        rules=rules or (),
    )
    conclude(
        "explore",
        job,
        inputs=[program, population, config, *(rules or ())],
        json=json,
        html=html,
        viewer=viewer,
        regression=save_regression,
    )
