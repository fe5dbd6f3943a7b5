"""No recorded result changes unless that is accepted, and nothing worthless is recorded."""

import hashlib
import itertools
import json
import shlex
import zlib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from in_memory import memory_engine, memory_game
from support import FERRY
from twinstep import check, golden_record, golden_update
from twinstep.reports.junit import render_junit
from twinstep_kit.functions import function_handlers

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")

GOLDEN, LEVEL = Path("g.golden.jsonl"), Path("level.json")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LEVEL.write_bytes(b'{\n"hp": 50\n}\n')


class Fight:
    damage, choices = 1, ("hit", "dig")

    def load(self, program):
        self.text, self.level = program, json.loads(program)

    def reset(self, seed):
        self.seed, self.turn, self.hp = seed, 0, self.level["hp"]

    def choose(self, choice):
        self.turn += 1
        self.hp -= self.damage * (choice != "dig")

    def more(self):
        return {}

    def observe(self):
        variables = {"hp": self.hp, **self.more()}
        ending = "end" if self.turn == 4 else None
        return {"vars": variables, "offered": [*self.choices], "ending": ending}


def game(name="a", **changed):
    return memory_game(name, type("Changed", (Fight,), changed))


RIGHT, BUGGY = game(), game(damage=2)


def record(*engines, program=LEVEL, out=GOLDEN, **options):
    return golden_record(program, out, engines=engines or [RIGHT], **{"paths": 6, **options})


def recorded(*engines, **options):
    report = record(*engines, **options)
    assert report.ok, (report.errors, report.findings)
    return Path(options.get("out", GOLDEN)).read_bytes()


def update(*engines, **options):
    return golden_update(".", engines=engines, **options)


def said(report):
    return "\n".join([*report.notes, *report.errors])


def rewrite_header(**members):
    """Make the file what a release wrote before headers held the program."""
    first, *rows = GOLDEN.read_bytes().splitlines(keepends=True)
    header = json.loads(first) | members | {"checksum": "sha256:" + "0" * 64}
    header.pop("logic", None)
    blank = b"".join([json.dumps(header, separators=(",", ":")).encode(), b"\n", *rows])
    GOLDEN.write_bytes(blank.replace(b"0" * 64, hashlib.sha256(blank).hexdigest().encode(), 1))
    return GOLDEN.read_bytes()


def move():
    return {"story": LEVEL.rename("moved.json")}


EDITS = {
    "none": dict,
    "space": lambda: LEVEL.write_text('{"hp":  50}') and {},
    "value": lambda: LEVEL.write_text('{"hp": 60}') and {},
    "line-endings": lambda: LEVEL.write_bytes(b'{\r\n"hp": 50\r\n}\r\n') and {},
    "moved": move,
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("form", ["values", "digests", "version-1"])
def test_no_edit_of_the_program_lets_a_bug_in(edit, form):
    before = recorded(digests=form == "digests")
    before = rewrite_header(twinstep_golden=1) if form == "version-1" else before
    options = EDITS[edit]()
    refused = update(BUGGY, **options)
    assert (refused.status, GOLDEN.read_bytes()) == (1, before)
    assert "vars.hp in " in said(refused) and "--accept" in refused.errors[0]
    assert update(BUGGY, accept=True, **options).ok
    assert check(golden=GOLDEN, engines=[BUGGY]).ok


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("digests", [False, True])
def test_an_unchanged_engine_needs_no_accept(edit, digests):
    recorded(digests=digests)
    assert update(RIGHT, **EDITS[edit]()).ok
    assert check(golden=GOLDEN, engines=[RIGHT]).ok


def test_the_header_holds_the_program_as_the_spec_says():
    LEVEL.write_bytes(b'{\r\n"hp": 50}')
    header = json.loads(recorded().splitlines()[0])
    assert (header["twinstep_golden"], header["logic"]) == (4, '{\n"hp": 50}')
    assert header["logic_hash"] == "sha256:" + hashlib.sha256(b'{\n"hp": 50}').hexdigest()


@pytest.mark.parametrize("why", ["version-1", "large"])
def test_without_the_old_program_only_unchanged_results_need_no_accept(why, monkeypatch):
    if why == "large":
        monkeypatch.setattr("twinstep.golden.record.MAX_COPIED_TEXT", 5)
    recorded()
    if why == "version-1":
        rewrite_header(twinstep_golden=1)
    EDITS["space"]()
    assert update(RIGHT).ok
    if why == "version-1":
        rewrite_header(twinstep_golden=1)
    EDITS["value"]()
    refused = update(RIGHT)
    assert refused.status == 1 and "holds no copy of the old program" in refused.errors[0]


def test_an_engine_that_no_longer_loads_the_old_program_needs_accept():
    before = recorded()
    LEVEL.write_text('{"life": 50}')

    def load(self, program):
        self.level = {"hp": json.loads(program)["life"]}

    assert not update(game(load=load, damage=2)).ok and GOLDEN.read_bytes() == before
    assert update(game(load=load), accept=True).ok


def test_an_engine_that_takes_other_inputs_needs_accept():
    def taking(schema, damage):
        def choose(self, choice):
            self.turn, self.hp = self.turn + 1, self.hp - damage(choice)

        def observe(self):
            return {"vars": {"hp": self.hp}, "ending": "end" if self.turn == 4 else None}

        changed = type("Changed", (Fight,), {"choose": choose, "observe": observe})
        return memory_game("a", changed, inputs=schema)

    digit = {"type": "integer", "minimum": 0, "maximum": 9}
    before = recorded(taking(digit, int))
    new = taking({"type": "array", "items": digit, "maxItems": 2}, sum)
    assert check(golden=GOLDEN, engines=[new]).status == 1
    assert update(new).status == 1 and GOLDEN.read_bytes() == before
    assert update(new, accept=True).ok and check(golden=GOLDEN, engines=[new]).ok


@pytest.mark.parametrize("edit", ["space", "value", "moved"])
@pytest.mark.parametrize("tolerance", [{"ignore": "hp"}, {"within": "hp=9"}])
def test_a_tolerance_lets_no_change_in(edit, tolerance):
    before = recorded()
    assert update(BUGGY, **tolerance, **EDITS[edit]()).status == 1
    assert GOLDEN.read_bytes() == before


def test_a_field_that_the_project_ignores_needs_no_accept():
    Path("twinstep.toml").write_text('[tolerances]\nignore = ["clock"]\n')
    clock = itertools.count()
    engine = game(more=lambda _: {"clock": next(clock)})
    recorded(engine)
    EDITS["value"]()
    assert update(engine).ok


@pytest.mark.parametrize("edit", ["space", "value", "moved"])
@pytest.mark.parametrize("digests", [False, True])
def test_ignoring_a_field_for_a_while_lets_no_change_in(edit, digests):
    before = recorded(game(more=lambda _: {"gold": 1}), digests=digests)
    Path("twinstep.toml").write_text('[tolerances]\nignore = ["gold"]\n')
    changed, options = game(more=lambda _: {"gold": 2}), EDITS[edit]()
    refused = update(changed, **options)
    assert (refused.status, GOLDEN.read_bytes()) == (2, before)
    assert "vars.gold" in refused.errors[0] and "--accept" in refused.errors[0]
    assert update(changed, accept=True, **options).ok


def test_a_file_that_fails_keeps_the_others_as_they_are():
    """The first file's rows never meet the bug, but those of its edited level would."""
    Path("other.json").write_text('{"hp": 9}')
    before = [recorded(), recorded(program="other.json", out="other.golden.jsonl")]
    LEVEL.write_text('{"hp": 8}')
    report = update(game(damage=property(lambda self: 1 + (self.hp < 10))))
    assert report.status == 1 and "re-recorded" not in said(report)
    assert [GOLDEN.read_bytes(), Path("other.golden.jsonl").read_bytes()] == before


# What is listed


def test_a_changed_checksum_hides_no_other_field():
    recorded(game(more=lambda self: {"checksum": 1, "units": {"7": 0, "8": 0}}))

    def more(self):
        return {"checksum": 2, "units": dict.fromkeys("78", int(self.turn == 4))}

    note = update(game(more=more)).notes[0]
    assert note.split("\n  ")[1:] == [
        "6 of 6 rows change",
        "vars.checksum in 6 rows, such as row 0, step 0, vars.checksum: 1 is now 2",
        "vars.units.* in 6 rows, such as row 0, step 4, vars.units.7: 0 is now 1",
    ]


def test_a_renamed_choice_hides_no_other_field():
    recorded()
    assert "vars.hp in " in said(update(game(choices=("strike", "dig"), damage=2)))


@pytest.mark.parametrize("accept", [False, True])
def test_the_engines_changes_are_listed_apart_from_the_programs(accept):
    recorded(game(more=lambda _: {"gold": 1}))
    EDITS["value"]()
    note = update(game(more=lambda _: {"gold": 2}), accept=accept).notes[0]
    in_the_file, by_the_engine = note.split("with the recorded program and choices")
    assert "vars.hp" in in_the_file and "vars.gold" in in_the_file
    assert "vars.gold" in by_the_engine and "vars.hp" not in by_the_engine


def test_changes_are_listed_when_nothing_can_be_recorded():
    before = recorded()
    for accept in (False, True):
        report = update(BUGGY, game("b", damage=3), accept=accept)
        assert report.status == 1 and "vars.hp in " in said(report)
        assert GOLDEN.read_bytes() == before


# Worthless files


@pytest.mark.parametrize(
    "observe",
    [
        lambda self: {"vars": {"hp": self.hp}},
        lambda self: {"vars": {"hp": self.hp}, "ending": "at once"},
    ],
)
def test_runs_without_a_choice_never_replace_real_ones(observe):
    before = recorded()
    assert update(game(observe=observe), accept=True).status == 2
    assert GOLDEN.read_bytes() == before


def test_runs_without_a_choice_are_recorded_only_if_they_end():
    assert record(game(choices=())).status == 2 and not GOLDEN.exists()
    assert record(game(observe=lambda self: {"vars": {"n": self.seed}, "ending": "done"})).ok


def test_a_job_that_strict_fails_writes_nothing():
    assert record(strict=True, ignore="misspelled").status == 1
    assert not GOLDEN.exists()
    before = recorded()
    assert update(BUGGY, accept=True, strict=True, ignore="misspelled").status == 1
    assert GOLDEN.read_bytes() == before


def late_in_the_sample():
    """The seed of a run that the self-checks do not reach."""
    recorded(paths=30, out="seeds")
    return json.loads(Path("seeds").read_text().splitlines()[-2])["seed"]


@pytest.mark.parametrize("options", [{}, {"digests": True}, {"within": "luck=1e9"}])
def test_a_rare_value_that_does_not_repeat_is_not_recorded(options):
    seed, dice = late_in_the_sample(), itertools.count(1)
    engine = game(more=lambda self: {"luck": next(dice) if self.seed == seed else 0})
    report = record(engine, paths=30, **options)
    assert [(f.kind, f.field) for f in report.findings] == [("nondeterministic", "vars.luck")]
    assert not GOLDEN.exists()


def test_a_value_that_earlier_runs_leave_behind_is_not_recorded():
    seed = late_in_the_sample()

    def reset(self, given):
        self.runs = getattr(self, "runs", 0) + 1
        Fight.reset(self, given)

    engine = game(reset=reset, more=lambda self: {"n": min(self.runs, 9) * (self.seed == seed)})
    assert record(engine, paths=30).status == 1 and not GOLDEN.exists()


def test_digests_cannot_ignore_a_part_of_a_field():
    clock = itertools.count()
    running = game(more=lambda _: {"hero": {"time": next(clock)}})
    refused = record(running, digests=True, ignore="hero.time")
    assert refused.status == 2 and "--ignore hero," in refused.errors[0]
    still = game(more=lambda _: {"hero": {"time": 0}})
    recorded(still, digests=True, ignore="hero.time")
    assert check(golden=GOLDEN, engines=[still], ignore="*.time").ok
    assert check(golden=GOLDEN, engines=[running], ignore="*.time").status == 2


# Test vectors

INTEGER = {"args": [{"type": "integer", "minimum": -999, "maximum": 999}]}


def declare(**functions):
    LEVEL.write_text(json.dumps({"twinstep_functions": 1, "functions": functions}))


def sdk(**functions):
    return memory_engine("sdk", lambda: function_handlers(functions, name="sdk"))


def calls():
    return [json.loads(line)["function"] for line in GOLDEN.read_text().splitlines()[1:]]


@pytest.mark.parametrize(
    "edited",
    [
        {"f": INTEGER | {"description": "Its size."}},
        {"f": {"args": [{"type": "integer", "minimum": 0}]}},
        {"f": INTEGER, "g": INTEGER},
        {"g": INTEGER},
    ],
)
def test_no_edit_of_the_declarations_lets_a_bug_in(edited):
    declare(f=INTEGER)
    before = recorded(sdk(f=abs))
    declare(**edited)
    refused = update(sdk(f=lambda n: n, g=abs))
    assert (refused.status, GOLDEN.read_bytes()) == (1, before)
    assert "vars.result of f in " in said(refused)
    assert update(sdk(f=abs, g=abs)).ok
    assert {*calls()} == {*edited}


def test_dropping_a_function_that_the_engine_has_lost_needs_accept():
    declare(f=INTEGER, g=INTEGER)
    recorded(sdk(f=abs, g=abs))
    declare(g=INTEGER)
    refused = update(sdk(g=abs))
    assert not refused.ok and "6 calls of f dropped" in said(refused)
    assert update(sdk(g=abs), accept=True).ok


def test_an_update_gives_every_function_its_share_of_calls():
    both = sdk(f=abs, new=abs)
    declare(f=INTEGER | {"examples": [[1]]})
    recorded(both, paths=4)
    for description in ("once", "twice"):
        examples = {"examples": [[1], [2], [3], [4]], "description": description}
        declare(f=INTEGER | examples, new=INTEGER)
        assert update(both).ok
        assert (calls().count("f"), calls().count("new")) == (8, 4)
    assert not check(golden=GOLDEN, engines=[sdk(f=abs)]).ok


@pytest.mark.parametrize("options", [{}, {"digests": True}, {"runs": "calls.json", "paths": 500}])
@pytest.mark.parametrize("useless", [lambda n: 1 // 0, lambda n: None])
def test_a_function_that_never_gives_a_result_is_not_recorded(useless, options):
    declare(f=INTEGER, g=INTEGER)
    Path("calls.json").write_text('{"choices": [["f", [1]], ["g", [1]]]}')
    report = record(sdk(f=abs, g=useless), **options)
    assert report.status == 2 and report.errors[0].startswith("g: ")
    assert not GOLDEN.exists()


def test_an_update_adds_the_calls_that_an_older_one_left_out():
    declare(f=INTEGER)
    recorded(sdk(f=abs))
    declare(f=INTEGER, new=INTEGER)
    rewrite_header(logic_hash="sha256:" + hashlib.sha256(LEVEL.read_bytes()).hexdigest())
    assert update(sdk(f=abs, new=abs)).ok and calls().count("new") == 6


# What a failed check says


def test_a_passing_engine_is_named_and_has_its_junit_case():
    recorded()
    report = check(golden=GOLDEN, engines=[game("x64"), game("arm64", damage=2)])
    assert "x64 gives the recorded results" in said(report) and "--accept" not in said(report)
    cases = ElementTree.fromstring(render_junit(report)).iter("testcase")
    failed = [(c.get("classname"), c.find("failure") is not None) for c in cases]
    assert sorted(failed) == [("arm64", True), ("twinstep", False), ("x64", False)]


def test_a_failed_check_gives_the_update_command():
    recorded()
    command = shlex.split(said(check(golden=GOLDEN, engines=[BUGGY])).rpartition(": twinstep")[2])
    assert command[:2] == ["golden", "update"] and str(GOLDEN) in command


@pytest.mark.parametrize(("was", "now"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_line_endings_are_named_only_when_they_are_the_cause(was, now):
    hashing = {"more": lambda self: {"lobby": zlib.crc32(self.text.encode())}}
    LEVEL.write_bytes(b'{"hp": 50}' + was)
    before = recorded(game(**hashing))
    LEVEL.write_bytes(b'{"hp": 50}' + now)
    assert "line endings" in said(check(golden=GOLDEN, engines=[game(**hashing)]))
    assert "line endings" in said(update(game(**hashing))) and GOLDEN.read_bytes() == before
    assert "line endings" not in said(check(golden=GOLDEN, engines=[game(**hashing, damage=2)]))


@pytest.mark.parametrize(
    "content",
    [b'{\n  "whole": {"in": 1}\n}', b'{"a": 1}\n{"a": 2}', b"[1, 2]", b"a,b\n1,2", b"\x1f\x8b\x08"],
)
def test_another_projects_file_is_not_called_damaged(content):
    GOLDEN.write_bytes(content)
    for report in (check(golden=GOLDEN, story=LEVEL, engines=[RIGHT]), update(RIGHT)):
        assert report.status == 2 and "not a golden file" in report.errors[0]


def test_our_file_with_a_merge_conflict_is_called_damaged():
    GOLDEN.write_bytes(b"<<<<<<< HEAD\n" + recorded())
    assert "line 1 is damaged" in check(golden=GOLDEN, engines=[RIGHT]).errors[0]


def test_an_array_of_rows_in_utf_16_is_told_its_encoding():
    GOLDEN.write_text('[{"i": 0, "choices": []}]', encoding="utf-16")
    assert "not UTF-8" in check(golden=GOLDEN, story=FERRY, engines=["python"]).errors[0]
