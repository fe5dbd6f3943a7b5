"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from ..findings import Shard

Engines = Annotated[
    list[str] | None,
    Option(
        "--engine",
        metavar="NAME[=COMMAND]",
        help="An engine (repeatable). By default those in twinstep.toml, or python and typescript.",
    ),
]
Config = Annotated[
    Path | None,
    Option(metavar="FILE", help="Where engines are declared. By default ./twinstep.toml."),
]
Timeout = Annotated[float, Option(metavar="SECONDS", help="How long to wait for one reply.")]
Jobs = Annotated[int, Option(metavar="N", help="Processes to run for each engine.")]
Paths = Annotated[int, Option(metavar="N", help="How many runs to sample.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of the sample, from 1 to 2147483646.")]
MaxSteps = Annotated[int, Option(metavar="N", help="The most choices that a run takes.")]
Ignore = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Do not compare this field (repeatable; * is a wildcard)."),
]
Float32 = Annotated[
    list[str] | None,
    Option(metavar="FIELD", help="Compare this field as a 32-bit float (repeatable)."),
]
Rules = Annotated[
    list[Path] | None, Option(metavar="FILE.py", help="Behaviour rules to check (repeatable).")
]
ShardOption = Annotated[
    str,
    Option("--shard", metavar="I/N", help="Do part I of N; join the parts with `twinstep merge`."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the units of work on this Dask cluster.")
]
Json = Annotated[Path | None, Option("--json", metavar="FILE", help="Write the report as JSON.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write the report as JUnit XML.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Write the report as one HTML page.")]
Viewer = Annotated[
    Path | None, Option(metavar="FILE.js", help="A script that draws each step on the --html page.")
]
SaveRegression = Annotated[
    Path | None,
    Option(metavar="FILE", help="Add the shrunk failures to this file, for replay and check."),
]


def parse_shard(text: str) -> Shard:
    numbers = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise BadParameter("write I/N, where I is from 1 to N", param_hint="--shard")
    return Shard(int(numbers[1]), int(numbers[2]))
