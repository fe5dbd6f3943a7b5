"""Making a job's command from its settings, so that each option is declared once."""

from collections.abc import Sequence
from dataclasses import MISSING, fields
from itertools import chain
from pathlib import Path
from typing import Any, cast

import click

import twinstep

from ..files import from_home
from ..job_support.job import SETTINGS, Option
from ..model import Report
from .help import Command
from .output import run_and_exit

OUTPUTS = {
    "json": Option("Write the report as JSON.", "FILE"),
    "junit": Option("Write the report as JUnit XML.", "FILE"),
    "html": Option("Write the report as one HTML page.", "FILE"),
    "viewer": Option("A script that draws each step on the --html page.", "FILE.js"),
    "save_regression": Option(
        "Add the shrunk failures to this file, for replay and check.", "FILE"
    ),
}


def job_command(
    name: str,
    example: Sequence[str],
    main: Sequence[str],
    writes: Sequence[str],
    without: Sequence[str],
) -> click.Command:
    """Import a job and make its command. The other arguments are those of a `ListedJob`."""
    run = getattr(twinstep, name.replace(" ", "_"))
    # The job's own settings come first in its help, and the shared ones after them.
    own = SETTINGS[name].__annotations__
    settings = sorted(fields(SETTINGS[name]), key=lambda each: each.name not in own)
    declared = {
        each.name: (each.metadata["option"], each.default)
        for each in settings
        if each.metadata and each.name not in without
    }
    declared["verbose"] = declared.pop("verbose")  # Listed with the other options of the output.
    outputs = ["json", *writes]
    declared |= {output: (OUTPUTS[output], None) for output in outputs}

    def call(**typed: Any) -> None:
        files = {output: typed.pop(output) for output in outputs}
        # What is left out takes the job's own default.
        given = {key: value for key, value in typed.items() if value not in (None, ())}

        def job() -> Report:
            parsers = {key: declared[key][0].parse for key in given}
            values = given | {key: parse(given[key]) for key, parse in parsers.items() if parse}
            if "trace" in own:
                values["trace"] = files["html"] is not None
            return cast(Report, run(**values))

        values = chain.from_iterable(v if isinstance(v, tuple) else [v] for v in given.values())
        inputs = [value for value in values if isinstance(value, Path)]
        run_and_exit(name, job, inputs, verbose=typed["verbose"], **files)

    parameters = [_parameter(key, option, default) for key, (option, default) in declared.items()]
    return Command(
        name.split()[-1], example, main, callback=call, params=parameters, help=run.__doc__
    )


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(from_home(str(value)), param, ctx)


def _parameter(name: str, option: Option, default: Any) -> click.Parameter:
    kind: Any = {"": bool, "N": int, "SECONDS": float}.get(option.metavar, str)
    if option.metavar.startswith(("FILE", "DIR")):
        kind = _Path(path_type=Path, readable=False)
    required = default is MISSING
    if option.flag == "":
        count = -1 if option.many else 1
        return click.Argument([name], required, type=kind, nargs=count, help=option.help)
    help_text = f"{option.help} Repeatable." if option.many else option.help
    if type(default) in (int, float, str):
        help_text += f" [default: {default}]"
    flag = option.flag or f"--{name.replace('_', '-')}"
    if kind is bool:
        return click.Option([flag, name], is_flag=True, help=help_text)
    return click.Option(
        [flag, name],
        type=kind,
        metavar=option.metavar,
        multiple=option.many,
        required=required,
        help=help_text,
    )
