"""Auditing a game's own checksum, and holding it to stored ones."""

import json
import re
import shlex
import struct
import zlib
from functools import partial

import pytest

import support
import twinstep
from checksum_game import mine
from in_memory import Observed, memory_engine, memory_game
from twinstep.audit.sampling import EFFORT, AuditEffort
from twinstep.comparison.chance import beyond_chance, width_of
from twinstep.model.conditions import FreshProcess
from twinstep.reports.terminal import print_report
from twinstep_kit.functions import function_handlers

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")

DECLARED = '[checksum]\nfield = "sum"\nleaves_out = ["glow", "text"]\n'
QUICK = {"paths": 3, "explore": 0, "self_checks": 0}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = AuditEffort(runs=3, steps=800, values=50_000, edits=40)
    monkeypatch.setattr("twinstep.audit.auditing.EFFORT", small)
    (tmp_path / "level.json").write_text('{"turns": 14}')
    (tmp_path / "twinstep.toml").write_text(DECLARED)
    return tmp_path


def diff(*flaws, canonical=None, **options):
    engines = [mine(".", name, *flaws, **options) for name in "ab"]
    return twinstep.diff("level.json", engines=engines, canonical=canonical, **QUICK)


@pytest.mark.parametrize(
    ("flaw", "hash", "missed", "steps"),
    [
        ("aim", "fnv", "vars.aim", 1),
        ("aim", "fnv16", "vars.aim", 1),
        ("aim", "adler", "vars.aim", 1),
        ("short", "md5", "vars.units[*].x", 1),
        ("xor", "crc", "vars.units[*].x", 2),
        ("sum", "crc", "vars.units[*].x", 1),
        (None, "constant", "vars.turn", 1),
    ],
)
def test_a_blind_checksum_fails_with_both_shrunk_runs(flaw, hash, missed, steps):
    finding = diff(flaw, hash=hash).findings[0]
    assert (finding.kind, finding.rule) == ("checksum", "checksum.covers-state")
    assert finding.message.endswith(f"misses {missed}")
    assert max(len(finding.choices), len(finding.condition.other.choices)) <= steps


@pytest.mark.parametrize("hash", ["crc", "adler", "java", "crc16", "fnv16", "md5_16"])
def test_a_sound_checksum_passes(hash):
    report = diff(hash=hash, saves="text")
    assert report.ok, report.findings


class Glider:
    """A game of floats, which `spell` writes into the text that is hashed."""

    spell, heights, hashed = float.hex, 97, staticmethod(lambda states: states[-1])

    def load(self, program):
        pass

    def reset(self, seed):
        self.state = {"tick": 0, "y": 80.5 + seed % self.heights, "vy": -0.3}
        self.before = []

    def choose(self, choice):
        tick, y, vy = self.state.values()
        vy = (vy - 0.37 + 0.83 * (choice == "burn")) * 0.97
        self.before.append(self.state)
        self.state = {"tick": tick + 1, "y": self.kept(y + vy), "vy": vy}

    def kept(self, y):
        return y

    def text(self, tick, y, vy):
        return f"{tick},{type(self).spell(y)},{vy!r}"

    def observe(self):
        text = self.text(**self.hashed([*self.before, self.state]))
        offered = ["coast", "burn"] if self.state["tick"] < 30 else []
        return {"vars": {**self.state, "sum": zlib.crc32(text.encode())}, "offered": offered}


SAVING = {
    "save": lambda self: json.dumps(self.state),
    "restore": lambda self, saved: setattr(self, "state", json.loads(saved)),
}


def glide(**members):
    engines = [memory_game(name, type("Changed", (Glider,), members)) for name in "ab"]
    return engines, twinstep.diff("level.json", engines=engines, **QUICK)


@pytest.mark.parametrize("spell", ["{:.2f}".format, "{:.9f}".format, struct.Struct("f").pack])
def test_an_edit_of_the_last_bit_shows_that_floats_are_rounded(spell):
    [finding] = glide(spell=spell, **SAVING)[1].findings
    assert (finding.rule, finding.field) == ("checksum.covers-state", "vars.y")


@pytest.mark.parametrize("scale", [100, 60, 65536])
def test_floats_that_are_rounded_in_the_state_may_be_hashed_so(scale):
    rounding = {"kept": lambda _, y: round(y * scale) / scale, "spell": lambda y: round(y * scale)}
    assert glide(**rounding, **SAVING)[1].ok


def test_with_no_saves_diff_plays_enough_to_meet_rounded_floats(monkeypatch):
    monkeypatch.setattr("twinstep.audit.auditing.EFFORT", EFFORT)
    rounding = {"text": lambda _, tick, y, vy: f"{tick},{y:.2f},{vy:.2f}", "heights": 1}
    assert "these floats are close" in glide(**rounding)[1].findings[0].detail


@pytest.mark.parametrize(
    "hashed",
    [lambda _, states: states[-2:][0], lambda _, states: states[::3][-1]],
    ids=["a step behind", "every third step"],
)
def test_the_checksum_of_an_earlier_step_is_named_so(hashed):
    engines, report = glide(hashed=hashed)
    [finding] = report.findings
    assert (finding.rule, finding.field) == ("checksum.up-to-date", "vars.sum")
    rerun = partial(twinstep.replay, "level.json", finding.choices, condition=finding.condition)
    assert "an earlier step" in rerun(engines=engines, seed=finding.seed).findings[0].message
    assert rerun(engines=[memory_game("a", Glider)], seed=finding.seed).ok


@pytest.mark.parametrize(("field", "status"), [("sum", 0), ("result", 2)])
def test_a_job_of_functions_says_that_it_audits_no_checksum(folder, field, status):
    declared = {"f": {"args": [{"type": "integer", "minimum": 0, "maximum": 9}]}}
    support.write_json(folder / "f.json", {"twinstep_functions": 1, "functions": declared})
    engines = [memory_engine(n, lambda: function_handlers({"f": abs}, name="f")) for n in "ab"]
    report = twinstep.diff("f.json", engines=engines, checksum=field, **QUICK)
    assert report.status == status
    assert f"the checksum {field} was not audited" in "".join(report.notes + report.errors)


def test_adler_32_is_not_blamed_for_a_swap_that_moves_the_bytes_between():
    assert zlib.adler32(b"1,7,10") == zlib.adler32(b"10,7,1")

    class Swapping(Glider):
        def reset(self, seed):
            self.state = {"tick": 0, "rng": seed, "a": 1, "between": 7, "b": 10}

        def choose(self, choice):
            tick, rng, a, _, b = self.state.values()
            self.state |= {"tick": tick + 1 + (choice == "skip"), "rng": rng * 48271 % (2**31 - 1)}
            if choice == "swap":
                self.state |= {"a": b, "b": a}

        def observe(self):
            text = ",".join(map(str, [*self.state.values(), "and more of the state" * 9]))
            offered = ["swap", "keep", "skip"] if self.state["tick"] < 30 else []
            return {"vars": {**self.state, "sum": zlib.adler32(text.encode())}, "offered": offered}

    engines = [memory_game(name, Swapping) for name in "ab"]
    report = twinstep.diff("level.json", engines=engines, **QUICK)
    assert report.ok, [finding.detail for finding in report.findings]


def test_a_pass_says_what_it_has_shown(capsys):
    report = diff(saves="text", canonical="text")
    [table] = report.tables
    assert {row[0]: row[1] for row in table.rows} == {
        "vars.size": "not shown either way",
        "vars.glow": "left out on purpose",
        **{
            f"vars.{n}": "covered"
            for n in ("aim", "gold", "rng", "turn", "units[*].hp", "units[*].x")
        },
    }
    notes = "\n".join(report.notes)
    assert "distinct checksums, of about 32 bits" in notes
    assert "no hashed text of these states held a character outside ASCII" in notes
    print_report(report)
    assert re.search(r"a's checksum: [\d,]+ distinct states", capsys.readouterr().out)


def test_a_checksum_that_is_kept_in_the_save_is_not_blamed_for_edits():
    report = diff("kept", saves="text")
    assert report.ok
    assert "no edited save was compared" in "\n".join(report.notes)


@pytest.mark.parametrize(
    ("flaw", "saves", "rule"),
    [
        ("aim", None, "covers-state"),
        ("gold", "bytes", "covers-state"),
        ("local", None, "only-state"),
    ],
)
def test_the_rerun_and_the_case_fail_until_it_is_mended(folder, flaw, saves, rule):
    engines = [f"--engine={mine(folder, name, flaw, saves=saves)}" for name in "ab"]
    quick = ["--paths=3", "--explore=0", "--self-checks=0", "--save-regression=r.json"]
    done = support.twinstep("diff", "level.json", *engines, *quick, cwd=folder, report=True)
    [finding] = done.report["findings"]
    assert finding["rule"] == f"checksum.{rule}"
    assert ("edit" in finding["condition"]) == bool(saves)
    (folder / "twinstep.toml").unlink()  # Both hold the declaration.
    commands = shlex.split(finding["reproduce"])[1:], ["check", "--regression=r.json", engines[0]]
    assert [support.twinstep(*words, cwd=folder).status for words in commands] == [1, 1]
    mine(folder, "a", saves=saves)
    assert [support.twinstep(*words, cwd=folder).status for words in commands] == [0, 0]


def test_a_rerun_that_sees_no_checksum_does_not_pass():
    [finding] = diff("aim").findings
    engines = [mine(".", "a", "aim")]
    report = twinstep.replay(
        "level.json", finding.choices, engines=engines, condition=finding.condition, checksum="x"
    )
    assert report.status == 2
    assert "does not report x" in report.errors[0]


def test_a_checksum_that_is_never_reported_is_no_pass():
    report = twinstep.selfcheck("level.json", engines=[mine(".", "a")], paths=2, checksum="crc")
    assert report.status == 2
    assert "never reports the variable crc" in report.errors[0]


def test_a_blind_checksum_is_not_recorded(folder):
    report = twinstep.golden_record(
        "level.json", "g.jsonl", engines=[mine(".", "a", "aim")], paths=3
    )
    assert [finding.field for finding in report.findings] == ["vars.aim"]
    assert not (folder / "g.jsonl").exists()


def test_a_blind_checksum_does_not_enter_by_an_update(folder):
    assert twinstep.golden_record("level.json", "g.jsonl", engines=[mine(".", "a")], paths=3).ok
    before = (folder / "g.jsonl").read_bytes()
    report = twinstep.golden_update("g.jsonl", engines=[mine(".", "a", "aim")], accept=True)
    assert [finding.field for finding in report.findings] == ["vars.aim"]
    assert (folder / "g.jsonl").read_bytes() == before


def test_a_checksum_of_the_initial_state_alone_is_no_pass():
    def observe(self):
        seen = Glider.observe(self)
        return seen | {"vars": seen["vars"] | ({"sum": None} if self.before else {})}

    report = glide(observe=observe)[1]
    assert report.status == 2 and "never reports the variable sum after step 0" in report.errors[0]


def test_shards_must_declare_the_same_checksum(folder):
    (folder / "twinstep.toml").unlink()
    engines = [f"--engine={mine(folder, name, 'aim')}" for name in "ab"]
    job = ["diff", "level.json", *engines, "--paths=4", "--explore=0", "--self-checks=0"]
    support.twinstep(*job, "--shard=1/2", "--json=1.json", cwd=folder)
    support.twinstep(*job, "--shard=2/2", "--json=2.json", "--checksum=sum", cwd=folder)
    assert "differ in their settings" in twinstep.merge(["1.json", "2.json"]).errors[0]


def test_a_declaration_needs_its_field(folder):
    (folder / "twinstep.toml").write_text('[checksum]\ncanonical = "text"\n')
    assert "name the checksum's variable" in diff().errors[0]


def test_chance_follows_the_width_and_the_number_of_states():
    assert width_of(["00ff", "fe01"]) == width_of([-(2**15), 2**15 - 1]) == 16
    pairs = 4_000 * 3_999 // 2  # 122 collisions are due in 16 bits, and 0.002 in 32.
    assert not beyond_chance(160, pairs, 16)
    assert beyond_chance(200, pairs, 16)
    assert not beyond_chance(2, pairs, 32)
    assert beyond_chance(3, pairs, 32)


def recorded(folder, last):
    """Write a run of the game, with the CRC-32 of its states as a player's machine stored them."""
    texts = [f"{turn}|5|0|{turn}|0,9;0,9;0,9".encode() for turn in range(3)]
    checksums = [zlib.crc32(texts[0]), None, f"{zlib.crc32(texts[2]) + last:#x}"]
    run = {"seed": 5, "choices": ["aim", "aim", "dig"], "checksums": checksums}
    (folder / "run.json").write_text(json.dumps(run))
    return {"runs": "run.json", "engines": [mine(folder, name, hash="crc") for name in "ab"]}


JOBS = {
    "diff": lambda **given: twinstep.diff("level.json", self_checks=0, **given),
    "replay": lambda **given: twinstep.replay("level.json", **given),
    "condition": lambda **given: twinstep.replay("level.json", condition=FreshProcess(), **given),
    "explore": lambda **given: twinstep.explore("level.json", paths=3, **given),
    "selfcheck": lambda **given: twinstep.selfcheck("level.json", rollback=0, **given),
    "golden record": lambda **given: twinstep.golden_record("level.json", "g.jsonl", **given),
}


@pytest.mark.parametrize("job", JOBS)
def test_every_job_checks_the_checksums_of_a_recorded_run(folder, job):
    report = JOBS[job](**recorded(folder, last=1))
    found = [(each.engine, each.rule, each.step, each.case) for each in report.findings]
    assert found == [(name, "checksum.stored", 2, "run.json") for name in "ab"]
    assert report.counts.failed


def test_a_run_with_the_checksums_of_the_engines_passes(folder):
    assert JOBS["replay"](**recorded(folder, last=0)).ok


@pytest.mark.parametrize(
    ("runs", "wrong"),
    [
        ([["16", "17", "26"]], None),
        ([["10", "11", "1A"]], None),
        ([["10", "11"]], None),
        ([["16", "11"]], 11),
        ([["10", "17"]], "0x17"),
        ([["16", None, "1a"]], "0x16"),
        ([["16", None], [None, None, "1a"]], "0x16"),
        ([["16", None], [None, "11"]], 11),
    ],
)
def test_a_file_of_checksums_is_read_in_one_base(folder, runs, wrong):
    def observe(taken, seed):
        n = len(taken)
        return {"vars": {"n": n, "sum": [16, 17, 26][n]}, "offered": ["a"] if n < 2 else []}

    lines = (json.dumps({"choices": ["a", "a"], "checksums": each}) for each in runs)
    (folder / "runs.jsonl").write_text("\n".join(lines))
    engines = [memory_game(name, lambda: Observed(observe)) for name in "ab"]
    report = twinstep.diff("level.json", runs="runs.jsonl", engines=engines, self_checks=0)
    assert report.status == (1 if wrong else 0)
    for finding in report.findings:
        assert finding.expected == wrong
        rerun = {"engines": engines, "condition": finding.condition}
        assert twinstep.replay("level.json", finding.choices, **rerun).status == 1


def test_stored_checksums_are_never_passed_over(folder):
    (folder / "twinstep.toml").unlink()
    report = JOBS["replay"](**recorded(folder, last=0))
    assert report.status == 2
    assert "--checksum" in report.errors[0]


def test_a_new_format_is_said_apart_and_first(folder):
    options = {"engines": [mine(folder, "a")], "canonical": "text"}
    assert twinstep.golden_record("level.json", "g.jsonl", paths=4, **options).ok
    said = "the canonical string changed for a state that did not"
    mine(folder, "a", "rich")
    changed = twinstep.golden_update("g.jsonl", **options)
    assert [finding.field for finding in changed.findings] == ["vars.gold"]
    assert said not in "\n".join([*changed.notes, changed.findings[0].message])
    mine(folder, "a", "rich", "format")
    assert said in twinstep.check(golden="g.jsonl", **options).findings[0].message
    updated = twinstep.golden_update("g.jsonl", accept=True, **options)
    assert updated.ok
    assert said in updated.notes[0]
