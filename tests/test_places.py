"""Findings that name lines of code, from real traced processes."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import to_builtins

from support import twinstep
from twinstep import diff
from twinstep.comparison.comparator import Comparator
from twinstep.engines.config import read_config
from twinstep.engines.environment import Secrets
from twinstep.engines.pool import open_pool
from twinstep.engines.spec import node
from twinstep.model import Program, Run
from twinstep.places.recording import traced_command
from twinstep.resources import ROOT, typescript_build
from twinstep.running.runner import Runner
from twinstep.triage import limits
from twinstep.triage.investigation import Investigation

pytestmark = pytest.mark.usefixtures("tracing")

PYTHON_SYNTAX = '''
"""A docstring."""
from __future__ import annotations
import dataclasses, enum
class Kind(enum.Enum):
    A = 1
@dataclasses.dataclass
class Base:
    size: int = 2
    def grown(self): return self.size + 1
class Child(Base):
    __hidden = 4
    def grown(self): self.__hidden += 1; return super().grown() + self.__hidden
LIMIT = max(3, int(2.5))
def counted(*numbers, **names):
    sent = yield from (n for n in numbers if n)
    yield names, sent
stack, table = [0, 1, 1], {"a": [1, 2, 3]}
table["a"][stack.pop()] += 5
first, *rest = table["a"][::-1]
del table["a"][0]
match rest:
    case [7, other] if other > 0: found = f"{other!r:>{first}} {Kind.A}"
print(__doc__, __name__, Child().grown(), [*counted(*stack, **{**table})], found, (n := 3) < 4 < n)
'''
JAVASCRIPT_SYNTAX = """
"use strict";
class Base { #n = 1; static k = 2; get n() { return this.#n++; } has(o) { return #n in o; } }
class Child extends Base { constructor(...a) { super(...a); } has(o) { return !super.has(o); } }
const a = 1, none = null, stack = [0, 1, 1], table = { a, list: [1, , 3], f() { return this.a; } };
let { list: [x, y = 5], ...rest } = table;
[x, y] = [y, x]
table.list[stack.pop()] ??= 9;
outer: for (let i = 0; i < 3; i++) for (const k in table) { if (i) break outer; x += k.length; }
function* counted() { yield* stack; return"done"; }
const LIMIT = Math.max(...stack), [FIRST] = stack; let unset; var twice = (n = 2) => n * 2;
table.extra = table.other = Math.min(LIMIT, FIRST); table.extra += twice();
const named = () => ({ a }), tag = (parts, n) => parts.raw[0] + n;
delete rest.a;
switch (typeof missing) { case"undefined": y--; }
(async () => console.log(
  new Child().n, new Child().has({}), none?.a.b(x++), table?.f(), table.f(), (0, tag)`a${x}`, x, y,
  table, unset, twice.name,
  [...counted()], named.name, named(), rest, -(2 ** 2), /a/.test(`${await a}a`), 2n ** 70n,
))();
"""


@pytest.fixture
def dice(tmp_path):
    """The dice example, with a client that rounds a negative score the other way."""
    folder = shutil.copytree(ROOT / "examples/dice", tmp_path / "dice")
    shutil.copytree(typescript_build() / "kit", folder / "twinstep-kit", dirs_exist_ok=True)
    edit(folder / "twinstep.toml", "build =", "# build =")
    edit(folder / "dice.mjs", "Math.floor(this.score / 2)", "(this.score / 2) | 0")
    return folder


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def placed(folder, **changes):
    """Give the finding of one failing run, after the stage that adds places."""
    run = Run(["roll", "roll", "hedge", "roll", "hedge", "hedge"], seed=1800894698)
    program = Program("rules.json", (folder / "rules.json").read_text())
    with open_pool([*read_config(folder / "twinstep.toml").values()]) as pool:
        runner = Runner(pool, program, Comparator(), **changes)
        assert not runner.load()
        investigation = Investigation(
            runner, replace(runner.play_one(run).failures[0], shrunk=True)
        )
        investigation._explain(investigation.failure)
        finding = to_builtins(investigation.finding())
    assert finding["field"] == "vars.score"
    return finding


def first_places(finding):
    return {name: (p[0]["file"], p[0]["line"]) for name, p in finding["places"].items()}


def test_a_finding_names_both_lines_in_every_report(dice, tmp_path):
    before, page = {*dice.rglob("*")}, tmp_path / "page.html"
    done = twinstep(
        "diff",
        "rules.json",
        "--paths",
        20,
        "--self-checks",
        0,
        "--html",
        page,
        cwd=dice,
        report=True,
    )
    [finding] = done.report["findings"]
    assert first_places(finding) == {"server": ("dice.py", 14), "client": ("dice.mjs", 15)}
    assert finding["places_certain"]
    assert "first compute different values here:\n        server: dice.py:14 in hedge" in done.out
    assert "to match server: round down" in done.out
    assert "<mark>        self.score //= 2</mark>" in page.read_text(encoding="utf-8")
    assert {each for each in dice.rglob("*") if "__pycache__" not in each.parts} <= before


def test_places_lead_into_a_package_and_through_a_source_map(dice):
    package = dice / "node_modules/dice"
    package.mkdir(parents=True)
    (package / "dice.ts").write_text("\n" * 10 + (dice / "dice.mjs").read_text())
    lines = "AAUA" + ";AACA" * 16  # Each line comes from ten lines further down.
    mapping = {"version": 3, "sources": ["dice.ts"], "names": [], "mappings": lines}
    (package / "dice.map").write_text(json.dumps(mapping))
    with Path(shutil.move(dice / "dice.mjs", package)).open("a") as built:
        built.write("//# sourceMappingURL=dice.map\n")
    edit(dice / "client.mjs", "./dice.mjs", "dice/dice.mjs")
    finding = placed(dice)
    assert first_places(finding)["client"] == ("node_modules/dice/dice.ts", 25)
    assert not finding["places_certain"]


def test_a_secret_in_the_environment_stays_out_of_a_place(dice, monkeypatch):
    monkeypatch.setenv("DICE_TOKEN", "sesame" * 20)
    hidden = f"hedge() {{ // {'sesame' * 20} {'sesame' * 10}"  # A tracer cuts long texts.
    edit(dice / "dice.mjs", "hedge() {", hidden)
    shown = json.dumps(placed(dice)["places"])
    assert "<DICE_TOKEN>" in shown and "sesame" not in shown


@pytest.mark.parametrize(
    "shown", ['"Bearer open\\"sesame 1', '"n\\"sesame 12"', "[111,112,101,110,34,115,101,115,97]"]
)
def test_a_secret_is_concealed_when_it_is_cut_escaped_or_in_bytes(shown):
    secrets = Secrets({"DICE_TOKEN": 'open"sesame 12345'})
    assert secrets.concealed(shown) == "<DICE_TOKEN>"
    assert secrets.concealed("[111,112] open") == "[111,112] open"


def test_an_engine_that_tracing_changes_gets_no_places(dice):
    traced = '("_twinstep_value" in vars(__import__("builtins")))'
    edit(dice / "dice.py", "penalty, seed, 0", f"penalty, seed, 0 + {traced}")
    finding = placed(dice)
    assert "places" not in finding
    assert finding["detail"].endswith("since a traced run differs from the plain run")


def test_a_run_past_the_budget_gets_no_places(dice, monkeypatch):
    monkeypatch.setattr(limits, "TRACED_BYTES", 300)
    finding = placed(dice)
    assert "places" not in finding
    assert finding["detail"].endswith("since its run computes too many values to trace")


def test_a_whole_float_gets_the_kits_cure_and_no_places(dice):
    edit(dice / "dice.py", "penalty, seed, 0", "penalty, seed, 0.0")
    finding = placed(dice)
    assert "report it in client's adapter as float(x)" in finding["advice"]
    assert "places" not in finding


def test_a_job_stops_seeking_places_once_its_time_for_them_is_spent(dice, monkeypatch):
    monkeypatch.setattr(limits, "TRACING_SECONDS_PER_JOB", 0)
    levels = [dice / "rules.json", shutil.copy(dice / "rules.json", dice / "other.json")]
    quick = {"paths": 20, "self_checks": 0, "explore": 0, "shrink": 200}
    first, second = diff(levels, config=dice / "twinstep.toml", **quick).findings
    assert (bool(first.places), second.places) == (True, None)
    assert "no places were sought" in second.detail


def test_nothing_is_traced_without_shrinking(dice):
    assert "places" not in placed(dice, shrink_steps=0)


@pytest.mark.parametrize(
    ("name", "source"),
    [("a.py", PYTHON_SYNTAX), ("a.mjs", JAVASCRIPT_SYNTAX), ("a.cjs", JAVASCRIPT_SYNTAX)],
    ids=["python", "module", "commonjs"],
)
def test_rewritten_code_does_what_it_did(tmp_path, name, source):
    (tmp_path / name).write_text(source)
    command = [sys.executable if name == "a.py" else node(), name]
    settings = {"folder": str(tmp_path), "room": 10**6, "packages": [], "key": "order"}
    settings["skipped"] = {}
    if name != "a.py":
        settings["parser"] = str(typescript_build() / "acorn/acorn.cjs")
    environment = {**os.environ, "TWINSTEP_TRACE": json.dumps(settings)}
    plain, traced = (
        subprocess.check_output(each, cwd=tmp_path, env=environment)
        for each in (command, traced_command(command))
    )
    assert traced == plain
    assert (tmp_path / "events").read_bytes().count(b"\n") > 50
