"""Auditing a game's own checksum, and holding it to stored ones."""

import json
import shlex
import zlib

import pytest

import support
import twinstep
from checksum_game import mine
from twinstep.audit.sampling import AuditEffort
from twinstep.comparison.chance import beyond_chance, width_of

DECLARED = '[checksum]\nfield = "sum"\nleaves_out = ["glow", "text"]\n'
QUICK = {"paths": 3, "explore": 0, "self_checks": 0}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = AuditEffort(runs=3, steps=800, values=50_000, edits=40)
    for name in ("jobs.diff.BRIEF", "jobs.selfcheck.THOROUGH", "job_support.checksums.BRIEF"):
        monkeypatch.setattr(f"twinstep.{name}", small)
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


def test_a_pass_says_what_it_has_shown():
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
