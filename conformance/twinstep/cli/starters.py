"""The commands that copy files for the user to build on. They give no report."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ..errors import JobError
from ..families.story.new_port import LANGUAGES, new_port
from ..files import file_errors
from ..text import command_line, printable
from .copying import KIT_LANGUAGES, KITS, kit_files, write_missing
from .help import Command

PATH = click.Path(path_type=Path, readable=False)


@click.command("init", Command, example=["init --language python --language java"])
@click.option(
    "--language",
    "languages",
    multiple=True,
    metavar="L",
    help="An engine in python, javascript or java. Repeatable. By default the first two.",
)
def init_command(languages: tuple[str, ...]) -> None:
    """Set up the current folder for `twinstep check`, and for CI."""
    from .project_starter import set_up  # Slow to import, and `--help` does not need it.

    with _exit_on_error(), file_errors(Path(), "set up"):
        lines = set_up(languages)
    for line in lines:
        click.echo(printable(line))


@click.command("new-port", Command, example=["new-port rust my-port"])
@click.argument("language", help=f"One of {', '.join(LANGUAGES)}.")
@click.argument("directory", type=PATH, metavar="DIR", help="A new or empty directory.")
def new_port_command(language: str, directory: Path) -> None:
    """Start a story engine in another language, with a copy of the spec."""
    with _exit_on_error():
        new_port(language, directory)
    folder = str(directory)
    enter = command_line(["cd", f"./{folder}" if folder.startswith("-") else folder])
    click.echo(f"Started a {language} port in {printable(folder)}, with the spec in spec/.")
    click.echo(f"Next, let the suite name the first op to write:\n  {enter}\n  twinstep check")


@click.command("kit", Command, example=["kit twinstep_kit --language python"])
@click.argument("directory", type=PATH, metavar="DIR", help="A folder for the kit.")
@click.option(
    "--language",
    default="javascript",
    metavar="L",
    help=f"One of {', '.join(KIT_LANGUAGES)}. By default javascript.",
)
def kit_command(directory: Path, language: str) -> None:
    """Copy the source of a language's adapter kit into a folder."""
    with _exit_on_error():
        copy_kit(directory, language)
    usage = (KITS / language / "usage.txt").read_text(encoding="utf-8")
    for line in usage.splitlines():
        click.echo(printable(line.replace("{directory}", directory.as_posix())))


def copy_kit(directory: Path, language: str = "javascript") -> None:
    files = {directory / name: content for name, content in kit_files(language).items()}
    write_missing(files, "this kit", "Name a new folder, or delete an older kit first")


@contextmanager
def _exit_on_error() -> Iterator[None]:
    try:
        yield
    except JobError as error:
        click.echo(f"error: {printable(str(error))}", err=True)
        raise click.exceptions.Exit(2) from None
