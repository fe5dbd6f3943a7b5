"""The schemas that follow from the harness's own types. Run this file to rewrite them."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

import msgspec

from twinstep.families.story.sampling.figures import Sample
from twinstep.formats.golden_cases import CaseLine
from twinstep.formats.golden_rows import Header, Row
from twinstep.formats.vectors import Vector
from twinstep.model.report import Report

FOLDER = Path(__file__).resolve().parents[1] / "spec/schemas"
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def golden():
    lines, types = msgspec.json.schema_components([Header, Row, CaseLine, Vector])
    return {"title": "A line of a golden file", "oneOf": list(lines), "$defs": types}


def report():
    _, types = msgspec.json.schema_components([Report, Sample])
    for name, member, text in member_docstrings(Path(inspect.getfile(Report)).parent):
        if member in types.get(name, {}).get("properties", ()):
            types[name]["properties"][member]["description"] = text
    whole = types.pop("Report")
    whole["properties"]["sample"]["anyOf"] = [{"$ref": "#/$defs/Sample"}, {"type": "null"}]
    head = {
        "twinstep_report": {"const": 1, "description": "The format's version."},
        "ok": {"type": "boolean", "description": "Whether the exit status is 0."},
    }
    status = {"enum": [0, 1, 2], "description": "The exit status."}
    whole["properties"] = {**head, "status": status, **whole["properties"]}
    whole["required"] = [*head, "status", "job", "engines", "counts", "findings"]
    types["Counts"]["required"] = list(types["Counts"]["properties"])
    return {**whole, "title": "The --json report", "$defs": types}


def member_docstrings(package):
    """Give the class, name and docstring of each member that has one. Python does not keep them."""
    for path in sorted(package.glob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            for member, after in pairwise(node.body if isinstance(node, ast.ClassDef) else ()):
                if isinstance(member, ast.AnnAssign) and isinstance(after, ast.Expr):
                    yield node.name, member.target.id, " ".join(after.value.value.split())


def texts():
    return {
        FOLDER / f"{make.__name__}.json": json.dumps({"$schema": DIALECT, **make()}, indent=1)
        + "\n"
        for make in (golden, report)
    }


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")
