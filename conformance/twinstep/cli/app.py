"""The Typer application that each command's module adds itself to."""

from importlib.metadata import version
from typing import Annotated

import typer

app = typer.Typer(
    help="Show that engines in different languages reach the same state, or say where and why not.",
    epilog="Exit status: 0 all agree, 1 a finding, 2 the job could not be done.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"twinstep {version('twinstep')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
