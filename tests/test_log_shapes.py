"""The shapes of logs that games and emulators write, and how they can seem to agree."""

import io
import json
import zipfile
import zlib
from pathlib import Path

import pytest

import twinstep
from in_memory import Observed, memory_game
from log_files import HURT, as_csv, compare, found, game, lines, said
from twinstep.logs import log, matches

pytestmark = pytest.mark.usefixtures("scratch")

HP = r"frame=(?P<frame>\d+) hp=(?P<hp>\d+)"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def folders(*contents, **options):
    for name, files in zip("xy", contents, strict=True):
        Path(name).mkdir(exist_ok=True)
        for file, content in files.items():
            Path(name, file).write_bytes(content if type(content) is bytes else content.encode())
    return twinstep.compare(["x", "y"], **options)


def text(pairs):
    return "".join(f"frame={frame} hp={hp}\n" for frame, hp in pairs)


def refusal(report):
    assert (report.status, report.counts.passed) == (2, 0)
    return "\n".join(report.errors)


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        (range(40, 100), 0),
        (range(0, 100, 10), 0),
        (range(0, 90, 10), 2),
        (range(99), 2),
        ([*range(10), 60], 2),
        (range(99, 200), 2),
    ],
)
def test_only_a_log_that_ends_early_needs_overlap(steps, status):
    for logs in ((game(range(100)), game(steps)), (game(steps), game(range(100)))):
        assert compare(*logs).status == status
        assert compare(*logs, overlap=True).ok


def test_logs_that_differ_fail_whatever_else_was_not_compared():
    report = compare(game(range(20)), game(range(9), 7), game(range(5)))
    assert found(report) == HURT
    assert (report.counts.passed, report.counts.not_judged) == (0, 1)
    assert {warning.rule for warning in report.warnings} == {"pass.ends-early"}


def test_one_file_twice_is_an_error():
    compare(game([0]), game([0]))
    assert "same file" in refusal(twinstep.compare(["a", Path("a").resolve()]))


@pytest.mark.parametrize("spaces", ["", " "])
@pytest.mark.parametrize("before", [0, log.SAMPLE_LINES + 1])
def test_a_repeated_key_is_refused(before, spaces):
    start = lines({"step": step, "hp": {"orc": 2}} for step in range(before))
    twice = '{"step":%d,"hp":{"orc"%s:%d,"orc":2}}\n'
    report = compare(*(start + twice % (before, spaces, hp) for hp in (1, 9)))
    assert 'the key "orc" twice' in refusal(report)


def test_reading_loses_no_difference():
    assert compare("step,pc\n0,1E03\n", "step,pc\n0,1000\n").findings
    assert compare("step,pc\n0,1E3\n", "step,pc\n0,1000\n").findings
    assert compare('step,cell\n0,"10,7"\n', 'step,cell\n0,"10,70"\n').findings
    assert compare(*([{"a.b": {"c": n}, "a.b.c": 2}] for n in (1, 7))).findings
    assert compare(*(b"step,name\n0,Zo%b\n" % byte for byte in (b"\xeb", b"\xe9"))).findings
    assert "two columns" in refusal(compare(*["step,column 3,\n0,1,2\n"] * 2))


def test_tolerances_apply_to_numbers_that_are_kept_as_texts():
    for one, other in (("4294967296.0000000002", "4294967296.1"), ('"0,5"', '"0,6"')):
        logs = f"step,x\n0,{one}\n", f"step,x\n0,{other}\n"
        assert compare(*logs, within={"x": 0.2}).ok
        assert compare(*logs, within={"x": 0.01}).findings
    assert compare("x\nff\n", "x\nFE\n", hex="x", within={"x": 1}).ok


def test_fields_pair_across_letter_case_unless_a_log_tells_them_apart():
    ours = [{"hero": {"hp": 4}, "units": [{"id": "Orc", "hp": 1}, {"id": "elf", "hp": 2}]}]
    theirs = [{"Hero": {"Hp": 4}, "Units": [{"Id": "elf", "Hp": 2}, {"Id": "Orc", "Hp": 1}]}]
    assert compare(ours, theirs, match_by="id").ok
    theirs[0]["Hero"]["Hp"] = 9
    assert found(compare(theirs, ours, match_by="id")) == [("b", 0, "vars.hero.hp", 9, 4)]
    assert not compare([{"x": 1, "X": 2}], [{"x": 1}]).ok


def test_csv_columns_are_the_members_of_a_map():
    assert compare("step,p.x\n0,1\n", [{"step": 0, "p": {"x": 1}}]).ok
    assert "p.y" in refusal(compare("step,p.x\n0,1\n", [{"step": 0, "p": {"x": 1, "y": 2}}]))


def test_match_by_pairs_the_columns_of_csv():
    table = "step,units[0].id,units[0].hp,units[1].id,units[1].hp\n0,2,7,1,5\n1,2,%d,,\n"
    one, two = {"id": 1, "hp": 5}, {"id": 2, "hp": 7}
    tree = [{"step": 0, "units": [one, two]}, {"step": 1, "units": [two]}]
    assert compare(tree, table % 7, match_by="id").ok
    assert found(compare(tree, table % 6, match_by="id")) == [("b", 1, "vars.units[id=2].hp", 7, 6)]


def hiding(steps):
    """Make two logs that differ only in an entry which a later one replaces."""
    hidden = next(n for n, step in enumerate(steps) if step in steps[n + 1 :])
    rows = [
        [{"step": s, "x": (n == hidden) * side} for n, s in enumerate(steps)] for side in (1, 2)
    ]
    return rows[0], rows[1]


@pytest.mark.parametrize(
    "steps",
    [
        [*range(5), *range(9)],
        [*range(50), *range(1, 60)],
        [*range(2000), *range(1200, 2001)],
        [0, *[1, 2, 3] * 6],
        [0, 1, 2, 3, 3, 4, 5, 6, 7],
        [0, 0, 1, 1, 2, 2],
    ],
    ids=["second match", "from step 1", "a loaded save", "animation", "two draws", "two rows"],
)
def test_what_does_not_look_like_a_rollback_is_no_pass(steps):
    assert "does not look like a rollback" in refusal(compare(*hiding(steps), overlap=True))


def test_a_log_of_one_entity_after_another_is_no_rollback():
    rows = [*((step, 1) for step in range(30)), *((step, 2) for step in range(25, 30))]
    table = "step,id,hp\n" + "".join(f"{step},{unit},5\n" for step, unit in rows)
    for options in ({}, {"match_by": "id"}):
        assert "goes back" in refusal(compare(table, table.replace("27,1,5", "27,1,4"), **options))


@pytest.mark.parametrize(
    "steps",
    [
        [0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9],
        [0, 1, 0, 1, 2, 3, 4, 2, 3, 4, 5, 6, 7, 8, 9],
        [step for last in range(10) for step in range(max(0, last - 3), last + 1)],
    ],
)
def test_rollbacks_pass(steps):
    rows = game(steps)
    for index, row in enumerate(rows):
        row["hp"] += (row["step"] in steps[index + 1 :]) * (index + 1)
    assert compare(game(range(10)), rows).ok


@pytest.mark.parametrize("cycle", [4, 60])
def test_an_animation_frame_gives_way_to_the_tick(cycle):
    logs = [
        [{"tick": t, "frame": t % cycle, "hp": side * (t == 10)} for t in range(130)]
        for side in (1, 2)
    ]
    assert found(compare(*logs)) == [("b", 10, "vars.hp", 1, 2)]


@pytest.mark.parametrize(
    ("ours", "theirs", "lacking"),
    [
        (range(28), [0, 10, 20, 27], None),
        (range(31), [1, 10, 20, 30], None),
        (range(0, 13, 2), range(0, 13, 3), None),
        ([10, 57, 90], [10, 57, 90], None),
        ([10, 57, 90], [10, 90], 57),
        ([0, 10, 15, 20, 30], [0, 10, 20, 30], 15),
        (range(7), [0, 1, 4, 6], 2),
        (range(3000), [*range(2000), *range(2001, 3000)], 2000),
    ],
)
def test_a_step_that_one_log_skips_out_of_turn_is_no_pass(ours, theirs, lacking):
    report = compare(game(ours), game(theirs))
    assert report.ok if lacking is None else f"no entry for step {lacking}," in refusal(report)
    assert compare(game(ours), game(theirs), overlap=True).ok


def test_lines_that_a_pattern_leaves_out():
    def with_hp(hp):
        return text([(0, 1), (1, hp), (2, 1)])

    assert "looks like entries" in refusal(compare(with_hp(0), with_hp(-1), pattern=HP))
    assert "looks like" in refusal(compare(with_hp(-1), with_hp(-2), pattern=HP, overlap=True))
    whole = text((frame, 1) for frame in range(6))
    lost = whole.replace("frame=3 hp=1", "out of memory")
    assert "no entry for step 3" in refusal(compare(whole, lost, pattern=HP))
    short = text([(0, 1), (1, 1), (2, 1)])
    assert "step 1" in refusal(compare(short, short.replace("frame=1", "oops"), pattern=HP))
    chat = compare(whole, whole.replace("frame=3", "hello\nframe=3"), pattern=HP)
    assert chat.ok and '"hello"' in chat.warnings[0].message


@pytest.mark.parametrize(
    "stray",
    ["frame=3 h\n", "frame=3 hlag!\np=7\n", "=7\n", "\0\0\0\n", "frame=3 hp=1frame=3 hp=7\n"],
)
@pytest.mark.parametrize("options", [{}, {"rows": True}])
def test_a_damaged_entry_that_leaves_no_gap_is_no_pass(stray, options):
    """It may have been a rollback's correction, or a further row."""
    whole = text((frame, 1) for frame in range(6))
    damaged = whole.replace("frame=3 hp=1\n", stray if "hp" in stray else "frame=3 hp=1\n" + stray)
    assert "a damaged entry" in refusal(compare(whole, damaged, pattern=HP, **options))
    assert compare(damaged, damaged + "bye\n", pattern=HP, **options).ok


@pytest.mark.parametrize("stray", ["frame=3 bob has joined", "lag: 30 ms", "== 3 ==", "hp"])
def test_other_lines_in_one_log_pass(stray):
    whole = text((frame, 1) for frame in range(6))
    assert compare(whole, whole.replace("frame=4", f"{stray}\nframe=4"), pattern=HP).ok


@pytest.mark.parametrize(("ours", "theirs"), [("1.5", "1.7"), ("12ab", "12cd"), ("1e-5", "1e-6")])
def test_a_pattern_that_cuts_a_number_short_is_no_pass(ours, theirs):
    assert "widen the pattern" in refusal(
        compare(text([(0, ours)]), text([(0, theirs)]), pattern=HP)
    )
    assert compare(text([(0, "1.0")]), text([(0, "1ms")]), pattern=HP).ok


@pytest.mark.parametrize(
    ("ours", "theirs", "status"),
    [
        ([3, 17, 40, 41], [3, 17, 40], 2),
        ([10, 20, 30, 31], [10, 20, 30], 2),
        ([10, 20, 25, 30], [10, 20, 30], 2),
        (range(10, 35), [10, 20, 30], 0),
    ],
)
def test_an_event_at_a_step_that_only_one_log_has_is_no_pass(ours, theirs, status):
    logs = ([{"tick": tick, "draw": 7} for tick in ticks] for ticks in (ours, theirs))
    assert compare(*logs, rows=True).status == status


def test_hex_values_and_steps():
    ours = "tick,a,gas\n09,0x0F,10\n0a,39,10\n"
    theirs = [{"tick": "0x9", "a": "f", "gas": 16}, {"tick": 10, "a": "CE", "gas": "0X10"}]
    report = compare(ours, theirs, hex="*")
    assert found(report) == [("b", 10, "vars.a", "0x39", "0xce")]
    assert report.findings[0].aftermath.groups[0].largest is None
    assert "(tick 0xa)" in report.findings[0].detail
    assert "--hex=*" in report.findings[0].reproduce
    assert "give --hex tick" in refusal(compare(ours, ours))
    assert "give --hex a" in compare("a\n3c\n", "a\n3C\n").findings[0].detail


def test_rows_for_each_entity_or_draw():
    ours = "tick,id,hp\n0,1,5\n0,2,7\n1,1,5\n1,2,7\n"
    theirs = "tick,id,hp\n0,2,7\n0,1,5\n1,2,%d\n1,1,5\n"
    assert compare(ours, theirs % 7, match_by="id").ok
    report = compare(ours, theirs % 6, match_by="id")
    assert found(report) == [("b", 1, "vars.rows[id=2].hp", 7, 6)]
    assert "in a, line 5" in report.findings[0].detail
    assert "in b, line 4" in report.findings[0].detail
    assert found(compare(ours, theirs % 7, rows=True))[0][1:3] == (0, "vars.rows[0].hp")
    assert compare(ours, ours + "1,3,1\n", match_by="id").findings
    units = [{"id": 1, "hp": 5}, {"id": 2, "hp": 7}]
    assert compare([{"tick": t, "units": units} for t in (0, 1)], theirs % 7, match_by="id").ok


def test_rows_that_a_log_lacks_are_no_pass():
    draws = "tick,value\n1,5\n2,6\n2,7\n4,8\n5,9\n5,1\n6,2\n"
    assert "step 4" in refusal(compare(draws, draws.replace("4,8\n", ""), rows=True))
    stopped = draws.removesuffix("5,1\n6,2\n")
    assert "middle of step 5" in refusal(compare(draws, stopped, rows=True))
    assert compare(draws, stopped, rows=True, overlap=True).ok


REPORT = """\
player: %s
frame: 7, seed: 12
  units: 2
    unit: 31
      heading: 0, square: 4
    unit: 90
      hp: 10
      on fire
frame: 8, seed: 13
  units: 1
    unit: 90
      hp: 9
"""


@pytest.mark.parametrize(
    ("old", "new", "step", "field", "line"),
    [
        ("hp: 9", "hp: 8", 8, "units.unit 90.hp", 12),
        ("square: 4", "square: 5", 7, "units.unit 31.square", 5),
        ("seed: 12", "seed: 1", 7, "seed", 2),
        ("units: 2", "units: 3", 7, "units.value", 3),
        ("      on fire\n", "", 7, "units.unit 90.on fire", 8),
        ("  units: 1", "  paused\n  units: 1", 8, "paused", 9),
        ("hp: 10\n      on fire", "on fire\n      hp: 10", 7, "line_order", 2),
    ],
)
def test_an_outline_names_the_frame_and_the_entity(old, new, step, field, line):
    options = {"outline": True, "pattern": r"^frame: (?P<frame>\d+)"}
    [finding] = compare(REPORT % "ann", REPORT.replace(old, new) % "bob", **options).findings
    assert (finding.step, finding.field) == (step, f"vars.{field}")
    assert f"in a, line {line}:" in finding.detail
    assert compare(REPORT % "ann", (REPORT % "bob").replace("\n", "\r"), **options).ok


def test_an_outline_with_no_pattern_is_one_step():
    logs = REPORT % "ann", REPORT % "bob"
    assert found(compare(*logs, outline=True)) == [("b", 0, "vars.player", "ann", "bob")]
    assert compare(*logs, outline=True, ignore="player").ok
    dumps = ({"3.txt": "a: 1\n", "4.txt": each} for each in logs)
    assert found(folders(*dumps, outline=True))[0][1:3] == (4, "vars.player")


def test_two_saves_are_one_step():
    saves = [{"cars": [{"speed": speed}]} for speed in (40, 41)]
    report = compare(json.dumps(saves[0], indent=2), json.dumps(saves[1]))
    assert found(report) == [("b", 0, "vars.cars[0].speed", 40, 41)]
    assert "in a, line 4:" in report.findings[0].detail
    assert '> 4 |       "speed": 40' in report.findings[0].detail
    assert compare("// saved\n" + json.dumps(saves[0], indent=2), json.dumps(saves[0])).ok


def test_binary_dumps_give_the_offset():
    ram = b"\x1f\x8b" + bytes(9000)
    ours = {"ram1.bin": ram, "ram2.bin": ram}
    theirs = ours | {"ram2.bin": ram[:5000] + b"\xce" * 20 + ram[5020:]}
    report = folders(ours, theirs)
    assert found(report) == [("y", 2, "vars.bytes[5000]", "0x00", "0xce")]
    assert "offset 5000 (0x1388)" in report.findings[0].detail
    assert folders(ours, theirs, ignore="bytes[500*]").findings[0].field == "vars.bytes[5010]"
    assert folders(ours, ours | {"ram2.bin": ram[:-1]}).findings[0].field == "vars.bytes[9001]"
    assert folders(ours, ours).ok


def test_a_dump_with_no_number_is_compared_by_its_name():
    ours = {"1.json": '{"hp": 1}', "final.json": '{"winner": "ann"}'}
    assert folders(ours, ours | {"final.json": '{"winner":"ann"}'}).ok
    report = folders(ours, ours | {"final.json": '{"winner": "bob"}'})
    assert found(report) == [("y", 0, "vars.winner", "ann", "bob")]
    assert "final.json" in report.findings[0].detail
    assert "lacks 1 file" in refusal(folders(ours, ours | {"notes.txt": "hello"}))
    assert folders(ours, ours, ignore="notes.txt").ok


def test_zip_files():
    assert found(compare(game(range(9)), zipped({"logs/b": as_csv(game(range(9), 7))}))) == HURT
    dumps = {f"run2/{row['step']}.json": json.dumps(row) for row in game(range(9), 7)}
    assert found(compare(game(range(9)), zipped(dumps | {"__MACOSX/._run2": ""}))) == HURT
    assert "damaged" in refusal(compare(game([0]), zipped(dumps)[:-30]))
    assert "save it as CSV" in refusal(compare(game([0]), zipped({"[Content_Types].xml": ""})))


@pytest.mark.parametrize(
    "content",
    [
        "step\tx\n0\t0,5\n1\t1,25\n",
        'step,x\n0,"0,5"\n1,"1,25"\n',
        "# build 1.2\nstep,x\n0,0.5\n# saved\n1,1.25\n",
        "# step,x\n0,0.5\n1,1.25\n",
        "Ann,\n\nx,step\n0.5,0\n1.25,1\n",
        "Ann,Bob\nstep,x\n0,0.5\n1,1.25\n",
        "Match 3, Ann\nstep;x\n0;0,5\n1;1,25\n",
        '{"version": 2}\nstep,x\n0,0.5\n1,1.25\n',
        '{"version": 2}\n{"step": 0, "x": 0.5}\n{"step": 1, "x": 1.25}\n',
        'Godot Engine v4.3\n// sync\n{"step": 0, "x": 0.5}\n{"step": 1, "x": 1.25}\n',
    ],
)
def test_titles_comments_and_decimal_commas(content):
    assert compare("step,x\n0,0.5\n1,1.25\n", content).ok
    assert [each[1:3] for each in found(compare("step,x\n0,0.5\n1,1.5\n", content))] == [
        (1, "vars.x")
    ]


def test_a_finding_shows_the_lines_before_it_as_text():
    trace = "# trace\n\nC000 NOP A:0A\nC001 PLA\x1b[2J A:0A\nC002 NOP A:%s\n"
    [finding] = compare(trace % "3C", trace % "CE", pattern=r"A:(?P<a>\w+)").findings
    assert finding.detail.startswith(
        "in a, line 5:\n    3 | C000 NOP A:0A\n    4 | C001 PLA\\u001b[2J A:0A\n"
        "  > 5 | C002 NOP A:3C\nin b, line 5:\n"
    )


@pytest.mark.parametrize("pattern", [HP, r"hp=(?P<hp>\d+)"])
@pytest.mark.parametrize("pack", [str.encode, lambda content: zipped({"log": content})])
def test_to_pass_over_lines_of_the_same_bytes_changes_no_finding(monkeypatch, pattern, pack):
    monkeypatch.setattr(log, "BATCH_BYTES", 70)
    monkeypatch.setattr(matches, "HEAD_BYTES", 200)
    monkeypatch.setattr(matches, "MARGIN_BYTES", 100)
    same = [(frame, 1) for frame in range(300)]
    ours = pack("ann\n" + text([*same, (300, 1)]))
    report = compare(ours, pack("bob's\nlog\n" + text([*same, (300, 2)])), pattern=pattern)
    assert found(report) == [("b", 300, "vars.hp", 1, 2)]
    assert ", line 303:" in report.findings[0].detail
    assert "are the same bytes" in said(report)
    assert compare(ours, ours, pattern=pattern).ok
    assert "ends at step 299" in refusal(compare(ours, pack(text(same)), pattern=pattern))
    replaced = compare(ours, pack(text([*same, (200, 2), (300, 1)])), pattern=pattern)
    assert replaced.findings[0].step == (200 if pattern == HP else 300)


def held(states, content, **options):
    """Hold a log against an engine that goes through these states."""

    def observe(taken, seed):
        return {"vars": states[min(len(taken), len(states) - 1)], "offered": ["on"]}

    Path("level").write_text("")
    Path("log").write_text(lines(content) if isinstance(content, list) else content)
    choices, engines = ["on"] * (len(states) - 1), [memory_game("e", lambda: Observed(observe))]
    return twinstep.replay("level", choices, logs="log", engines=engines, **options)


@pytest.mark.parametrize(
    ("before", "after", "field"),
    [
        ({"buffs": {}}, {"buffs": {"poison": 3}}, "buffs.poison"),
        ({"buffs": {"haste": 1}}, {"buffs": {"haste": 1, "poison": 3}}, "buffs.poison"),
        ({"hp": 1}, {"hp": 1, "target": 2}, "target"),
    ],
)
def test_a_member_that_comes_to_an_engine_must_come_to_its_log(before, after, field):
    states = [{"units": [before | {"path": {}}]}, {"units": [after | {"path": {"x": 1}}]}]
    assert held(states, [{"units": [before]}, {"units": [after]}]).ok
    [finding] = held(states, [{"units": [before]}] * 2).findings
    assert (finding.step, finding.field) == (1, f"vars.units[0].{field}")


@pytest.mark.parametrize(
    "table",
    [
        "step,id,hp\n0,2,b\n0,1,%x\n",
        "step,units[0].id,units[0].hp,units[1].id,units[1].hp\n0,2,b,1,%x\n",
    ],
)
def test_csv_is_matched_with_the_list_of_an_engine(table):
    states = [{"units": [{"id": 1, "hp": 16, "mood": 0}, {"id": 2, "hp": 11, "mood": 0}]}]
    options = {"match_by": "id", "hex": "hp" if "units" not in table else "*.hp"}
    assert held(states, table % 16, **options).ok
    assert found(held(states, table % 17, **options)) == [
        ("log", 0, "vars.units[id=1].hp", "0x10", "0x11")
    ]


def test_a_declared_checksum_is_a_consequence_of_the_state():
    logs = (
        "tick,guard,hp\n" + "".join(f"{t},{side * (t > 3)}f,{side * (t > 1)}\n" for t in range(6))
        for side in (1, 2)
    )
    [finding] = compare(*logs, checksum="guard", hex="guard").findings
    assert (finding.step, finding.field) == (2, "vars.hp")
    assert "the checksum noticed 2 steps later" in finding.detail


def test_the_mistake_in_a_checksum_is_named_and_its_log_is_blamed():
    def rows(encoding):
        texts = (f"{name}={step * 37}" for step in range(9) for name in ("Zoë", "hp"))
        return [{"text": each, "crc": zlib.crc32(each.encode(encoding))} for each in texts]

    report = compare(rows("latin-1"), rows("utf-8"), checksum="crc", canonical="text")
    [finding] = report.findings
    assert (finding.engine, finding.field, report.counts.failed) == ("a", "vars.crc", 1)
    assert "UTF-8" in finding.cause + finding.fix


def test_the_keys_of_a_map_keep_their_case_unless_they_are_members():
    ours, theirs = [{"bag": {"Eel": 1}}], [{"bag": {"eel": 1}}]
    [finding] = compare(ours, theirs).findings
    assert finding.field.lower() == "vars.bag.eel"
    assert "give --any-case bag." in finding.detail
    assert compare(ours, theirs, any_case="bag").ok
    assert (held(ours, theirs).status, held(ours, theirs, any_case="bag").status) == (1, 0)
    assert compare(ours, "BAG.EEL\n1\n").ok
    assert compare([{"step": 0, "Hp": 1}], [{"step": 0, "hp": 1}], rows=True).ok
    for one, other in (("Straße", "strasse"), ("Old Key", "old key")):
        assert compare([{"Bag": {one: 1}}], [{"bag": {other: 1}}]).status == 1


@pytest.mark.parametrize("data", ["step,hp\n1,1\n", '{"step": 1, "hp": 1}\n{"step": 2, "hp": 1}\n'])
@pytest.mark.parametrize(
    ("title", "differing"),
    [
        ('{"seed": %d, "player": "ann"}', "header.seed"),
        ('{"player": {"hp": %d}}', "header.player.hp"),
        ("# Seed: %d", "header.seed"),
        ("// start hp=%d", "header.hp"),
        ('{"seed": 1, "playerId": %d}', None),
        ('{"seed": 1, "started_at": %d}', None),
        ("# opened: 12:0%d", None),
    ],
)
def test_values_above_the_data_must_agree_unless_they_describe_the_writer(data, title, differing):
    logs = [f"{title % side}\n{data}" for side in (1, 2)]
    if differing:
        assert f"give --ignore {differing}" in refusal(compare(*logs))
    assert compare(*logs, ignore=differing or (), strict=True).ok


def test_a_checksum_that_is_named_must_be_in_the_logs():
    rows = [{"step": 0, "x": 1}, {"step": 1, "x": 1}, {"step": 2, "x": 1, "sum": 5}]
    assert compare(rows, rows, checksum="sum").ok
    assert "no field crc for --checksum" in refusal(compare(rows, rows, checksum="crc"))
    assert "for --canonical" in refusal(compare(rows, rows, checksum="sum", canonical="text"))
    Path("twinstep.toml").write_text('[checksum]\nfield = "crc"\n')
    assert compare(rows, rows).ok


@pytest.mark.parametrize("table", ["step;x\n0;%s\n1;%s\n", 'step,x\n0,"%s"\n1,"%s"\n'])
def test_a_comma_before_three_zeros_is_decimal_only_if_another_value_shows_it(table):
    plain = "step,x\n0,1\n1,%s\n"
    assert '"1,000"' in refusal(compare(table % ("1,000", "2,000"), plain % 2))
    assert '"1,000"' in refusal(compare(table % ("1,000", "1,234"), table % ("1", "1,234")))
    assert compare(table % ("1,000", "2,000"), table % ("1,000", "2,000")).ok
    for value in ("0,000", "2,5", "12,345"):
        assert compare(table % ("1,000", value), plain % value.replace(",", ".")).ok


def test_in_logs_any_name_is_a_variable_to_ignore():
    assert compare([{"at": 1, "hp": 1}], [{"at": 2, "hp": 1}], ignore="at", strict=True).ok
    assert "have: vars.at;" in held([{"hp": 1}], [{"at": 2, "hp": 1}]).errors[0]
