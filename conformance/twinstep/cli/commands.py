"""The commands. A job's command is made from its settings, so that each option is declared once."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields
from inspect import Parameter, Signature
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import typer

import twinstep

from ..jobs.job import SETTINGS, Option
from ..model import Report
from .output import run_and_exit
from .starters import kit_command, new_port_command

TOLERANCES = ("ignore", "float32", "ulps", "within", "rules")


class Command(NamedTuple):
    outputs: str = ""
    """The files that it can write, besides --json."""
    without: Sequence[str] = ()
    """Shared settings that make no sense for it."""


COMMANDS = {
    "check": Command("junit html", ["shrink"]),
    "diff": Command("junit html save_regression"),
    "compare": Command("junit html"),
    "selfcheck": Command("junit html save_regression"),
    "replay": Command("junit html viewer", ["jobs"]),
    "golden record": Command(),
    "golden update": Command(),
    "explore": Command("html viewer save_regression"),
    "fuzz": Command("junit save_regression", [*TOLERANCES, "shrink"]),
    "merge": Command("junit html"),
    "lint": Command(),
    "sample": Command("html"),
    "faults": Command(),
}
OUTPUTS = {
    "json": Option("Write the report as JSON.", "FILE"),
    "junit": Option("Write the report as JUnit XML.", "FILE"),
    "html": Option("Write the report as one HTML page.", "FILE"),
    "viewer": Option("A script that draws each step on the --html page.", "FILE.js"),
    "save_regression": Option(
        "Add the shrunk failures to this file, for replay and check.", "FILE"
    ),
}
MORE_GOLDEN = Option("A golden file, named as for check.", "FILE", many=True, flag="--golden")


def application(first_word: str | None) -> typer.Typer:
    """Only the command that was asked for is imported, so that it does not wait for the others."""
    app = typer.Typer(
        help="Show that engines in different languages reach the same state, or say where and why"
        " not.",
        epilog="Exit status: 0 all agree, 1 a finding, 2 the job could not be done.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_global_options,
    )
    groups = {
        "": app,
        "golden": typer.Typer(help="Record runs, and bring recorded files up to date."),
    }
    app.add_typer(groups["golden"], name="golden")
    for name in [name for name in COMMANDS if name.split()[0] == first_word] or COMMANDS:
        group, _, word = name.rpartition(" ")
        groups[group].command(word)(_job_command(name))
    app.command("new-port")(new_port_command)
    app.command("kit")(kit_command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # Slow to import.

        print(f"twinstep {version('twinstep')}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_show_version, is_eager=True, help="Show the version."
)


def _global_options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def _job_command(name: str) -> Callable[..., None]:
    run = getattr(twinstep, name.replace(" ", "_"))
    command = COMMANDS[name]
    # The job's own settings come first in its help, and the shared ones after them.
    own = SETTINGS[name].__annotations__
    settings = sorted(fields(SETTINGS[name]), key=lambda each: each.name not in own)
    declared = {
        each.name: (each.metadata["option"], each.default)
        for each in settings
        if each.metadata and each.name not in command.without
    }
    outputs = ["json", *command.outputs.split()]
    declared |= {output: (OUTPUTS[output], None) for output in outputs}
    if name == "golden update":
        declared["more_golden"] = (MORE_GOLDEN, None)

    def call(**typed: Any) -> None:
        files = {output: typed.pop(output) for output in outputs}
        if more := typed.pop("more_golden", None):
            typed["golden"] = [*(typed["golden"] or ()), *more]
        given = {key: value for key, value in typed.items() if value not in (None, [])}

        def job() -> Report:
            parsers = {key: declared[key][0].parse for key in given}
            values = given | {key: parse(given[key]) for key, parse in parsers.items() if parse}
            if "trace" in own:
                values["trace"] = files["html"] is not None
            return cast(Report, run(**values))

        values = chain.from_iterable(v if isinstance(v, list) else [v] for v in given.values())
        run_and_exit(name, job, [value for value in values if isinstance(value, Path)], **files)

    call.__doc__ = run.__doc__
    vars(call)["__signature__"] = Signature([_parameter(key, *d) for key, d in declared.items()])
    return call


def _parameter(name: str, option: Option, default: Any) -> Parameter:
    kind: Any = {"": bool, "N": int, "SECONDS": float}.get(option.metavar, str)
    if option.metavar.startswith(("FILE", "DIR")):
        kind = Path
    help_text = option.help
    if option.flag == "":
        info = typer.Argument(help=help_text, metavar=name.upper() + "..." * option.many)
    else:
        help_text += " Repeatable." * option.many
        flag = option.flag or f"--{name.replace('_', '-')}"
        info = typer.Option(flag, help=help_text, metavar=option.metavar or None)
    if option.many or option.parse:  # Left out, it takes the job's own default.
        kind, default = list[kind] if option.many else kind, default if default is MISSING else None
    default = Parameter.empty if default is MISSING else default
    annotation: Any = Annotated[kind | None if default is None else kind, info]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
