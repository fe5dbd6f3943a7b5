from pathlib import Path
from typing import Annotated

from typer import Option

from ..engines.session import DEFAULT_TIMEOUT
from ..files import read_text
from ..findings import Report
from ..jobs.check import check
from . import options
from .app import app
from .output import conclude


@app.command("check")
def command(
    engine: options.Engines = None,
    golden: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Check this recorded file instead of the suite (repeatable)."),
    ] = None,
    story: Annotated[
        Path | None, Option(metavar="FILE", help="The program that --golden was recorded from.")
    ] = None,
    regression: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Replay these saved failures, not the suite (repeatable)."),
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="A case, a rung or a wildcard to run alone (repeatable)."),
    ] = None,
    known_failures: Annotated[
        Path | None, Option(metavar="FILE", help="Cases that must still fail, one a line.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on advisory cases too.")] = False,
    ignore: options.Ignore = None,
    float32: options.Float32 = None,
    rules: options.Rules = None,
    config: options.Config = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    jobs: options.Jobs = 1,
    shard: options.ShardOption = "1/1",
    json: options.Json = None,
    junit: options.Junit = None,
    html: options.Html = None,
) -> None:
    """Check engines against the built-in suite, or your own golden or regression files."""
    part = options.parse_shard(shard)

    def job() -> Report:
        return check(
            story=story,
            golden=golden or None,
            regression=regression or None,
            only=only or (),
            known_failures=_listed(known_failures) if known_failures else (),
            strict=strict,
            shard=part,
            engines=engine or (),
            config=config,
            timeout=timeout,
            jobs=jobs,
            ignore=ignore or (),
            float32=float32 or (),
            rules=rules or (),
        )

    inputs = [story, known_failures, config, *(golden or ()), *(regression or ()), *(rules or ())]
    conclude("check", job, inputs=inputs, json=json, junit=junit, html=html)


def _listed(path: Path) -> list[str]:
    lines = (line.partition("#")[0].strip() for line in read_text(path).splitlines())
    return [line for line in lines if line]
