"""inkjs and bink. Expected values are what each runtime gives when it is driven directly."""

import json
import struct
import subprocess
from pathlib import Path
from weakref import WeakKeyDictionary

import pytest

import twinstep as api
from kept_compiler import compile_story
from kept_processes import Lent
from support import ROOT, twinstep
from twinstep.engines import client
from twinstep.engines.pipes import Pipes
from twinstep.engines.spec import node
from twinstep.errors import JobError
from twinstep.families.ink import family
from twinstep.families.ink.family import InkFamily

pytest.importorskip("bink", reason="needs the ink extra")

PROBES = ROOT / "examples/ink/probes"
BOTH = ["inkjs", "bink"]
HANG_TIMEOUT = 0.2
FATAL_TO_INKJS = {"loop", "ref_temp"}
ONLY_SAMPLES = {"explore": 0, "self_checks": 0}


def f64(number):
    return "f64:" + struct.pack(">d", number).hex()


def f32(number):
    return f64(struct.unpack("f", struct.pack("f", number))[0])


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / next(iter(files))


@pytest.fixture(scope="module")
def probes():
    """The whole folder in one job, so that each probe also shows that no other stopped it."""
    loop = PROBES / "loop.ink"
    exchange, endless = Pipes.exchange, compile_story(loop, loop.read_text())
    stuck, play_program, playing = WeakKeyDictionary(), InkFamily.play_program, None

    def play(self, program, pool, *rest):
        nonlocal playing
        playing = Path(program.name).stem
        if playing in FATAL_TO_INKJS:
            pool.restart()
        play_program(self, program, pool, *rest)

    def start(spec):
        """Start inkjs anew only for the stories that end it."""
        can_lend = spec.name == "inkjs" and playing not in FATAL_TO_INKJS
        return Lent(spec) if can_lend else Pipes(spec)

    def without_waiting_long(pipes, request, timeout):
        """The endless story never answers, so a short wait for it gives the same result."""
        message = json.loads(request)
        if message["op"] == "load":
            stuck[pipes] = message["program"] == endless
        elif stuck.get(pipes):
            timeout = HANG_TIMEOUT
        return exchange(pipes, request, timeout)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Pipes, "exchange", without_waiting_long)
        patch.setattr(InkFamily, "play_program", play)
        patch.setattr(client, "Pipes", start)
        patch.setattr(family, "_compile", compile_story)
        return api.diff(PROBES, engines=BOTH, paths=1, explore=0, shrink=0, timeout=60)


def findings_of(report, probe):
    return [finding for finding in report.findings if Path(finding.program).stem == probe]


def test_the_runtimes_are_the_pinned_ones(probes):
    assert {e.name: e.version for e in probes.engines} == {"inkjs": "2.4.0", "bink": "0.7.1"}
    assert json.loads((ROOT / "package.json").read_text())["dependencies"]["inkjs"] == "2.4.0"


def test_a_crash_or_hang_stops_no_other_story(probes):
    judged = {Path(c.program).stem for c in probes.covered if c.runs}
    failed = {Path(finding.program).stem for finding in probes.findings}
    assert "neg_mod" in judged - failed
    assert judged | failed == {path.stem for path in PROBES.iterdir()}
    assert (probes.status, probes.errors) == (1, [])


@pytest.mark.parametrize(
    ("probe", "inkjs", "bink"),
    [
        ("random", 83, 27),
        ("neg_div", -4, -3),
        ("int_add_overflow", 2**31, -(2**31)),
        ("float_third", f64(1 / 3), f32(1 / 3)),
        ("float_sum_branch", f64(0.1 + 0.2), f32(0.3)),
    ],
)
def test_a_global_differs(probes, probe, inkjs, bink):
    [found] = findings_of(probes, probe)
    assert (found.kind, found.engine, found.field) == ("mismatch", "bink", "vars.x")
    assert (found.expected, found.actual) == (inkjs, bink)


@pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler", "few_loads")
def test_floats_still_show_in_text_and_choices_under_float32():
    stories = [PROBES / "float_third.ink", PROBES / "float_sum_branch.ink"]
    report = api.diff(stories, engines=BOTH, paths=1, float32=["x"], **ONLY_SAMPLES)
    assert report.tolerances == ["x is compared as a 32-bit float"]
    third, branch = report.findings
    assert (third.expected, third.actual) == (
        ["text: 0.3333333333333333\n"],
        ["text: 0.33333334\n"],
    )
    assert branch.field == "offered"
    assert branch.expected_steps[0].output[-1] == "choice: unequal"
    assert branch.actual_steps[0].output[-1] == "choice: equal"


def test_a_no_break_space_is_not_trimmed_away(probes):
    [found] = findings_of(probes, "nbsp_choice")
    assert (found.kind, found.engine, found.field) == ("mismatch", "bink", "output")
    assert (found.expected[-1], found.actual[-1]) == ("choice: a\xa0", "choice: a")


def test_bink_drops_a_tag_of_the_older_style(probes):
    [found] = findings_of(probes, "old_tag.ink")
    assert (found.expected, found.actual) == (["text: Hi\n", "tag: t"], ["text: Hi\n"])


def test_a_load_failure_on_one_side(probes):
    """inkjs finds floats with a faulty pattern where JSON.parse does not give it the source."""
    has_source = "JSON.parse('0', (key, value, context) => context !== undefined)"
    [found] = findings_of(probes, "float_load")
    if subprocess.check_output([node(), "-p", has_source], text=True).strip() == "true":
        assert (found.field, found.expected, found.actual) == ("vars.x", f64(1.05), f32(1.05))
    else:
        assert (found.kind, found.engine) == ("mismatch", "inkjs")
        assert "fails to load a program that bink loads" in found.message


@pytest.mark.usefixtures("warm_node", "warm_compiler")
def test_a_panic_is_reported_with_its_cause(probes):
    found, restored = findings_of(probes, "div_zero")
    assert (restored.engine, restored.rule) == ("inkjs", "play.save-restore")
    assert (found.kind, found.engine) == ("crash", "bink")
    assert "divide by zero" in "".join(found.stderr.splitlines()[-5:])
    [trace] = api.replay(PROBES / "div_zero.ink", engines=["inkjs"]).traces
    assert trace.results["inkjs"].steps[0].output == ["text: Infinity\n"]


def test_a_tie_that_varies_between_loads_is_nondeterministic(probes):
    [found] = findings_of(probes, "list_tie_max")
    assert (found.kind, found.engine, found.field) == ("nondeterministic", "bink", "vars.x.list")
    assert {found.expected, found.actual} == {"A.a=1", "B.b=1"}


def test_a_restored_fallback_becomes_a_choice(probes):
    [found] = findings_of(probes, "fallback_save")
    assert (found.engine, found.rule, found.field) == ("bink", "play.save-restore", "offered")
    assert found.actual_steps[0].output == [*found.expected_steps[0].output, "choice: "]


def test_both_crash(probes):
    inkjs, bink = findings_of(probes, "ref_temp")
    assert [(f.engine, f.kind) for f in (inkjs, bink)] == [("inkjs", "crash"), ("bink", "crash")]
    assert "Maximum call stack size exceeded" in inkjs.message
    assert "SIGSEGV" in bink.message


def test_both_hang(probes):
    found = findings_of(probes, "loop")
    assert [(f.engine, f.kind) for f in found] == [("inkjs", "timeout"), ("bink", "timeout")]
    assert "every engine fails" in found[0].detail


TOUR = """
LIST Mood = calm, (wary), cross
VAR zero = 0
VAR whole = 1.5
VAR word = "hi"
VAR lit = true
VAR door = -> hall
VAR exit = -> hall
EXTERNAL bell()
~ zero = zero * -1
~ whole = FLOAT(3)
~ Mood += calm
~ exit = -> garden.gate
Ring {bell()}. # loud
<- offer(1)
<- offer(2)
* [Leave #quietly] -> exit
* -> END
=== offer(n)
+ [Door {n}] -> door
=== hall
Hall. -> END
=== garden
= gate
Gate. -> END
=== function bell()
~ return 3
"""


@pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler", "few_loads")
def test_what_a_step_holds(tmp_path):
    story = write(tmp_path, {"tour.ink": TOUR})
    report = api.replay(story, ["0.c-0"], engines=BOTH)
    result = report.traces[0].results["inkjs"]
    assert report.traces[0].results["bink"] == result
    first, last = result.steps
    assert first.output == [
        "text: Ring 3.\n",
        "tag: loud",
        "choice: Door 1",
        "choice: Door 2",
        "choice: Leave",
        "choice tag: quietly",
    ]
    assert first.offered == ["offer.1.c-0", "offer.1.c-0:2", "0.c-0"]
    due = {
        "zero": 0,
        "whole": f64(3),
        "word": "hi",
        "lit": "bool:true",
        "door.divert": "hall",
        "exit.divert": "garden.gate",
        "Mood.list": "Mood.calm=1, Mood.wary=2",
        "~visits.offer": 2,
    }
    assert {name: first.vars[name] for name in due} == due
    assert (first.at, result.ending) == ("offer", "garden.gate")
    assert (last.vars["~visits.garden.gate"], last.vars["~turn"]) == (1, 0)


@pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler", "few_loads")
def test_a_float_that_inkjs_turns_into_an_int_is_a_real_difference(tmp_path):
    story = write(tmp_path, {"a.ink": "VAR x = 1.5\n~ x = x * 2\n{x / 2}"})
    [found, behind] = api.replay(story, engines=BOTH).findings
    assert (found.field, found.expected, found.actual) == ("vars.x", 3, f64(3))
    assert behind.field == "output"
    assert found.expected_steps[0].output == ["text: 1\n"]
    assert found.actual_steps[0].output == ["text: 1.5\n"]


@pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler", "few_loads")
def test_the_seed_decides_a_storys_randomness(tmp_path):
    story = write(tmp_path, {"die.ink": "{RANDOM(1, 1000000)}"})
    plays = [api.replay(story, engines=BOTH, seed=seed).traces[0].results for seed in (5, 5, 6)]
    for engine in BOTH:
        assert plays[0][engine] == plays[1][engine] != plays[2][engine]


@pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler", "few_loads")
def test_failing_alike_is_no_pass(tmp_path):
    write(tmp_path, {"broken.ink.json": "{", "unfinished.ink": "-> k\n=== k\nNo end."})
    report = api.diff(tmp_path, engines=BOTH, paths=1, **ONLY_SAMPLES)
    assert report.counts.passed == 0
    assert "broken.ink.json" in report.errors[0]
    [found] = report.findings
    assert (found.rule, found.detail) == ("ink.story-error", "error in (top): ran out of content")


@pytest.mark.usefixtures("bink_in_memory", "warm_node")
def test_includes_byte_order_marks_and_line_ends(tmp_path):
    files = {
        "main.ink": "\ufeffINCLUDE parts/a.ink\r\nMain.\r\n-> b\r\n",
        "parts/a.ink": "\ufeffINCLUDE parts/b.ink\r\nA.\r\n",
        "parts/b.ink": "=== b\r\nB é.\r\n-> END\r\n",
    }
    compiled = InkFamily().prepare(write(tmp_path, files)).text
    story = write(tmp_path, {"compiled.ink.json": "\ufeff" + compiled})
    assert InkFamily().prepare(story).text == compiled
    report = api.replay(story, engines=BOTH)
    assert report.ok
    output = report.traces[0].results["bink"].steps[0].output
    assert output == ["text: A.\n", "text: Main.\n", "text: B é.\n"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.ink": "INCLUDE b.ink", "b.ink": "\n\n-> nowhere"}, r"b\.ink:3: .*nowhere"),
        ({"a.ink": "\nINCLUDE b.ink"}, r"a\.ink:2: .*there is no file .*b\.ink"),
        ({"a.ink": "INCLUDE b.ink", "b.ink": "INCLUDE a.ink"}, r"b\.ink:1: Recursive INCLUDE"),
        ({"a.ink": "INCLUDE b.ink", "b.ink": b"\xff"}, r"a\.ink:1: .*b\.ink.*not UTF-8"),
    ],
)
def test_compile_errors_name_the_file_and_line(tmp_path, files, message):
    with pytest.raises(JobError, match=message):
        InkFamily().prepare(write(tmp_path, files))


@pytest.mark.processes
def test_a_compile_error_is_exit_status_2(tmp_path):
    write(tmp_path, {"a.ink": "Hello.\n-> nowhere"})
    done = twinstep("diff", "a.ink", "--engine=inkjs", "--engine=bink", cwd=tmp_path)
    assert done.status == 2
    assert "a.ink:2: " in done.err


def test_compiling_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(family, "COMPILE_TIMEOUT", 0)
    with pytest.raises(JobError, match="did not compile it in 0 seconds"):
        InkFamily().prepare(write(tmp_path, {"a.ink": "Hello."}))


def test_which_files_of_a_folder_are_stories(tmp_path):
    stories = {
        "main.ink": "\ufeffINCLUDE sub/a.ink // why\r\n/*\nINCLUDE spare.ink\n*/",
        "spare.ink": "// INCLUDE main.ink",
        "circle1.ink": "INCLUDE circle2.ink",
        "circle2.ink": "INCLUDE circle1.ink",
        "unreadable.ink": b"\xff",
        "damaged.ink.json": "",
        "compiled.json": '{"inkVersion": 21}',
    }
    others = {"sub/a.ink": "INCLUDE part.ink", "part.ink": "", "package.json": "{}", "a.txt": ""}
    write(tmp_path, stories | others)
    assert [path.name for path in InkFamily().find_programs(tmp_path)] == sorted(stories)


@pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler", "few_loads")
def test_a_golden_file_guards_a_change_of_runtime(tmp_path):
    story, golden = PROBES / "neg_div.ink", tmp_path / "neg_div.golden.jsonl"
    assert api.golden_record(story, golden, engines=["inkjs"], paths=1).ok
    assert api.check(story=story, golden=golden, engines=["inkjs"]).ok
    [found] = api.check(story=story, golden=golden, engines=["bink"]).findings
    assert (found.field, found.expected, found.actual) == ("vars.x", -4, -3)
    refused = api.golden_update([golden], engines=["bink"])
    assert refused.status == 1
    assert "--accept" in refused.errors[0]
    assert api.golden_update([golden], engines=["bink"], accept=True).ok
    assert api.check(story=story, golden=golden, engines=["bink"]).ok
