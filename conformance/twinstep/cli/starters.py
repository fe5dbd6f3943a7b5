"""The commands that copy files for the user to build on. They give no report."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from ..errors import JobError
from ..families.story.new_port import LANGUAGES, new_port
from ..files import atomic_write, file_errors
from ..resources import typescript_build
from ..text import command_line, printable


def new_port_command(
    language: Annotated[str, Argument(help=f"One of {', '.join(LANGUAGES)}.")],
    directory: Annotated[Path, Argument(metavar="DIR", help="A new or empty directory.")],
) -> None:
    """Start a port: a project that already speaks the protocol, with a copy of the spec."""
    with _exit_on_error():
        new_port(language, directory)
    folder = str(directory)
    enter = command_line(["cd", f"./{folder}" if folder.startswith("-") else folder])
    typer.echo(f"Started a {language} port in {printable(folder)}, with the spec in spec/.")
    typer.echo(f"Next, let the suite name the first op to write:\n  {enter} && twinstep check")


def kit_command(
    directory: Annotated[Path, Argument(metavar="DIR", help="A folder for the kit.")],
) -> None:
    """Copy the adapter kit for JavaScript and TypeScript into a folder."""
    with _exit_on_error():
        copy_kit(directory)
    typer.echo(printable(f"The kit is in place. Import serveGame from {directory / 'index.js'}."))


def copy_kit(directory: Path) -> None:
    """Write the files that are missing, and nothing at all if another file is in the way."""
    missing = {}
    with file_errors(directory, "write"):
        if directory.exists() and not directory.is_dir():
            raise JobError(f"{directory}: not a folder")
        for source in sorted((typescript_build() / "kit").iterdir()):
            target, content = directory / source.name, source.read_bytes()
            if not (target.exists() or target.is_symlink()):
                missing[target] = content
            elif not (target.is_file() and target.read_bytes() == content):
                raise JobError(
                    f"{target} is not this kit's file, so nothing was written."
                    " Name a new folder, or delete an older kit first"
                )
    for target, content in missing.items():
        with atomic_write(target, overwrite=False) as file:
            file.write(content)


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except JobError as error:
        typer.echo(f"error: {printable(str(error))}", err=True)
        raise typer.Exit(2) from None
