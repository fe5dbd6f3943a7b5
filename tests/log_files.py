"""Writing small logs in the current folder, and comparing them."""

import json

import twinstep


def lines(rows, **spelling):
    return "".join(json.dumps(row, **spelling) + "\n" for row in rows)


def game(steps, hurt_from=None):
    hurt = [hurt_from is not None and step >= hurt_from for step in steps]
    return [{"step": n, "hp": 100 + n - h, "name": "ann"} for n, h in zip(steps, hurt, strict=True)]


def compare(*contents, **options):
    names = "abcd"[: len(contents)]
    for name, content in zip(names, contents, strict=True):
        text = lines(content) if isinstance(content, list) else content
        with open(name, "wb") as file:  # noqa: PTH123
            file.write(text if isinstance(text, bytes) else text.encode())
    return twinstep.compare([*names], **options)


def found(report):
    assert not report.errors
    return [(f.engine, f.step, f.field, f.expected, f.actual) for f in report.findings]


def said(report):
    return "\n".join([*report.notes, *(w.message for w in report.warnings), *report.errors])


def as_csv(rows, delimiter=",", header=("step", "hp", "name"), end="\n"):
    table = [header, *(row.values() for row in rows)]
    return "".join(delimiter.join(map(str, cells)) + end for cells in table)


HURT = [("b", 7, "vars.hp", 107, 106)]
