from typing import Annotated

from typer import Option

from ..engines.session import DEFAULT_TIMEOUT
from ..jobs.faults import faults
from . import options
from .app import app
from .output import conclude


@app.command("faults")
def command(
    only: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="A fault, a rule or a wildcard to run alone (repeatable)."),
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Engines to try at once. By default, one a core.")
    ] = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    json: options.Json = None,
) -> None:
    """Prove that the suite catches and names each catalogued mistake."""
    conclude("faults", lambda: faults(only=only or (), jobs=jobs, timeout=timeout), json=json)
