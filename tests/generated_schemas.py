"""The schemas that follow from the harness's own types. Run this file to rewrite them."""

import json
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
    whole = types.pop("Report")
    whole["properties"]["sample"]["anyOf"] = [{"$ref": "#/$defs/Sample"}, {"type": "null"}]
    head = {"twinstep_report": {"const": 1}, "ok": {"type": "boolean"}}
    whole["properties"] = {**head, "status": {"enum": [0, 1, 2]}, **whole["properties"]}
    whole["required"] = [*head, "status", "job", "engines", "counts", "findings"]
    types["Counts"]["required"] = list(types["Counts"]["properties"])
    return {**whole, "title": "The --json report", "$defs": types}


def texts():
    return {
        FOLDER / f"{make.__name__}.json": json.dumps({"$schema": DIALECT, **make()}, indent=1)
        + "\n"
        for make in (golden, report)
    }


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text, encoding="utf-8")
