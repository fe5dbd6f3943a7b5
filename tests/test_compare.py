"""`twinstep compare`, on logs as games write them."""

import gzip
import json
import os
import random
import shlex

import pytest

import twinstep
from log_files import HURT, as_csv, compare, found, game, lines, said
from support import twinstep as command
from twinstep.logs import json_lines, log, ordering

SYNC = r"frame (?P<frame>\d+) hp=(?P<hp>\S+) name=(?P<name>\w+)"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def small_batches(monkeypatch):
    for module in (log, json_lines):
        monkeypatch.setattr(module, "BATCH_BYTES", 150)
    monkeypatch.setattr(ordering, "HELD_BATCHES", 2)


FORMATS = {
    "json lines": lines,
    "compact, sorted": lambda rows: lines(rows, separators=(",", ":"), sort_keys=True),
    "windows": lambda rows: "\ufeff" + lines(rows).replace("\n", "\r\n\r\n"),
    "no last line break": lambda rows: lines(rows).rstrip(),
    "another key": lambda rows: lines(rows).replace("step", "Tick"),
    "gzip": lambda rows: gzip.compress(("\ufeff" + lines(rows)).encode()),
    "csv": as_csv,
    "excel": lambda rows: "\ufeff" + as_csv(rows, ";", ("Frame", "HP", "Name"), ";\r\n"),
    "declared separator": lambda rows: "sep=|\n" + as_csv(rows, "|"),
    "tabs, gzip": lambda rows: gzip.compress(as_csv(rows, "\t").encode()),
    "spaces": lambda rows: as_csv(rows, ", "),
    "PowerShell": lambda rows: lines(rows).replace("\n", "\r\n").encode("utf-16"),
    "Excel's Unicode text": lambda rows: as_csv(rows, "\t", end="\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("first", [lines, as_csv])
def test_every_format_gives_the_same_result(first, write):
    assert found(compare(first(game(range(10))), write(game(range(10), 7)))) == HURT
    same = compare(first(game(range(10))), write(game(range(10))))
    assert same.ok and not same.warnings
    assert same.notes == ["compared: 10 steps (0 to 9) that a and b share"]


def test_folders_of_dumps_go_by_the_number_that_changes(scratch):
    for name, rows in (("a", game(range(12))), ("b", game(range(12), 7))):
        (scratch / name).mkdir()
        (scratch / name / "notes.txt").write_text("hello")
        for row in rows:
            dump = scratch / name / f"frame{row.pop('step')}-p2.json.gz"
            dump.write_bytes(gzip.compress(json.dumps(row, indent=2).encode()))
    (scratch / "b/frame12-p2.json").write_text('{\n "hp": 1')
    report = twinstep.compare(["a", "b"])
    assert found(report) == HURT
    assert "frame12-p2.json, is cut short" in said(report)
    assert "compared by name: 1 file (notes.txt)" in said(report)
    (scratch / "b/frame13-p2.json").write_text("{}")
    assert "b/frame12-p2.json: not valid JSON" in twinstep.compare(["a", "b"]).errors[0]
    (scratch / "b/frame3-p1.json").write_text("{}")
    assert "cannot tell the steps" in twinstep.compare(["a", "b"]).errors[0]


def test_a_pattern_reads_any_text():
    def text(rows):
        each = ("[info] frame {step:04} hp={hp} name={name}\r\n".format(**row) for row in rows)
        return b"caf\xe9 started\n" + "".join(each).encode()

    logs = text(game(range(10))), text(game(range(10), 7))
    report = compare(*logs, pattern=SYNC.replace("?P<hp", "?<hp"))
    assert found(report) == HURT
    assert "other text: 1 line, from line 1" in said(report)
    assert "matches none of its 11 lines" in compare(*logs, pattern="(?P<x>nope)").errors[0]
    assert "named group" in compare(*logs, pattern=r"(\d+)").errors[0]
    assert "not a regular expression" in compare(*logs, pattern="(").errors[0]
    assert "--pattern" in compare("frame 1 hp=2\n", "frame 1 hp=2\n").errors[0]


def test_it_compares_what_logs_share_and_says_what_that_was():
    report = compare(game(range(100)), game(range(20, 130, 10), 55))
    assert found(report) == [("b", 60, "vars.hp", 160, 159)]
    assert "last agree at step 50" in report.findings[0].detail
    assert report.notes[0] == "compared: 8 steps (20 to 90 in steps of 10) that a and b share"
    assert "not compared: 92 steps (0 to 19, 21 to 29," in report.notes[1]
    assert report.notes[2] == "not compared: 3 steps (100 to 120 in steps of 10) that only b has"


@pytest.mark.parametrize(
    ("logs", "options", "reason"),
    [
        ((game(range(5)), game(range(5, 9))), {}, "shares no step"),
        ((game([1]), game([1]), game([2])), {}, "c: shares no step"),
        ((game([2]), game([1]), game([1])), {}, "a: shares no step"),
        (([{"step": 1}], [{"step": 1}]), {}, "shares no field"),
        (([{"step": 1, "x": 1}], [{"step": 1, "y": 1}]), {}, "shares no field"),
        ((game([1]), game([1])), {"ignore": ["hp", "name"]}, "shares no field"),
        ((game([1]), "step,hp\n"), {}, "shares no step"),
        ((game([1]), "\n"), {}, "b: it is empty"),
        ((game([1]),), {}, "two logs or more"),
        ((game([1]), game([1])), {"key": "turn"}, 'no field "turn"'),
        ((game([1]), json.dumps(game([1]))), {}, "JSON array"),
        ((game([1]), "step,hp,hp\n1,2,3\n"), {}, "two columns"),
        ((game([1]), "1,2\n2,3\n"), {}, "no CSV header"),
    ],
)
def test_what_cannot_be_compared_is_no_pass(logs, options, reason):
    report = compare(*logs, **options)
    assert report.status == 2
    assert reason in report.errors[0]


def test_a_field_that_one_log_never_has_is_no_pass_until_it_is_ignored():
    logs = game(range(5)), [row | {"fps": {"now": 60}} for row in game(range(5))]
    report = compare(*logs)
    assert (report.status, report.counts.passed) == (2, 0)
    assert "1 field that a does not have: fps" in report.errors[0]
    assert compare(*logs, ignore="fps").ok
    assert compare(*logs, ignore="fps.now").ok


@pytest.mark.parametrize("at", [0, 3])
def test_a_field_that_comes_and_goes_is_a_difference(at):
    rows = game(range(5))
    rows[at]["boom"] = 1
    assert found(compare(game(range(5)), rows)) == [("b", at, "vars.boom", None, 1)]


def test_later_logs_are_compared_on_what_the_first_lacks():
    b, c = ([row | {"gold": gold} for row in game(range(3))] for gold in (1, 2))
    assert found(compare(game(range(3)), b, c)) == [("c", 0, "vars.gold", 1, 2)]
    report = compare(game(range(3)), game(range(9)), game(range(9), 7))
    assert found(report) == [("c", 7, "vars.hp", 107, 106)]
    assert report.findings[0].reference == "b"
    assert found(compare(game(range(9)), game(range(9), 7), game(range(9)))) == HURT


def test_the_last_entry_for_a_step_counts():
    healed = compare(game(range(9)), game(range(9), 7) + game([7, 8]))
    assert healed.ok and not healed.warnings
    assert "b: logs a step again 2 times" in said(healed)
    assert found(compare(game(range(9)), game(range(9)) + game([7], 7))) == HURT


def test_a_row_for_each_entity_is_not_taken_for_rollbacks_in_silence():
    rows = "".join(f"{step},{unit},5\n" for step in range(4) for unit in range(3))
    report = compare("step,id,hp\n" + rows, "step,id,hp\n" + rows.replace("2,0,5", "2,0,4"))
    assert report.status == 2
    assert "give --match-by MEMBER or --rows" in report.errors[0]


@pytest.mark.parametrize("write", [lines, as_csv, lambda rows: gzip.compress(lines(rows).encode())])
def test_a_log_cut_at_any_byte_passes_only_with_overlap(write):
    whole = write(game(range(12)))
    for length in range(len(whole) - 25, len(whole)):
        assert compare(game(range(12)), whole[:length], overlap=True).ok, whole[:length]
        report = compare(game(range(12)), whole[:length])
        assert report.status == (0 if whole[length:] == "\n" else 2), whole[:length]


def test_a_whole_last_value_with_no_line_break_is_compared():
    assert compare("step,hp\n1,12\n", "step,hp\n1,13").findings
    assert compare("step,hp\n1,12", "step,hp\n1,1").findings
    assert "may be cut short" in compare("step,hp\n1,12\n", "step,hp\n1,1").errors[0]


@pytest.mark.parametrize(
    "damage",
    [
        b'{"step": 3, "hp"\n',
        b"[3]\n",
        b'{"hp": 1}\n',
        b'{"step": 3.5}\n',
        b'{"step": 3, "a": "\xff"}\n',
    ],
)
@pytest.mark.parametrize("before", [3, 60])
@pytest.mark.usefixtures("small_batches")
def test_damage_is_an_error_even_where_both_logs_have_it(damage, before):
    good, rest = lines(game(range(before))).encode(), lines(game([99])).encode()
    for first, name in ((good + rest, "b"), (good + damage + rest, "a")):
        report = compare(first, good + damage + rest)
        assert report.status == 2
        assert report.errors[0].startswith(f"{name}, line {before + 1}: ")


@pytest.mark.parametrize("damage", ["3,1", "3,1,ann,2", '3,1,"ann', "x,1,ann"])
def test_damage_in_csv_names_its_line(damage):
    report = compare(game(range(5)), f"{as_csv(game(range(3)))}{damage}\n4,104,ann")
    assert report.errors[0].startswith("b, line 5: ")


EQUAL = [
    ("1", "1.0"),
    ("100", "1e+2"),
    ("1e21", "1.0E21"),
    ("0.1", "0.1000000000000000055511151231257827"),
    ("0.1", "0.10000000000000000000"),
    ("4294967296.0000000002", "4294967296.000000000200"),
    ("5e-324", "4.9406564584124654e-324"),
    ("NaN", "NaN"),
    ("-Infinity", "-Infinity"),
    ("-0", "-0.0"),
    ("0", "0.0"),
    ("9007199254740992", "9007199254740992.0"),
    ("0.1", "0.10000000000000001"),
]
UNEQUAL = [
    ("0.0", "-0.0"),
    ("0", "-0"),
    ("4294967296.0000000002", "4294967296.0000000005"),
    ("4294967296.0000000002", "4294967296"),
    ("12345678.123456789", "12345678.123456790"),
    ("9007199254740993.0", "9007199254740992.0"),
    ("1.0e-400", "0.0"),
    ("1.0e400", "2.0e400"),
    ("1", "true"),
    ("0", "false"),
    ("NaN", "Infinity"),
    ("9007199254740993", "9007199254740992"),
    ("9007199254740993", "9007199254740992.0"),
    ("18446744073709551615", "18446744073709551614"),
    ("36893488147419103233", "36893488147419103232"),
]
JSON_ONLY = [
    ("1", '"1"'),
    ("null", "NaN"),
    ("[]", "{}"),
    ('{"a":null}', "{}"),
    ('"\\ud800"', '"\\ud801"'),
]


@pytest.mark.parametrize(("one", "other"), EQUAL + UNEQUAL + JSON_ONLY)
def test_which_values_are_equal(one, other):
    forms = ['{"step":0,"v":[2]}\n{"step":1,"v":[%s]}\n', "step,v\n0,2\n1,%s\n"]
    for form in forms[: 1 if (one, other) in JSON_ONLY else 2]:
        assert compare(form % one, form % other).status == ((one, other) not in EQUAL)


def test_cells_are_read_as_numbers_only_where_nothing_is_lost():
    assert compare("step,crc\n1,0e123456\n", "step,crc\n1,0e654321\n").findings
    assert compare("step,crc\n1,1234e567\n", "step,crc\n1,1235e567\n").findings
    assert compare("step;x;ok\n1;1,5;True\n", [{"step": 1, "x": 1.5, "ok": True}]).ok
    assert compare("step,crc,p.x\n1,12,3\n", [{"step": 1, "crc": "12", "p": {"x": 3}}]).ok
    assert compare("step,crc,p.x\n1,12,3\n", [{"step": 1, "crc": "12", "p": {"x": 4}}]).findings


def test_a_dotted_name_does_not_hide_a_member():
    assert compare(*([{"a.b": n, "a": {"b": 0}}] for n in (1, 2))).findings


def test_tolerances_apply():
    logs = [[{"x": x, "m": {"a": 1} | more}] for x, more in ((1, {}), (1.001, {"debug": 1}))]
    assert found(compare(*logs, within={"x": 0.01})) == [("b", 0, "vars.m.debug", None, 1)]
    assert compare(*logs, within={"x": 0.01}, ignore=["m.debug"]).ok


def test_match_by_pairs_elements_and_is_suggested():
    def units(*pairs):
        return [{"step": 0, "units": [{"id": unit, "hp": hp} for unit, hp in pairs]}]

    ours = units((7, 1), (8, 2))
    assert "--match-by id" in compare(ours, units((8, 2), (7, 1))).findings[0].detail
    assert "--match-by" not in compare(ours, units((7, 2), (8, 1))).findings[0].detail
    assert compare(ours, units((8.0, 2), (7, 1)), match_by="id").ok
    hurt = compare(ours, units((8, 3), (7, 1)), match_by="id")
    assert found(hurt) == [("b", 0, "vars.units[id=8].hp", 2, 3)]
    assert compare(units((7, 1), (7, 2)), units((7, 0), (7, 2)), match_by="id").findings
    assert compare(ours, units((8, 2)), match_by="id").findings


def test_a_checksum_gives_the_step_and_what_to_log_next():
    logs = ([{"tick": n, "crc": n * (n < 4 or side)} for n in range(6)] for side in (1, 2))
    [finding] = compare(*logs).findings
    assert finding.step == 4
    assert "log the state itself for steps 3 to 4" in finding.detail


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("seed", range(150))
def test_streaming_agrees_with_reading_both_logs_whole(seed):
    draw = random.Random(seed)
    values = [0, 0.0, -0.0, 1, 1.0, True, False, None, "1", 2**63 + 1, 2.0**63, float("nan")]
    truth = [draw.choice(values[: draw.choice([2, 7, 12])]) for _ in range(120)]

    def written():
        steps = [*range(draw.choice([0, 0, 20]), draw.choice([90, 120]), draw.choice([1, 1, 1, 5]))]
        rows = [(step, truth[step]) for step in steps]
        for _ in range(draw.randrange(3)):
            at = draw.randrange(len(rows))
            step = rows[max(0, at - draw.choice([0, 2, 70]))][0]
            rows.insert(at + draw.randrange(2), (step, draw.choice(values)))
        return rows

    def meaning(value):
        number = type(value) in (int, float) and value == value and str(value) != "-0.0"
        return (value,) if number else repr(value)

    logs = written(), written()
    ours, theirs = map(dict, logs)
    shared = sorted(ours.keys() & theirs.keys())
    differing = [step for step in shared if meaning(ours[step]) != meaning(theirs[step])]
    texts = (
        lines(({"step": step, "v": [{"x": x}]} for step, x in rows), sort_keys=False, separators=s)
        for rows, s in zip(logs, (None, draw.choice([None, (",", ":")])), strict=True)
    )
    report = compare(*texts)
    assert [finding.step for finding in report.findings] == differing[:1]
    assert report.notes[0].startswith(f"compared: {len(shared)} steps")


def test_the_command_writes_every_report_and_its_rerun_works(scratch):
    compare(game(range(10)), game(range(10), 7))
    outputs = ["--html", "r.html", "--junit", "r.xml"]
    done = command("compare", "a", "b", "--key", "step", *outputs, cwd=scratch, report=True)
    assert done.status == 1
    assert "step 7, field vars.hp" in done.out
    assert "vars.hp" in (scratch / "r.xml").read_text()
    assert '<td class="number">7<' in (scratch / "r.html").read_text()
    rerun = shlex.split(done.report["findings"][0]["reproduce"])
    assert command(*rerun[1:], cwd=scratch).out == done.out


def test_a_folder_of_dumps_that_cannot_be_read_is_no_pass(tmp_path, monkeypatch):
    for side in "ab":
        (tmp_path / side / "locked").mkdir(parents=True)
        (tmp_path / side / "final.json").write_text('{"hp": 1}')
        (tmp_path / side / "locked" / "world.json").write_text(json.dumps({"side": side}))

    def refusing(lister):
        def list_folder(path):
            if str(path).endswith("locked"):
                raise PermissionError(13, "Permission denied")
            return lister(path)

        return list_folder

    for name in ("listdir", "scandir"):  # No permission would keep root out.
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    report = twinstep.compare([tmp_path / "a", tmp_path / "b"])
    assert report.status == 2
    assert "locked: cannot read it" in report.errors[0]
