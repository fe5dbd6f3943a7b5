"""Recording, checking and updating golden files, and the ways round that must stay shut."""

import hashlib
import json
import shlex

import pytest

from fakes import fake_engine
from support import FERRY, LIGHTHOUSE, ROOT, ferry, twinstep, write_json
from twinstep import causal, check, golden_record, golden_update

pytestmark = pytest.mark.usefixtures("few_loads", "warm_node", "without_threads")

# A change of meaning that none of the spec's cases can see, as it is tied to one node's name.
DRIFT = "drifts_at=quay"
PYTHON = {"engines": ["python"]}


def quay():
    return json.loads(json.dumps(ferry()).replace('"deck"', '"quay"'))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    story = write_json(folder / "story.json", quay())
    assert golden_record(story, folder / "story.golden.jsonl", paths=20).ok
    return (folder / "story.golden.jsonl").read_bytes()


@pytest.fixture
def files(tmp_path, recorded):
    (tmp_path / "story.golden.jsonl").write_bytes(recorded)
    return write_json(tmp_path / "story.json", quay()), tmp_path / "story.golden.jsonl"


def test_the_file_is_as_the_spec_describes(recorded):
    header, *rows = map(json.loads, recorded.splitlines())
    assert (header["twinstep_golden"], header["family"], header["rows"]) == (1, "story/1", 20)
    assert header["sampling"] == {"strategy": "random", "seed": 20261016, "max_steps": 200}
    assert [" ".join(r["choices"]) for r in rows[:3]] == [
        "jump swim",
        "search pay swim",
        "jump swim",
    ]
    assert rows[1]["changes"][2]["vars"] == {"flag.paid": 1, "item.coin": None}
    blanked = recorded.replace(header["checksum"][7:].encode(), b"0" * 64)
    assert header["checksum"] == "sha256:" + hashlib.sha256(blanked).hexdigest()
    logic = json.dumps(header["logic"], sort_keys=True, separators=(",", ":"))
    assert header["logic_hash"] == "sha256:" + hashlib.sha256(logic.encode()).hexdigest()


def test_recording_is_repeatable_whichever_engine_and_however_many_processes(
    tmp_path, without_spec_cases
):
    (tmp_path / "stories").mkdir()
    story = tmp_path / "stories/lighthouse.json"
    story.write_bytes(LIGHTHOUSE.read_bytes())
    out = tmp_path / "recorded/again.jsonl"
    assert golden_record(story, out, engines=["typescript"], jobs=2).ok
    assert (
        out.read_bytes() == (ROOT / "golden/recorded/lighthouse-random.golden.jsonl").read_bytes()
    )


def test_a_sample_taken_in_pieces_is_one_stream(tmp_path, without_spec_cases):
    out = tmp_path / "long.jsonl"
    assert golden_record(FERRY, out, paths=2100, **PYTHON).ok
    x, rows = 20261016, [json.loads(line) for line in out.read_text().splitlines()[1:]]
    for row in rows:
        for step, choice in zip(row["changes"], row["choices"], strict=False):
            x = x * 48271 % 2147483647
            assert choice == step["offered"][x % len(step["offered"])]
    assert check(golden=out, **PYTHON).counts.passed == 2101


def test_record_never_overwrites(files):
    story, golden = files
    golden.write_text("precious")
    assert golden_record(story, golden).status == 2
    assert golden.read_text() == "precious"


def test_a_disagreement_aborts_the_recording(files, tmp_path, without_spec_cases):
    drifting = fake_engine("drifting", DRIFT)
    before = set(tmp_path.iterdir())
    assert golden_record(files[0], tmp_path / "new.jsonl", engines=["python", drifting]).status == 1
    assert set(tmp_path.iterdir()) == before


def test_engines_that_fail_the_spec_record_nothing(files, tmp_path):
    story, golden = files
    engines = [fake_engine("wrong", "wrong_basis")]
    assert golden_record(story, tmp_path / "new.jsonl", engines=engines).status == 1
    assert not (tmp_path / "new.jsonl").exists()
    report = golden_update(golden, engines=engines)
    assert report.status == 1
    assert "the spec's own cases" in report.errors[0]


def test_known_failures_do_not_excuse_an_engine_that_records(files, tmp_path):
    command = fake_engine("wrong", "empty_reply_to=prng")
    config = tmp_path / "engines.toml"
    table = f"command = {json.dumps(command.partition('=')[2])}\nknown_failures = ['generator']"
    config.write_text(f"[engines.wrong]\n{table}")
    assert golden_record(files[0], tmp_path / "new.jsonl", config=config).status == 1


def test_prose_and_formatting_leave_the_file_valid(files, recorded, without_spec_cases):
    story, golden = files
    edited = quay()
    edited["dialogue"][0]["text"] = "渡船就要开了。"
    edited["dialogue"].reverse()
    edited["state"]["vars"] = {"Yan": 0, "mu": None}
    edited["state"]["flags"].append("spare")
    text = json.dumps(edited, indent=3, sort_keys=True, ensure_ascii=False)
    text = text.replace('"paid": 1', '"paid": true').replace('"mu": 10', '"mu": 1.0e1')
    story.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert check(story=story, golden=golden).ok
    assert "up to date" in golden_update(golden.parent).notes[0]
    assert golden.read_bytes() == recorded


def test_changed_logic_is_said_shown_and_re_recorded(files, recorded, without_spec_cases):
    story, golden = files
    story.write_text(story.read_text().replace('"mu": 10', '"mu": 3'))
    stale = twinstep("check", "--story", story, "--golden", golden)
    assert stale.status == 2
    assert "has changed" in stale.err
    assert golden.read_bytes() == recorded
    updated = twinstep(*shlex.split(stale.err.rpartition(": twinstep ")[2]), process=True)
    assert updated.status == 0
    assert 'node dock, choice "search", effects' in updated.out
    assert "row 1, step 1, vars.aff.mu: 100 is now 98" in updated.out
    assert check(story=story, golden=golden).ok


@pytest.mark.parametrize("edit_the_story", [False, True])
def test_engines_that_changed_alike_fail_and_cannot_update(
    files, recorded, edit_the_story, without_spec_cases
):
    story, golden = files
    engines = [fake_engine(name, DRIFT, f"named={name}") for name in ("first", "second")]
    report = check(story=story, golden=golden, engines=engines)
    assert [(f.engine, f.step, f.field, f.expected, f.actual) for f in report.findings] == [
        (name, 1, "vars.aff.mu", 95, 1) for name in ("first", "second")
    ]
    if edit_the_story:
        story.write_text(story.read_text().replace('"mu": 10', '"mu": 11'))
    refused = golden_update(golden, engines=engines[:1], accept=True)
    assert refused.status == 1
    assert "never changes meaning" in refused.errors[0]
    assert golden.read_bytes() == recorded


def test_a_failed_row_can_be_run_alone(files):
    engine = fake_engine("drifting", DRIFT)
    [finding] = check(story=files[0], golden=files[1], engines=[engine]).findings
    again = twinstep(*shlex.split(finding.reproduce)[1:], report=True)
    assert (again.status, again.report["counts"]["failed"]) == (1, 1)


def test_a_strategy_that_walks_other_paths_fails(files):
    lazy = fake_engine("lazy", "swaps_strategy=random,deterministic")
    [finding] = check(golden=files[1], engines=[lazy]).findings
    assert (finding.case, finding.rule, finding.run) == ("sample", "strategy.random", 0)


def without_row(data, index):
    lines = data.splitlines(keepends=True)
    del lines[index]
    return b"".join(lines)


DAMAGE = {
    "emptied": lambda data: b"",
    "header-alone": lambda data: data.splitlines()[0],
    "cut-mid-line": lambda data: data[:-40],
    "last-row-gone": lambda data: without_row(data, -1),
    "middle-row-gone": lambda data: without_row(data, 5),
    "header-gone": lambda data: without_row(data, 0),
    "count-mended": lambda data: without_row(data, -1).replace(b'"rows":20', b'"rows":19'),
    "doubled": lambda data: data + data,
    "value-edited": lambda data: data.replace(b'"aff.mu":100', b'"aff.mu":99', 1),
    "seed-edited": lambda data: data.replace(b"20261016", b"20261017"),
    "logic-edited": lambda data: data.replace(b'"init":95', b'"init":96'),
    "member-added": lambda data: data.replace(b'{"i":3,', b'{"skip":true,"i":3,'),
    "later-version": lambda data: data.replace(b'golden":1', b'golden":2'),
    "utf-16": lambda data: data.decode().encode("utf-16"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_an_error_and_is_left_alone(files, recorded, damage, without_spec_cases):
    story, golden = files
    golden.write_bytes(DAMAGE[damage](recorded))
    for report in (
        check(story=story, golden=golden, **PYTHON),
        golden_update(golden.parent, **PYTHON),
    ):
        assert (report.status, report.counts.passed) == (2, 0)
        assert str(golden) in report.errors[0]
    assert golden.read_bytes() == DAMAGE[damage](recorded)


def test_a_file_as_windows_or_a_formatter_saves_it_is_the_same_file(files, recorded):
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in recorded.splitlines()]
    files[1].write_text("\n".join(lines) + "\n\n", encoding="utf-8-sig", newline="\r\n")
    assert check(golden=files[1], **PYTHON).counts.passed == 21


def test_a_report_is_never_written_over_a_golden_file(files, recorded):
    story, golden = files
    assert twinstep("check", "--story", story, "--golden", golden, "--json", golden).status == 2
    assert twinstep("check", "--only=handshake/hello", "--junit", golden).status == 2
    assert golden.read_bytes() == recorded


def digest_rows():
    wet = "e_wet|Yan=0,mu=95|||dock>deck>e_wet"
    searched = "dock|Yan=5,mu=100||coin|dock>dock"
    rows = [(["jump", "swim"], wet, 4216884545, "e_wet", "wet")]
    rows += [(["search"], searched, 1660578149, "dock", none) for none in ("", None)]
    members = ("choices", "canonical", "digest", "node", "ending")
    return [{"i": i, **dict(zip(members, row, strict=True))} for i, row in enumerate(rows)]


def test_an_existing_array_of_rows_is_checked(tmp_path):
    rows = tmp_path / "digests.json"
    rows.write_text(json.dumps(digest_rows(), indent=2), encoding="utf-8-sig", newline="\r\n")
    report = check(story=FERRY, golden=rows)
    assert (report.status, report.counts.passed) == (0, 6)
    assert "checked 3 rows" in report.notes[0]


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        ({"choices": ["jump"]}, 1),
        ({"choices": ["jump", "swim", "swim"]}, 1),
        ({"node": "e_home"}, 1),
        ({"ending": None}, 1),
        ({"canonical": "dock|Yan=5,mu=95|||dock", "digest": 2441007810}, 1),
        ({"digest": 4216884546}, 2),
        ({"digest": "4216884545"}, 2),
        ({"i": 1}, 2),
    ],
)
def test_a_wrong_row_in_an_array_never_passes(tmp_path, edit, status):
    rows = digest_rows()
    rows[0].update(edit)
    report = check(story=FERRY, golden=write_json(tmp_path / "rows.json", rows), **PYTHON)
    assert report.status == status
    assert {finding.engine for finding in report.findings} <= {"python"}


@pytest.mark.parametrize("only", [[], ["row/0"]])
def test_rules_see_every_step_of_an_array_of_final_states(tmp_path, only):
    rows = write_json(tmp_path / "rows.json", digest_rows())
    never_jumps = causal(lambda before, choice, after: choice != "jump")
    report = check(story=FERRY, golden=rows, only=only, rules=[never_jumps], **PYTHON)
    assert [finding.kind for finding in report.findings] == ["rule"]


def test_an_empty_array_is_not_a_pass(tmp_path):
    assert check(story=FERRY, golden=write_json(tmp_path / "rows.json", []), **PYTHON).status == 2
