"""The page: its templates, its inlined files, and the policy that lets nothing else run."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...families.story import page as story_page
from ...files import read_text
from ...model import Report
from ...resources import spec_rules
from ...text import (
    clipped,
    command_line,
    counted,
    printable,
    printable_lines,
    quoted,
    shown_choices,
)
from .. import explanation
from ..blocks import engines_sharing, shared_by_engines
from ..programs import program_rows
from ..tracebacks import first_with_each_log, without_repeats
from ..wording import choices_line, coverage_line, tolerance_lines, verdict_line
from .functions import function_rows, is_of_functions, other_verdicts
from .graphs import graphs_of
from .layout import draw
from .matrix import matrix_of
from .player import player_of
from .sides import (
    lasting_steps,
    marked_marks,
    marked_outcomes,
    marked_pair,
    steps_side_by_side,
    values_side_by_side,
)
from .timeline import picture_of

HERE = Path(__file__).parent
SCRIPTS = ("page.js", "graph.js", "player.js")
# Backticks inside quotation marks are a part of someone's value.
CODE = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(?<!`)`([^`\n]+)`(?!`)')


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
        programs=program_rows(report),
        matrix=matrix_of(other_verdicts(report), report),
        drawings=[draw(graph) for graph in graphs],
        graph_notes=graph_notes,
        players=[player_of(trace, drawn=viewer is not None) for trace in report.traces],
        rules=spec_rules(),
        function_tables=[*filter(is_of_functions, report.tables)],
        words=explanation,
    ).encode()


@cache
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
    of_text = (clipped, command_line, counted, printable, prose, quoted, shown_choices)
    of_reports = (
        choices_line,
        coverage_line,
        marked_pair,
        picture_of,
        lasting_steps,
        marked_marks,
        marked_outcomes,
        explanation.title_of,
        without_repeats,
        first_with_each_log,
        function_rows,
        engines_sharing,
        shared_by_engines,
        tolerance_lines,
        verdict_line,
        steps_side_by_side,
        values_side_by_side,
    )
    for function in (*of_text, *of_reports, *story_page.FILTERS):
        templates.filters[function.__name__] = function
    return templates


def prose(text: str) -> Markup:
    """Turn one of our sentences into markup, in which backticks set off code."""
    text, parts, done = printable_lines(text), [], 0
    for found in CODE.finditer(text):
        if found[1]:
            parts += [text[done : found.start()], Markup("<code>{}</code>").format(found[1])]
            done = found.end()
    return Markup().join([*parts, text[done:]])


def _visible(value: object) -> object:
    """Autoescape stops markup. This stops control characters, which hide or reorder text."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable_lines(value)
    return value


def _inlined(source: str) -> Markup:
    """Give source that cannot end its element, in the form in which a browser will hash it."""
    source = re.sub("\r\n?", "\n", source).replace("\0", "\ufffd")
    return Markup(re.sub("<(?=/script|!--)", r"\\x3C", source, flags=re.IGNORECASE))


def _policy(style: Markup, scripts: list[Markup]) -> str:
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {' '.join(map(_hash, scripts))};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
