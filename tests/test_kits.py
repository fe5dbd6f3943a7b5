"""The two kits behave alike, and as docs/reference/kits.md says. So does the guide's example."""

import base64
import json
import shutil
import subprocess
import sys
from itertools import chain

import msgspec
import pytest

import twinstep as api
from support import ROOT, twinstep
from twinstep.cli.starters import copy_kit
from twinstep.engines.spec import node
from twinstep.errors import JobError
from twinstep.state import PackedState, unpack

START = (["resume"], ["reset", 1])
SEE = ["observe"]
QUICK = {"paths": 50, "explore": 0, "self_checks": 0}
SAVE_AND_RESTORE = (["save", 0], ["reset", 1], ["restore", 0])

# Python source, JavaScript source, and the spelling of `v`. Bits are from IEEE 754's binary64.
SPELLINGS = [
    ("0", "0", 0),
    ("1", "1n", 1),
    ("2**53 - 1", "2 ** 53 - 1", 9007199254740991),
    ("1 - 2**53", "1n - 2n ** 53n", -9007199254740991),
    ("2**53", "2n ** 53n", "int:9007199254740992"),
    ("-(2**64)", "-(2n ** 64n)", "int:-18446744073709551616"),
    ("10**5000", "10n ** 5000n", "int:1" + "0" * 5000),
    ("0.0", "float(0)", "f64:0000000000000000"),
    ("-0.0", "-0", "f64:8000000000000000"),
    ("1.0", "float(1)", "f64:3ff0000000000000"),
    ("0.1", "0.1", "f64:3fb999999999999a"),
    ("2.0**53", "2 ** 53", "f64:4340000000000000"),
    ("5e-324", "5e-324", "f64:0000000000000001"),
    ("float('-inf')", "-Infinity", "f64:fff0000000000000"),
    ("-float('nan')", "NaN", "f64:7ff8000000000000"),
    ("True", "true", "bool:true"),
    ("False", "false", "bool:false"),
    ("None", "null", "null:"),
    ("''", "''", ""),
    ("'1'", "'1'", "1"),
    ("'true'", "'true'", "true"),
    ("'bool:true'", "'bool:true'", "str:bool:true"),
    ("'null:'", "'null:'", "str:null:"),
    ("'list:0'", "'list:0'", "str:list:0"),
    ("'map:0'", "'map:0'", "str:map:0"),
    ("'str:null:'", "'str:null:'", "str:str:null:"),
    ("'int:9007199254740992'", "'int:9007199254740992'", "str:int:9007199254740992"),
    ("'f64:3ff0000000000000'", "'f64:3ff0000000000000'", "str:f64:3ff0000000000000"),
    (r"'\0\n\u2028\U0001f3b2'", r"'\0\n\u2028\u{1f3b2}'", "\0\n\u2028\U0001f3b2"),
    ("type('Text', (str,), {})('a')", "'a'", "a"),
    ("[]", "[]", "list:0"),
    ("{}", "new Map()", "map:0"),
    (
        "(1, [None])",
        "[1, [null]]",
        {"v": "list:2", "v[0]": 1, "v[1]": "list:1", "v[1][0]": "null:"},
    ),
    ("{'0': 1}", "({0: 1})", {"v": "map:1", "v.0": 1}),
    ("{'a': {'b': 1}}", "({a: {b: 1}})", {"v": "map:1", "v.a": "map:1", "v.a.b": 1}),
    (r"{'a.b[\\': 1}", r"({'a.b[\\': 1})", {"v": "map:1", r"v.a\.b\[\\": 1}),
    ("{'__proto__': 1}", "new Map([['__proto__', 1]])", {"v": "map:1", "v.__proto__": 1}),
]

# What `observe` returns in each language, and a word that the error must hold.
BAD_OBSERVATIONS = [
    ("{'vars': {'purse': {1}}}", "({vars: {purse: new Set([1])}})", "purse"),
    ("{'vars': {'purse': object()}}", "({vars: {purse: undefined}})", "purse"),
    ("{'vars': {'purse': {1: 2}}}", "({vars: {purse: new Map([[1, 2]])}})", "purse"),
    (r"{'vars': {'purse': '\ud800'}}", r"({vars: {purse: '\ud800'}})", "purse"),
    (r"{'vars': {'purse': {'\ud800': 1}}}", r"({vars: {purse: {'\ud800': 1}}})", "purse"),
    ("{'vars': {'purse': [], 'purse[0]': 1}}", "({vars: {purse: [], 'purse[0]': 1}})", "purse"),
    ("{'vars': {'p': (p := [], p.append(p))}}", "{let p = []; p.push(p); ({vars: {p}})}", "itself"),
    (
        "{'vars': {'purse': type('Bag', (list,), {'__init__': lambda s: setattr(s, 'n', 1)})()}}",
        "({vars: {purse: Object.assign([], {n: 1})}})",
        "purse",
    ),
    ("{'vars': []}", "({vars: []})", "vars"),
    ("{'var': {}}", "({var: {}})", "var"),
    ("{'offered': 'ab'}", "({offered: 'ab'})", "offered"),
    ("{'offered': {'a'}}", "({offered: new Set('a')})", "offered"),
    ("{'offered': [1]}", "({offered: [1]})", "offered"),
    ("{'output': [None]}", "({output: [null]})", "output"),
    ("{'at': 1}", "({at: 1})", "at"),
    ("{'ending': False}", "({ending: false})", "ending"),
    ("None", "null", "observe"),
]

# A game that counts. Its program is source code, run at load, that may replace any method.
PYTHON_GAME = """
from twinstep_kit import serve_game
import os, subprocess, sys
BEFORE
class Game:
    def load(self, program):
        self.__dict__.clear()
        exec(program, globals() | {"game": self})
    def reset(self, seed):
        self.n, self.unsaved = seed, 0
    def observe(self):
        ending = "done" if self.unsaved == 3 else None
        return {"vars": {"n": self.n, "unsaved": self.unsaved}, "offered": ["1", "2", "3"],
                "ending": ending}
    def choose(self, choice):
        self.n, self.unsaved = self.n * 10 + int(choice), self.unsaved + 1
    def save(self):
        return self.n
    def restore(self, saved):
        self.n = saved
serve_game(Game(), name="game", family="count/1", **OPTIONS)
"""
JAVASCRIPT_GAME = """
import { float, serveGame } from "./kit/index.js";
BEFORE
class Game {
  load(program) {
    for (const key of Object.keys(this)) delete this[key];
    const game = this;
    eval(program);
  }
  reset(seed) { this.n = seed; this.unsaved = 0; }
  observe() {
    const { n, unsaved } = this;
    const ending = unsaved === 3 ? "done" : null;
    return { vars: { n, unsaved }, offered: ["1", "2", "3"], ending };
  }
  choose(choice) { this.n = this.n * 10 + Number(choice); this.unsaved += 1; }
  save() { return this.n; }
  restore(saved) { this.n = saved; }
}
serveGame(new Game(), { name: "game", family: "count/1", ...OPTIONS });
"""


class Kit:
    def __init__(self, language, folder):
        self.is_python = language == "python"
        self.script = folder / self.own("game.py", "game.mjs")

    def own(self, python, javascript):
        return python if self.is_python else javascript

    def run(self, requests, before="", misspelt=None, **options):
        source = self.own(PYTHON_GAME, JAVASCRIPT_GAME).replace(f" {misspelt}(", " misspelt(")
        self.script.write_text(source.replace("BEFORE", before).replace("OPTIONS", repr(options)))
        lines = "".join(json.dumps({"id": n, **r}) + "\n" for n, r in enumerate(requests))
        command = [self.own(sys.executable, node()), self.script]
        return subprocess.run(command, input=lines.encode(), capture_output=True, timeout=120)

    def ask(self, *requests, **options):
        done = self.run(requests, **options)
        self.log = done.stderr.decode()
        assert done.returncode == 0, self.log
        replies = [json.loads(line) for line in done.stdout.splitlines()]
        assert [reply["id"] for reply in replies] == list(range(len(requests)))
        return replies

    def observe_each(self, sources, before=""):
        """The reply to an `observe` that returns the value of each source."""
        programs = [load(before + self.observing(source)) for source in sources]
        return self.ask(*(r for p in programs for r in (p, execute(*START, SEE))))[1::2]

    def observing(self, source):
        return self.own(
            f"game.observe = lambda: {source}", f"game.observe = () => eval({json.dumps(source)})"
        )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kits")
    copy_kit(folder / "kit")
    return folder


@pytest.fixture(params=["python", "javascript"])
def kit(request, folder):
    return Kit(request.param, folder)


def load(program=""):
    return {"op": "load", "program": program}


def execute(*instructions, **members):
    return {"op": "execute", "instructions": instructions, **members}


def play(*moves, seed=1, between=()):
    """A run that is observed at every step. A string is a choice, and an integer a pick."""
    arrive = [*between, SEE]
    steps = ([["take" if isinstance(move, str) else "pick", move], *arrive] for move in moves)
    return execute(["resume"], ["reset", seed], *arrive, *chain(*steps))


def packed_values(kit, pairs):
    sources = [kit.own(f"{{'vars': {{'v': {p}}}}}", f"({{vars: {{v: {j}}}}})") for p, j in pairs]
    replies = kit.observe_each(sources, before=kit.own("from array import array\n", ""))
    return [PackedState(reply["answers"][0]["vars"]) for reply in replies]


def counts(reply):
    return [answer and PackedState(answer["vars"]).get("n") for answer in reply["answers"]]


def test_values_are_spelled_as_documented_and_no_two_alike(kit):
    spelled = [each.flat() for each in packed_values(kit, [row[:2] for row in SPELLINGS])]
    assert spelled == [s if isinstance(s, dict) else {"v": s} for *_, s in SPELLINGS]
    assert len({json.dumps(each, sort_keys=True) for each in spelled}) == len(SPELLINGS)


def test_what_cannot_be_compared_is_an_error_that_names_it(kit):
    replies = kit.observe_each(kit.own(p, j) for p, j, _ in BAD_OBSERVATIONS)
    for reply, (source, _, word) in zip(replies, BAD_OBSERVATIONS, strict=True):
        assert reply["error"]["code"] == "engine_error", source
        assert word in reply["error"]["message"], source


def test_picks_refusals_and_endings(kit):
    _, *replies = kit.ask(
        load(),
        play(),
        play("3", 4, seed=7),
        play(0, 2**31 - 1, 2, 0, 0),
        play("1", "4", "1", 0),
        play("1", "1", "1", "1"),
    )
    assert [*map(counts, replies)] == [
        [1],
        [7, 73, 732],
        [1, 11, 112, 1123, None, None],
        [1, 11, None, None, None],
        [1, 11, 111, 1111, None],
    ]
    answers = replies[2]["answers"][:4]
    assert [answer.get("ending") for answer in answers] == [None, None, None, "done"]
    assert "offered" not in answers[-1]


def test_masks(kit):
    run = play("0", "3", "2", "1")
    hello, _, played = kit.ask({"op": "hello"}, load(), run, buttons=["a", "b"])
    assert (hello["features"], hello["buttons"]) == (
        ["save_restore", "masks", "wide_seeds"],
        ["a", "b"],
    )
    assert hello["ops"] == ["load", "execute"]
    assert counts(played) == [1, 10, 103, 1032, None]
    assert not any("offered" in answer for answer in played["answers"][:4])


@pytest.mark.parametrize(("has", "lacks"), [("save", "restore"), ("restore", "save")])
def test_a_game_with_half_of_saving_is_not_served(kit, has, lacks):
    done = kit.run([], misspelt=lacks)
    assert done.returncode != 0
    assert f"the game has {has} but no {lacks}" in done.stderr.decode()


@pytest.mark.parametrize("count", [0, 17])
def test_too_few_or_many_buttons(kit, count):
    done = kit.run([], buttons=[f"b{n}" for n in range(count)])
    assert done.returncode != 0
    assert b"buttons must list 1 to 16 names" in done.stderr


def test_save_and_restore_drops_what_the_save_leaves_out(kit):
    _, reply = kit.ask(load(), play(0, 1, between=SAVE_AND_RESTORE))
    assert [PackedState(answer["vars"]).flat() for answer in reply["answers"]] == [
        {"n": n, "unsaved": 0} for n in (1, 11, 112)
    ]


def test_errors_have_codes_and_the_engine_carries_on(kit):
    breaking = kit.own("game.choose = lambda c: no_such_name", "game.choose = () => no_such_name")
    requests = [load("no_such_name"), load(breaking), play(0), {"op": "dance"}]
    replies = kit.ask(*requests, play())
    codes = [reply.get("error", {}).get("code") for reply in replies]
    assert codes == ["load_failed", None, "engine_error", "unknown_op", None]
    assert all("no_such_name" in replies[n]["error"]["message"] for n in (0, 2))
    assert kit.own("Traceback", kit.script.name) in kit.log


@pytest.mark.parametrize("kit", ["python"], indirect=True)
@pytest.mark.parametrize(
    ("source", "kind"), [("async def f(*_): 1 / 0", "async"), ("def f(*_): yield", "a generator")]
)
def test_methods_whose_work_would_not_be_done_are_refused_in_python(kit, source, kind):
    methods = ["reset", "observe", "choose", "save", "restore", "load"]
    programs = [load(f"{source}\ngame.{method} = f") for method in methods]
    probe = play(0, between=SAVE_AND_RESTORE)
    requests = [r for program in programs[:-1] for r in (program, probe)]
    replies = kit.ask(*requests, programs[-1], load())
    for method, reply in zip(methods, replies[1::2], strict=True):
        assert f"{method} must not be {kind}" in reply["error"]["message"]


def test_stray_prints_go_to_standard_error(kit, monkeypatch):
    monkeypatch.setenv("TWINSTEP_ENGINE", "1")
    python = "print('one'); os.write(1, b'two'); subprocess.run(['echo', 'three'])"
    javascript = "console.log('one'); process.stdout.write('two'); console.info('three')"
    before = kit.own("print('early', flush=True)", "console.log('early')")
    [reply] = kit.ask(load(kit.own(python, javascript)), before=before)
    assert "error" not in reply
    assert all(word in kit.log for word in ("early", "one", "two", "three"))


def test_the_kit_command_never_replaces_a_file(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert twinstep("kit", tmp_path).status == 0
    assert (tmp_path / "index.d.ts").is_file()
    copy_kit(tmp_path)
    (tmp_path / "game.js").unlink()
    (tmp_path / "package.json").write_text("mine")
    done = twinstep("kit", tmp_path)
    assert done.status == 2
    assert "package.json" in done.err
    assert not (tmp_path / "game.js").exists()
    assert [(tmp_path / n).read_text() for n in ("notes.txt", "package.json")] == ["mine"] * 2
    with pytest.raises(JobError, match="not a folder"):
        copy_kit(tmp_path / "notes.txt")


@pytest.fixture
def dice(tmp_path, monkeypatch):
    folder = tmp_path / "dice"
    shutil.copytree(ROOT / "examples/dice", folder, ignore=shutil.ignore_patterns("twinstep-kit"))
    copy_kit(folder / "twinstep-kit")
    monkeypatch.chdir(folder)
    return folder


def test_the_guides_game_agrees_until_its_division_truncates(dice):
    assert api.diff("rules.json", **QUICK).ok
    engine = dice / "dice.mjs"
    engine.write_text(engine.read_text().replace("Math.floor", "Math.trunc"))
    [finding] = api.diff("rules.json", **QUICK).findings
    assert (finding.engine, finding.field) == ("client", "vars.score")
    assert finding.choices[-1] == "hedge"
    assert finding.expected < 0


def test_the_guide_shows_the_examples_as_they_are():
    guide = (ROOT / "docs/guides/own-engine.md").read_text()
    for name in ("server.py", "client.mjs", "twinstep.toml", "rules.json", "dice.py"):
        assert (ROOT / "examples/dice" / name).read_text() in guide, name


TENTH_32 = "f64:3fb99999a0000000"
ONE = "f64:3ff0000000000000"
# Python source, JavaScript source, and the spelling of `v`.
ARRAYS = [
    ("array('f', [0.1, 1])", "new Float32Array([0.1, 1])", [TENTH_32, ONE]),
    ("array('d', [1])", "new Float64Array([7, 1]).subarray(1)", [ONE]),
    ("memoryview(array('d', [1, 7]))[::2]", "new Float64Array([1])", [ONE]),
    (r"b'\x00\xff'", "Buffer.from([0, 255])", [0, 255]),
    ("array('b', [-1])", "new Int8Array([-1])", [-1]),
    ("array('h', [-300])", "new Int16Array([-300])", [-300]),
    ("array('I', [2**32 - 1])", "new Uint32Array([2 ** 32 - 1])", [2**32 - 1]),
    ("array('Q', [2**64 - 1])", "new BigUint64Array([2n ** 64n - 1n])", [f"int:{2**64 - 1}"]),
    ("bytes(70_000)", "new Uint8Array(70_000)", [0] * 70_000),
]
EDGES = [
    sign * 2**bits + by for bits in (5, 7, 8, 15, 16, 31, 32) for sign in (1, -1) for by in (-1, 0)
]


def test_integers_and_lengths_at_the_edges_of_each_encoding(kit):
    lengths = (15, 16, 31, 32, 255, 256, 65_535, 65_536)
    pairs = [(str(EDGES), str(EDGES))]
    pairs += [
        (f"['x' * {n}, [0] * {n}]", f"['x'.repeat({n}), Array({n}).fill(0)]") for n in lengths
    ]
    due = [EDGES, *(["x" * n, [0] * n] for n in lengths)]
    for each, value in zip(packed_values(kit, pairs), due, strict=True):
        assert base64.b64decode(each.text) == msgspec.msgpack.encode({"v": value})


def test_an_array_of_numbers_is_a_list(kit):
    for each, (*_, due) in zip(packed_values(kit, [r[:2] for r in ARRAYS]), ARRAYS, strict=True):
        assert each.flat() == {"v": f"list:{len(due)}"} | {f"v[{n}]": v for n, v in enumerate(due)}


def test_an_engine_stops_at_a_refusal_or_an_ending_until_it_is_resumed(kit):
    replies = kit.ask(
        load(),
        execute(*START, SEE, ["pick", 4], SEE, ["take", "9"], SEE, ["reset", 5]),
        execute(SEE, ["resume"], SEE, ["take", "1"], ["take", "1"], SEE, ["pick", 0], SEE),
        execute(*START, ["take", "9"], SEE),
    )
    assert [*map(counts, replies[1:])] == [[1, 12, None], [None, 12, 1211, None], [19]]


def test_a_save_is_restored_many_times_and_travels_as_text_or_bytes(kit):
    save = [*START, ["take", "2"], ["save", 0], ["export", 0]]
    wander = [["take", "3"], ["restore", 0], ["observe"]]
    as_bytes = kit.own(
        "game.save = lambda: bytes([game.n])\ngame.restore = lambda b: setattr(game, 'n', b[0])",
        "game.save = () => Uint8Array.of(game.n); game.restore = (b) => { game.n = b[0] }",
    )
    replies = kit.ask(load(), execute(*save), execute(*wander * 2), load(as_bytes), execute(*save))
    assert (replies[1]["answers"], counts(replies[2])) == ([{"save": None}], [12, 12])
    imported = ["import", 3, replies[4]["answers"][0]["save"]]
    _, reply = kit.ask(load(as_bytes), execute(*START, imported, ["restore", 3], ["observe"]))
    assert counts(reply) == [12]


def test_structured_inputs_arrive_exactly(kit):
    echo = kit.own(
        "game.choose = lambda value: setattr(game, 'n', value)",
        "game.choose = (value) => { game.n = value }",
    )
    choice = '[-0.0,0.1,18446744073709551615,"12345678901234567891"]'
    _, reply = kit.ask(load(echo), execute(*START, ["take", choice], ["observe"]), inputs={})
    seen = PackedState(reply["answers"][0]["vars"]).flat()
    due = [
        "f64:8000000000000000",
        "f64:3fb999999999999a",
        f"int:{2**64 - 1}",
        "12345678901234567891",
    ]
    assert [seen[f"n[{index}]"] for index in range(4)] == due


def test_marks_are_recorded_only_when_asked_for(kit):
    before = kit.own(
        "from twinstep_kit import mark\ndef draw(): return mark('rand', 7)",
        'import { mark } from "./kit/mark.js";\nconst draw = () => mark("rand", 7);',
    )
    drawing = kit.own(
        "game.choose = lambda c: setattr(game, 'n', draw())",
        "game.choose = () => { game.n = draw() }",
    )
    steps = [*START, ["observe"], ["take", "1"], ["observe"]]
    _, off, on = kit.ask(load(drawing), execute(*steps), execute(*steps, marks=True), before=before)
    assert counts(off) == counts(on) == [1, 7]
    assert ("marks" in off["answers"][1], on["answers"][0]["marks"]) == (False, [])
    [made] = on["answers"][1]["marks"]
    lines = kit.script.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "rand" in text)
    assert (made["label"], unpack(made["value"])) == ("rand", 7)
    assert made["frames"][0] == f"{kit.script}:{line}"


@pytest.mark.parametrize("kit", ["javascript"], indirect=True)
def test_every_javascript_method_may_be_async(kit):
    later = """for (const name of ["reset", "observe", "choose", "save", "restore"]) {
      const method = game[name].bind(game);
      game[name] = (value) => new Promise((done) => setTimeout(() => done(method(value)), 1));
    }"""
    steps = [*START, ["take", "2"], ["save", 0], ["take", "3"], ["observe"], ["restore", 0]]
    assert counts(kit.ask(load(later), execute(*steps, ["observe"]))[1]) == [123, 12]
