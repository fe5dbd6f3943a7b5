"""The commands that copy files for the user to build on. They give no report."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ..errors import JobError
from ..families.story.new_port import LANGUAGES, new_port
from ..files import atomic_write, file_errors
from ..resources import INSTALLED, ROOT, typescript_build
from ..text import command_line, printable

KITS = ROOT / "kits"
KIT_LANGUAGES = sorted(usage.parent.name for usage in KITS.glob("*/usage.txt"))
PATH = click.Path(path_type=Path, readable=False)


@click.command("new-port")
@click.argument("language", help=f"One of {', '.join(LANGUAGES)}.")
@click.argument("directory", type=PATH, metavar="DIR", help="A new or empty directory.")
def new_port_command(language: str, directory: Path) -> None:
    """Start a port: a project that already speaks the protocol, with a copy of the spec."""
    with _exit_on_error():
        new_port(language, directory)
    folder = str(directory)
    enter = command_line(["cd", f"./{folder}" if folder.startswith("-") else folder])
    click.echo(f"Started a {language} port in {printable(folder)}, with the spec in spec/.")
    click.echo(f"Next, let the suite name the first op to write:\n  {enter}\n  twinstep check")


@click.command("kit")
@click.argument("directory", type=PATH, metavar="DIR", help="A folder for the kit.")
@click.option(
    "--language", default="javascript", metavar="L", help=f"One of {', '.join(KIT_LANGUAGES)}."
)
def kit_command(directory: Path, language: str) -> None:
    """Copy the source of a language's adapter kit into a folder."""
    with _exit_on_error():
        copy_kit(directory, language)
    usage = (KITS / language / "usage.txt").read_text(encoding="utf-8")
    for line in usage.splitlines():
        click.echo(printable(line.replace("{directory}", directory.as_posix())))


def _kit_files(language: str) -> dict[Path, bytes]:
    if language not in KIT_LANGUAGES:
        raise JobError(f"there is no kit for {language!r}; use one of {', '.join(KIT_LANGUAGES)}")
    # Two kits also serve the built-in engines, and are kept with them.
    if language == "javascript":
        folder = typescript_build() / "kit"
    elif language == "python":
        folder = (ROOT.parents[1] if INSTALLED else ROOT / "py_engine") / "twinstep_kit"
    else:
        folder = KITS / language / "kit"
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def copy_kit(directory: Path, language: str = "javascript") -> None:
    """Write the files that are missing, and nothing at all if another file is in the way."""
    missing, files = {}, _kit_files(language)
    with file_errors(directory, "write"):
        for name, content in files.items():
            target = directory / name
            for folder in (directory / parent for parent in name.parents):
                if folder.exists() and not folder.is_dir():
                    raise JobError(f"{folder}: not a folder")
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
        click.echo(f"error: {printable(str(error))}", err=True)
        raise click.exceptions.Exit(2) from None
