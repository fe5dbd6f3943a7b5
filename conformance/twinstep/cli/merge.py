from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument

from ..jobs.merge import merge
from . import options
from .app import app
from .output import conclude


@app.command("merge")
def command(
    reports: Annotated[list[Path], Argument(help="The --json report of every shard.")],
    json: options.Json = None,
    junit: options.Junit = None,
    html: options.Html = None,
) -> None:
    """Join the reports of a job's shards. A missing shard is an error."""
    conclude("merge", partial(merge, reports), inputs=reports, json=json, junit=junit, html=html)
