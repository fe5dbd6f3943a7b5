from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from ..errors import JobError
from ..story.new_port import LANGUAGES, new_port
from ..text import command_line, printable
from .app import app


@app.command("new-port")
def command(
    language: Annotated[str, Argument(help=f"One of {', '.join(LANGUAGES)}.")],
    directory: Annotated[Path, Argument(metavar="DIR", help="A new or empty directory.")],
) -> None:
    """Start a port: a project that already speaks the protocol, with a copy of the spec."""
    try:
        new_port(language, directory)
    except JobError as error:
        typer.echo(f"error: {printable(str(error))}", err=True)
        raise typer.Exit(2) from None
    folder = str(directory)
    enter = command_line(["cd", f"./{folder}" if folder.startswith("-") else folder])
    typer.echo(f"Started a {language} port in {printable(folder)}, with the spec in spec/.")
    typer.echo(f"Next, let the suite name the first op to write:\n  {enter} && twinstep check")
