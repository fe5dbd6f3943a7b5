"""Places that only altered runs can find, and the limits on what an altered run may do."""

import shutil
import sys
from dataclasses import replace

import pytest

from twinstep.comparison.comparator import Comparator
from twinstep.comparison.tolerances import Tolerances
from twinstep.engines.pool import open_pool
from twinstep.engines.processes import QUICK_NODE_START
from twinstep.engines.spec import EngineSpec, node
from twinstep.inputs.space import InputSpace
from twinstep.model import Program, Run
from twinstep.model.checksums import Checksum
from twinstep.places.recording import Order, recording
from twinstep.resources import typescript_build
from twinstep.running.runner import Runner
from twinstep.triage import limits
from twinstep.triage.places import with_places

pytestmark = pytest.mark.usefixtures("tracing")

FILES = {
    "prices.py": """\
from dataclasses import dataclass
@dataclass
class Ware:
    cost: int
    weight: int = 2
BASE, RICH = 4, 3
WARES = {"salt": Ware(BASE), "silk": Ware(BASE * RICH, 1)}
""",
    "game.py": """\
import json, subprocess
from prices import WARES
from twinstep_kit import serve_game
class Game:
    def load(self, program): self.settings = json.loads(program)
    def reset(self, seed): self.gold, self.carried = seed % 50, 0
    def observe(self):
        return {"vars": {"gold": self.gold, "carried": self.carried}, "offered": [*WARES]}
    def choose(self, name):
        ware = WARES[name]
        self.carried += ware.weight
        fee = ware.cost * 5 + self.gold % 7
        self.gold -= fee
        while self.settings["spin"]: pass
        if self.settings["write"]: open("written", "w")
        if self.settings["start"]: subprocess.run(["no such program"])
        if self.settings["unknown"]: subprocess.list2cmdline([])
serve_game(Game(), name="py", family="wares/1")
""",
    "game.mjs": """\
import { spawnSync } from "node:child_process";
import { openSync } from "node:fs";
import { basename } from "node:path";
import { serveGame } from "./kit/index.js";
const PRICE = { salt: 4, silk: 12 };
const MASS = { salt: 2, silk: 1 }, GOODS = Object.keys(MASS);
serveGame({
  load(program) { this.rules = JSON.parse(program); },
  reset(seed) { this.purse = seed % 50; this.cargo = 0; },
  observe() { return { vars: { gold: this.purse, carried: this.cargo }, offered: GOODS }; },
  choose(good) {
    this.cargo += MASS[good];
    const luck = ((this.purse % 7) + 7) % 7;
    this.purse -= luck + 5 * PRICE[good];
    while (this.rules.spin);
    if (this.rules.write) openSync("written", "w");
    if (this.rules.start) spawnSync("no such program");
    if (this.rules.unknown) basename("");
  },
}, { name: "js", family: "wares/1" });
""",
}
PROGRAM = '{"spin": false, "write": false, "start": false, "unknown": false}'


def engines_in(folder, file="", old="", new=""):
    shutil.copytree(typescript_build() / "kit", folder / "kit")
    for name, source in FILES.items():
        (folder / name).write_text(source.replace(old, new) if name == file else source)
    return [
        EngineSpec("py", (sys.executable, "-B", "game.py"), directory=folder),
        EngineSpec("js", (node(), "game.mjs"), (), folder, QUICK_NODE_START),
    ]


def traced_finding(engines, checksum=None):
    with open_pool(engines) as pool:
        comparator = Comparator(Tolerances(checksum=checksum))
        runner = Runner(pool, Program("wares.json", PROGRAM), comparator)
        assert not runner.load()
        runs = [Run(["silk"] * n + ["salt", "silk"], seed=11 + 8 * n) for n in range(4)]
        first = runner.play_one(runs[0]).failures[0].finding
        return with_places(runner, first, runs[0].prefix(first.step), runs[1:])


def placed(folder, *edit, checksum=None):
    """Give each side's first place, and whether the two are certain."""
    finding = traced_finding(engines_in(folder, *edit), checksum)
    firsts = [(each.file, each.line, each.repair) for each, *_ in finding.places.values()]
    return firsts, finding.places_certain


def test_a_default_that_an_imported_table_used_is_repaired_where_it_is_written(tmp_path):
    assert placed(tmp_path, "prices.py", "int = 2", "int = 3") == (
        [
            ("prices.py", 5, "write `2` in place of `3`"),
            ("game.mjs", 6, "write `3` in place of `2`"),
        ],
        True,
    )


def test_a_repair_is_found_beside_a_second_bug(tmp_path, monkeypatch):
    later = FILES["game.mjs"].replace("+= MASS[good]", "+= MASS[good] + (this.cargo > 4)")
    monkeypatch.setitem(FILES, "game.mjs", later)
    [python, _], _ = placed(tmp_path, "prices.py", "= 4, 3", "= 4, 2")
    assert python == ("prices.py", 6, "write `3` in place of `2`")


def test_a_line_that_no_small_change_repairs_is_found_by_the_other_sides_values(tmp_path):
    right, wrong = "ware.cost * 5 + self.gold % 7", "ware.cost * ware.cost + len(name) * 9"
    [python, _], certain = placed(tmp_path, "game.py", right, wrong)
    assert python == ("game.py", 12, None)
    assert not certain


def test_no_repair_is_claimed_once_the_game_has_kept_an_altered_value(tmp_path):
    keeping = """if self.gold > 999: self.mended = True
        self.carried += ware.weight if hasattr(self, "mended") else len(name)"""
    [(_, _, repair), _], certain = placed(
        tmp_path, "game.py", "self.carried += ware.weight", keeping
    )
    assert (repair, certain) == (None, False)


def with_checksum(monkeypatch, python="pass", javascript=""):
    """Make both games report a checksum that takes long, and run a statement on its value."""
    for name, edits in {
        "game.py": {
            "return {": f"crc = sum(self.carried + n for n in range(400)); {python}; return {{",
            "self.carried}": 'self.carried, "crc": crc}',
        },
        "game.mjs": {
            "observe() {": "crc() { let h = 0; for (let n = 0; n < 400; n++) h += this.cargo + n;"
            f" return h; }}, observe() {{ const sum = this.crc(); {javascript}",
            "this.cargo }": "this.cargo, crc: sum }",
        },
    }.items():
        for old, new in edits.items():
            monkeypatch.setitem(FILES, name, FILES[name].replace(old, new))


def test_the_code_of_a_checksum_does_not_fill_the_trace(tmp_path, monkeypatch):
    with_checksum(monkeypatch)
    monkeypatch.setattr(limits, "TRACED_BYTES", 15_000)
    firsts, _ = placed(tmp_path, "prices.py", "int = 2", "int = 3", checksum=Checksum("crc"))
    assert [place[:2] for place in firsts] == [("prices.py", 5), ("game.mjs", 6)]


@pytest.mark.parametrize(
    "use",
    [{"python": 'crc or open("written", "w")'}, {"javascript": 'sum || openSync("written", "w");'}],
    ids=["python", "node"],
)
def test_a_checksum_that_the_game_uses_is_computed_after_all(tmp_path, monkeypatch, use):
    with_checksum(monkeypatch, **use)
    monkeypatch.setattr(limits, "ALTERED_EVALUATIONS", 0)
    monkeypatch.setattr(limits, "ENOUGH_TRACED_BYTES", 0)
    firsts, _ = placed(tmp_path, "prices.py", "int = 2", "int = 3", checksum=Checksum("crc"))
    assert len(firsts) == 2
    assert not (tmp_path / "written").exists()


def test_two_builds_of_one_file_are_told_to_change_only_the_test_of_their_flag(tmp_path):
    flagged = 'import sys; FLAGS = sys.argv[1:]\n        self.gold -= fee + ("tax" in FLAGS)'
    plain, _ = engines_in(tmp_path, "game.py", "self.gold -= fee", flagged)
    finding = traced_finding([plain, replace(plain, name="taxed", command=(*plain.command, "tax"))])
    assert [[each.repair for each in side if each.repair] for side in finding.places.values()] == [
        ["make `'tax' in FLAGS` always true"],
        ["make `'tax' in FLAGS` always false"],
    ]


def test_a_place_shows_undefined_as_javascript_has_it(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALTERED_EVALUATIONS", 0)
    engines = engines_in(tmp_path, "game.mjs", "+= MASS[good]", "+= MASS.good")
    [javascript, *_] = traced_finding(engines).places["js"]
    assert javascript.inputs["MASS.good"] == "undefined"


@pytest.mark.parametrize("side", [0, 1], ids=["python", "node"])
def test_an_altered_run_cannot_run_away_or_act_outside_the_game(tmp_path, side):
    spec, run = engines_in(tmp_path)[side], Run(["salt"])
    with recording(spec, InputSpace(), 10, 10**6) as traced:
        traced.load(PROGRAM)
        assert len([*traced.play(run)]) == 2
        trace = traced.trace(3)
        tests = {e.site.name: e.site.id for e in trace.segments[2] if e.site.test}

        def with_true(name):
            order = Order({tests[name]: "true"}, watched=[tests[name]], most_evaluations=10**4)
            return traced.result(run, order)

        # These three are refused as they act, even where the tracer has not been told of the call.
        assert [with_true(name) for name in ("spin", "write", "start")] == [None] * 3
        cost = next(e.site.id for e in trace.segments[2] if e.site.text == "5")
        assert traced.result(run, Order({cost: "50"}, watched=[cost]))
        assert traced.result(run, Order({cost: "50000000"}, watched=[cost])) is None
        harmless = with_true("unknown")
        assert harmless and traced.plain_results([run], trace) == [harmless]
        assert with_true("unknown") is None
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    ("side", "edit"),
    [
        (0, ("game.py", "class Game:", 'JOURNAL = open("journal", "w")\nclass Game:')),
        (1, ("game.mjs", "serveGame({", 'const JOURNAL = openSync("journal", "w");\nserveGame({')),
    ],
    ids=["python", "node"],
)
def test_a_game_that_holds_a_file_open_is_traced_but_never_altered(tmp_path, side, edit):
    with recording(engines_in(tmp_path, *edit)[side], InputSpace(), 10, 10**6) as traced:
        traced.load(PROGRAM)
        assert len([*traced.play(Run(["salt"]))]) == 2
        assert traced.result(Run(["salt"]), Order()) is None
