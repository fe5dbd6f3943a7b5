"""The page: its templates, its inlined files, and the policy that lets nothing else run."""

import base64
import hashlib
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from msgspec.structs import asdict

from ...families.story.sampling.tables import figures_table
from ...files import read_text
from ...model import Report, Trace
from ...resources import spec_rules
from ...text import clipped, command_line, counted, printable, printable_lines, quoted
from ..trace import trace_table
from ..wording import coverage_line, tolerance_lines, verdict_line
from .charts import coverage_curve, endings_chart, lengths_chart
from .graphs import graphs_of
from .layout import draw
from .matrix import matrix_of
from .sides import steps_side_by_side, values_side_by_side

HERE = Path(__file__).parent
SCRIPTS = ("graph.js", "player.js")
MAX_TABLE_STEPS = 500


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
        players=[_player(trace, drawn=viewer is not None) for trace in report.traces],
        rules=spec_rules(),
    ).encode()


def _player(trace: Trace, drawn: bool) -> dict[str, object]:
    """What `player.html` is given for one run. `data` is for `player.js`."""
    steps = max((len(result.steps) for result in trace.results.values()), default=0)
    data = {
        "program": read_text(Path(trace.program)) if drawn else None,
        "choices": trace.choices,
        "runs": [[asdict(step) for step in result.steps] for result in trace.results.values()],
    }
    table = trace_table(trace) if steps <= MAX_TABLE_STEPS else None
    return {"trace": trace, "steps": steps, "table": table, "data": data}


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
    of_text = (clipped, command_line, counted, printable, quoted)
    of_reports = (
        coverage_line,
        tolerance_lines,
        verdict_line,
        steps_side_by_side,
        values_side_by_side,
    )
    of_samples = (coverage_curve, endings_chart, lengths_chart, figures_table)
    for function in (*of_text, *of_reports, *of_samples):
        templates.filters[function.__name__] = function
    return templates


def _visible(value: object) -> object:
    """Autoescape stops markup. This stops control characters, which hide or reorder text."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable_lines(value)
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
