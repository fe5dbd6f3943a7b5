import re
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from ..engines.session import DEFAULT_TIMEOUT
from ..jobs.replay import replay
from . import options
from .app import app
from .output import conclude


@app.command("replay")
def command(
    program: Annotated[Path, Argument(help="A program, or a regression file.")],
    choices: Annotated[list[str] | None, Argument(help="The ids of the choices to take.")] = None,
    engine: options.Engines = None,
    picks: Annotated[
        str,
        Option(metavar="N,N,…", help="After the choices, take offered choice N mod their count."),
    ] = "",
    seed: Annotated[int, Option(metavar="N", help="The run's seed. Stories ignore it.")] = 1,
    rules: options.Rules = None,
    ignore: options.Ignore = None,
    float32: options.Float32 = None,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    json: options.Json = None,
    junit: options.Junit = None,
    html: options.Html = None,
    viewer: options.Viewer = None,
) -> None:
    """Play one run step by step, with the engines side by side."""
    if not re.fullmatch(r"([0-9]{1,10}(,|$))*", picks):
        raise BadParameter("write whole numbers joined by commas", param_hint="--picks")
    job = partial(
        replay,
        program,
        choices or (),
        picks=[int(pick) for pick in picks.split(",") if pick],
        seed=seed,
        engines=engine or (),
        config=config,
        timeout=timeout,
        ignore=ignore or (),
        float32=float32 or (),
        rules=rules or (),
    )
    inputs = [program, config, *(rules or ())]
    conclude("replay", job, inputs=inputs, json=json, junit=junit, html=html, viewer=viewer)
