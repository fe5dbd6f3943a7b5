"""The `--json` report. `spec/schemas/report.json` gives its shape."""

import json
from pathlib import Path

import msgspec

from ..errors import JobError
from ..files import file_errors
from ..model import Report

VERSION = 1


def render_json(report: Report) -> bytes:
    head = {"twinstep_report": VERSION, "ok": report.ok, "status": report.status}
    return json.dumps({**head, **msgspec.to_builtins(report)}, indent=2).encode() + b"\n"


def read_json(path: Path) -> Report:
    try:
        with file_errors(path, "read"):
            # Not msgspec's parser, which refuses the escapes in a file name that is not UTF-8.
            data = msgspec.convert(json.loads(path.read_text(encoding="utf-8-sig")), dict)
        if data.get("twinstep_report") != VERSION:
            raise JobError(f"{path}: not a twinstep report of version {VERSION}")
        return msgspec.convert(data, Report)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise JobError(f"{path}: not a whole twinstep report: {error}") from None
