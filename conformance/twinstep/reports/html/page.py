"""The page: its templates, its inlined files, and the policy that lets nothing else run."""

import base64
import hashlib
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...families.story.sampling.tables import figures_table
from ...files import read_text
from ...model.report import Report
from ...resources import spec_rules
from ...text import clipped, command_line, counted, printable, quoted
from ..wording import coverage_line, verdict_line
from .charts import coverage_curve, endings_chart, lengths_chart
from .graphs import graphs_of
from .layout import draw
from .matrix import matrix_of
from .player import player_of
from .sides import steps_side_by_side, values_side_by_side

HERE = Path(__file__).parent
SCRIPTS = ("graph.js", "player.js")


def render_html(report: Report, viewer: Path | None = None) -> bytes:
    """`viewer` is a script that defines `draw(context, step, program)` for the step player."""
    style = read_text(HERE / "assets" / "page.css")
    files = [*([viewer] if viewer else []), *(HERE / "assets" / name for name in SCRIPTS)]
    scripts = [_inlined(read_text(file)) for file in files]
    graphs, graph_notes = graphs_of(report)
    page = _templates().get_template("page.html")
    return page.render(
        report=report,
        policy=_policy(_inlined(style), scripts),
        style=_inlined(style),
        scripts=scripts,
        matrix=matrix_of(report.cases),
        drawings=[draw(graph) for graph in graphs],
        graph_notes=graph_notes,
        players=[player_of(trace, drawn=viewer is not None) for trace in report.traces],
        rules=spec_rules(),
    ).encode()


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for function in (
        clipped,
        command_line,
        counted,
        coverage_curve,
        coverage_line,
        endings_chart,
        figures_table,
        lengths_chart,
        printable,
        quoted,
        steps_side_by_side,
        values_side_by_side,
        verdict_line,
    ):
        templates.filters[function.__name__] = function
    return templates


def _visible(value: object) -> object:
    """Autoescape stops markup. This stops control characters, which hide or reorder text."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(printable, value.split("\n")))
    return value


def _inlined(source: str) -> Markup:
    """Source that cannot end its element, in the form in which a browser will hash it."""
    source = re.sub("\r\n?", "\n", source).replace("\0", "\ufffd")
    return Markup(re.sub("<(?=/script|!--)", r"\\x3C", source, flags=re.IGNORECASE))


def _policy(style: Markup, scripts: list[Markup]) -> str:
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {' '.join(map(_hash, scripts))};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
