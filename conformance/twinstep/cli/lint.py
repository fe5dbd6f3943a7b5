from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..jobs.lint import lint
from . import options
from .app import app
from .output import conclude


@app.command("lint")
def command(
    stories: Annotated[list[Path], Argument(help="Stories.")],
    strict: Annotated[bool, Option("--strict", help="Exit 1 if there is a warning.")] = False,
    json: options.Json = None,
) -> None:
    """List the errors in stories, and warn of what is valid but probably a mistake."""
    conclude("lint", partial(lint, stories, strict=strict), inputs=stories, json=json)
