"""`golden record --cases`: a game's own suite, its ladder, and its updates."""

import json
import shlex
import zlib
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from in_memory import memory_game
from support import FERRY, ROOT
from twinstep import check, diff, golden_record, golden_update
from twinstep.reports.junit import render_junit

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")

GOLDEN, LEVEL = Path("g.golden.jsonl"), Path("level.json")


class Mine:
    bounty, price, spill, basis, last_turn, most, quits = 5, 3, 0.1, 7, 6, 10, "quit"

    def load(self, program):
        self.level = json.loads(program)

    def reset(self, seed):
        self.turn, self.gold, self.oil, self.ending = 0, self.level["gold"], 1.0, ""

    def offered(self):
        return ["dig", "pay", self.quits]

    def choose(self, choice):
        self.turn += 1
        if choice == "dig":
            self.gold = min(self.most, self.gold + self.bounty)
        elif choice == "pay":
            self.gold -= self.price
        elif choice == "spill":
            self.oil -= self.spill
        elif self.turn > 2:
            self.ending = "gave up"

    def observe(self):
        state = {"turn": self.turn, "gold": self.gold, "oil": self.oil}
        return {
            "vars": {**state, "sum": self.basis + 100 * self.gold + 10_000 * self.turn},
            "offered": self.offered(),
            "ending": self.ending or ("late" if self.turn == self.last_turn else ""),
        }


def game(name="a", **changed):
    return memory_game(name, type("Changed", (Mine,), changed))


def record(*engines, out=GOLDEN, **options):
    options = {"paths": 30, "checksum": "sum", "shrink": 60, **options}
    return golden_record(LEVEL, out, cases=True, engines=engines or [game()], **options)


def checked(*engines, golden=GOLDEN, **options):
    return check(golden=golden, engines=engines, shrink=0, **options)


def update(*engines, **options):
    return golden_update(GOLDEN, engines=engines, shrink=60, **options)


def lines():
    return [*map(json.loads, GOLDEN.read_text().splitlines())]


def cases():
    """Give each case's choices by its name."""
    found = {}
    for line in lines()[1:]:
        if "case" in line:
            choices = found[line["case"]] = []
        else:
            choices.append(line["choice"])
    return found


def failed(report):
    return [verdict.case for verdict in report.cases if verdict.outcome == "failed"]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cases"))
        LEVEL.write_text('{"gold": 3}')
        assert record().ok
        return GOLDEN.read_bytes()


@pytest.fixture(autouse=True)
def project(recorded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LEVEL.write_text('{"gold": 3}')
    GOLDEN.write_bytes(recorded)


def test_each_behaviour_has_a_shortest_case_that_is_named_for_it():
    expected = {
        "start/initial-state": [],
        "choices/dig-changes-gold": ["dig"],
        "choices/pay-changes-gold": ["pay"],
        "choices/quit": ["quit"],
        "choices/dig": ["dig", "dig", "dig"],
        "bounds/gold-below-zero": ["pay", "pay"],
        "bounds/gold-at-its-highest": ["dig", "dig"],
        "endings/gave-up": ["dig", "dig", "quit"],
        "checksum/initial-state": [],
    }
    found = cases()
    assert {name: found.get(name) for name in expected} == expected
    assert len(found["endings/late"]) == len(found["long/run-1"]) == 6
    rungs = [*dict.fromkeys(name.partition("/")[0] for name in found)]
    assert rungs == ["start", "choices", "bounds", "endings", "checksum", "long"]


def test_a_line_holds_one_step_with_only_what_changed():
    header, first, *rest = lines()
    assert (header["twinstep_golden"], header["checksum_fields"]) == (6, ["vars.sum"])
    assert first["vars"] == {"turn": 0, "gold": 3, "oil": "f64:1.0"}
    start = next(n for n, line in enumerate(rest) if line.get("case") == "choices/pay-changes-gold")
    assert rest[start].keys() == {"case", "shows", "seed"}
    assert rest[start + 1] == {"choice": "pay", "add": {"gold": -3, "turn": 1}}
    schema = json.loads((ROOT / "spec/schemas/golden.json").read_text())
    for line in (header, first, rest[start + 1], rest[-1]):
        jsonschema.Draft202012Validator(schema).validate(line)


def test_the_same_command_writes_the_same_bytes_which_need_no_update(recorded):
    assert record(out="again.jsonl").ok
    assert Path("again.jsonl").read_bytes() == recorded
    report = update(game())
    assert report.ok and f"{GOLDEN}: up to date" in report.notes


def test_the_count_of_passed_cases_grows_with_each_mend():
    bugs, passed, rungs = {"price": 4, "most": 11, "last_turn": 5, "basis": 8}, [], []
    while bugs:
        report = checked(game(**bugs))
        assert report.status == 1
        passed.append(report.counts.passed)
        rungs.append(report.findings[0].rung)
        del bugs[next(iter(bugs))]
    report = checked(game())
    assert report.ok and report.counts.passed == len(cases())
    assert rungs == ["choices", "choices", "endings", "checksum"]
    assert 0 < passed[0] < passed[1] < passed[2] < passed[3] < len(cases())


def test_a_port_with_no_endings_yet_passes_the_rungs_below_them():
    def observe(self):
        return Mine.observe(self) | {"ending": ""}

    def ruinous(self):
        return Mine.observe(self) | ({"ending": "ruined"} if self.gold < 0 else {})

    assert record(game(observe=ruinous), out="new.jsonl").ok
    report = checked(game(observe=observe), golden="new.jsonl")
    assert {(each.rung, each.field) for each in report.findings if each.rung != "checksum"} == {
        ("endings", "ending")
    }
    assert "endings/ruined" in failed(report)
    assert update(game(observe=ruinous), accept=True).ok
    assert checked(game(observe=observe), only=["choices", "bounds"]).ok
    assert f"{GOLDEN}: up to date" in update(game(observe=ruinous)).notes


@pytest.mark.parametrize(("last_turn", "endings"), [(7, ("late", "")), (5, ("", "late"))])
def test_an_ending_is_reported_in_place_of_the_offer_that_it_empties(last_turn, endings):
    engines = [game(), game("b", last_turn=last_turn)]
    [finding] = diff(LEVEL, engines=engines, paths=10, shrink=60).findings
    assert (finding.field, finding.step) == ("ending", min(6, last_turn))
    assert (finding.expected, finding.actual) == endings


def test_a_checksum_that_is_not_reported_has_not_changed():
    def observe(self):
        seen = Mine.observe(self)
        del seen["vars"]["sum"]
        return seen

    port = game("port", observe=observe)
    [finding] = checked(port, checksum="sum", only="checksum/initial-state").findings
    assert finding.message.endswith("it does not report vars.sum")
    assert "does not report vars.sum" in finding.advice
    [finding] = diff(LEVEL, engines=[game(), port], checksum="sum", paths=2, shrink=0).findings
    assert finding.advice.startswith("port does not report vars.sum")


def test_an_update_from_one_engine_is_offered_only_for_the_reference():
    assert "and a is its reference and not a port: " in checked(game(price=4)).next_steps[0]
    assert "not a port" not in checked(game(price=4), game("b", price=4)).next_steps[0]
    assert not update(game(price=4), game("port", price=5), accept=True).ok


def test_an_update_counts_its_cases_once_and_names_a_refused_choice():
    notes = "\n".join(update(game(last_turn=4)).notes)
    assert notes.count("cases change") == 1 and "a recorded choice is now refused in" in notes
    assert not any(f"\n  {field} in " in notes for field in ("error", "choices", "steps"))


def test_a_port_with_no_checksum_yet_passes_the_lower_rungs():
    def observe(self):
        seen = Mine.observe(self)
        del seen["vars"]["sum"]
        return seen

    for options in ({}, {"checksum": "sum"}):
        report = checked(game(observe=observe), **options)
        assert {finding.rung for finding in report.findings} == {"checksum"}
        assert {each.rung for each in report.cases if each.outcome == "not_judged"} == {"long"}


def test_a_long_run_holds_the_checksum_of_its_last_step():
    report = checked(game(basis=8), only="long/run-1")
    assert [(f.case, f.field, f.step) for f in report.findings] == [("long/run-1", "vars.sum", 6)]


def test_a_port_that_throws_for_one_choice_is_judged_on_the_others():
    def choose(self, choice):
        if choice == "dig":
            raise NotImplementedError(choice)
        Mine.choose(self, choice)

    report = checked(game(choose=choose), only=["choices", "bounds/gold-below-zero"])
    outcomes = {verdict.case: verdict.outcome for verdict in report.cases}
    assert outcomes["choices/pay-changes-gold"] == "passed"
    assert report.findings[0].kind == "crash"


def hashing(spelled=int, **changed):
    def observe(self):
        seen, text = Mine.observe(self), f"{self.turn}|{self.gold}|{self.oil}"
        seen["vars"] |= {"text": text, "sum": spelled(zlib.crc32(text.encode()))}
        return seen

    return game(observe=observe, **changed)


@pytest.mark.parametrize("when_recorded", [{"canonical": "text"}, {"checksum": None}])
def test_a_short_case_names_the_mistake_in_a_checksum(when_recorded):
    assert record(hashing(), out="crc.jsonl", **when_recorded).ok
    signed = hashing(lambda crc: (crc + 2**31) % 2**32 - 2**31)
    first = checked(signed, golden="crc.jsonl", checksum="sum", canonical="text").findings[0]
    assert (first.mistake, first.advice) == ("signed-result", None)
    assert "CRC-32" in first.cause


def test_the_checksum_that_early_rungs_leave_out_is_not_called_a_tolerance():
    first = checked(game(price=4), only="choices", checksum="sum").findings[0]
    assert (first.field, first.advice) == ("vars.gold", None)


def test_a_failure_names_its_case_and_blames_only_the_engine_that_differs():
    report = check(golden=GOLDEN, engines=[game(), game("b", price=4)], only="choices")
    first = report.findings[0]
    assert {finding.engine for finding in report.findings} == {"b"}
    assert (first.case, first.field, first.expected, first.actual) == (
        *("choices/pay-changes-gold", "vars.gold", 0, -1),
    )
    assert shlex.split(first.reproduce)[-2:] == ["--only", first.case]
    assert not report.next_steps
    junit = ElementTree.fromstring(render_junit(report))
    assert [case.get("name") for case in junit.findall(".//testcase[failure]")] == failed(report)


def test_known_failures_must_still_fail_and_must_name_a_case():
    known = ["checksum", "long"]
    report = checked(game(basis=8), known_failures=known)
    assert report.ok and report.counts.known
    report = checked(game(), known_failures=known)
    assert report.status == 1 and "remove it from the list" in report.findings[0].message
    assert not report.next_steps
    assert "did you mean" in checked(game(), known_failures=["long/ran-1"]).errors[0]
    assert checked(game(), only="lung").status == 2


@pytest.mark.parametrize("level", ['{"gold": 3}', '{"gold":  3}', '{"gold": 4}'])
def test_a_change_that_no_case_reaches_needs_accept(recorded, level):
    taken = {(*each[:n],) for each in cases().values() for n in range(7)}

    def reset(self, seed):
        Mine.reset(self, seed)
        self.path = ()

    def choose(self, choice):
        Mine.choose(self, choice)
        self.path += (choice,)
        if len(self.path) == 5 and self.path not in taken:
            self.ending = "caved in"

    LEVEL.write_text(level)
    refused = update(changed := game(reset=reset, choose=choose))
    assert (refused.status, GOLDEN.read_bytes()) == (2, recorded)
    assert "endings/caved-in" in refused.errors[0] and "--accept" in refused.errors[0]
    assert update(changed, accept=True).ok and "endings/caved-in" in cases()


def test_cases_that_an_edit_alone_explains_need_no_accept():
    LEVEL.write_text('{"gold": 30}')
    assert update(game()).ok and checked(game()).ok


@pytest.mark.parametrize("name", ["digest", "canonical"])
def test_a_variable_with_the_name_of_a_runs_field_is_compared(name):
    def reporting(first):
        def observe(self):
            seen = Mine.observe(self)
            return seen | {"vars": seen["vars"] | {name: 0 if self.turn else first}}

        return game(observe=observe)

    assert record(reporting(1), out="named.jsonl", paths=4).ok
    assert failed(checked(reporting(2), golden="named.jsonl")) == ["start/initial-state"]


def test_an_unfinished_port_does_not_hold_up_an_update():
    port = replace(game("port", bounty=4, basis=8), known_failures=("checksum", "long", "lung"))
    report = update(changed := game(bounty=4), port, accept=True)
    assert report.ok and "port has known failures" in report.notes[0]
    report = checked(changed, port)
    assert report.ok and "known failures of port that match no case: lung" in report.notes


def test_the_cases_of_several_files_are_told_apart(recorded):
    Path("h.golden.jsonl").write_bytes(recorded)
    options = {"golden": ".", "only": "checksum/initial-state"}
    report = checked(game(basis=8), known_failures=["g.golden.jsonl:checksum"], **options)
    assert failed(report) == ["h.golden.jsonl:checksum/initial-state"]
    assert checked(game(), golden=".", only="h.golden.jsonl:start").counts.passed == 1


def test_cases_that_compare_nothing_do_not_pass():
    ignored = ["turn", "gold", "oil", "sum", "offered", "ending"]
    assert checked(game(price=4), ignore=ignored).status == 2


@pytest.mark.parametrize(
    "edit", [lambda s: s[:-1], lambda s: s[:3] + s[4:], lambda s: s[:1] + s[2:]]
)
def test_a_damaged_file_is_not_blamed_on_an_engine(recorded, edit):
    GOLDEN.write_bytes(b"".join(edit(recorded.splitlines(keepends=True))))
    report = checked(game())
    assert report.status == 2 and "restore it from version control" in report.errors[0]


def test_a_changed_result_needs_accept_and_the_cases_keep_their_choices(recorded):
    before, changed = cases(), game(bounty=4)
    assert "--accept" in checked(changed).next_steps[0]
    report = update(changed)
    assert not report.ok and GOLDEN.read_bytes() == recorded
    assert "such as choices/dig-changes-gold, step 1, vars.gold: 8 is now 7" in report.notes[-2]
    assert update(changed, accept=True).ok and checked(changed).ok
    assert {name: cases()[name] for name in before} == before


def test_a_changed_price_shows_only_where_it_is_paid():
    def dug():
        steps = (line for line in lines()[1:] if line.get("choice") == "dig")
        return {line["add"].get("gold") for line in steps}

    GOLDEN.unlink()
    assert record(game(most=1_000), paths=10).ok and dug() == {5}
    assert update(game(most=1_000, price=4), accept=True).ok and dug() == {5}
    assert {line["add"]["gold"] for line in lines() if line.get("choice") == "pay"} == {-4}


def test_an_edited_program_needs_no_accept_but_hides_no_change_of_the_engine(recorded):
    LEVEL.write_text('{"gold": 2}')
    assert not update(game(basis=8)).ok and GOLDEN.read_bytes() == recorded
    assert update(game()).ok and checked(game()).ok


def test_an_update_adds_cases_for_new_behaviour_and_replaces_those_it_cannot_play():
    def offered(self):
        return ["dig", "spill", "quit", *(["pay"] if self.turn else [])]

    report = update(changed := game(offered=offered), accept=True)
    assert report.ok and checked(changed).ok
    assert cases()["choices/spill-changes-oil"] == ["spill"]
    assert cases()["choices/pay-changes-gold"] == ["dig", "pay"]
    assert '"oil":"f64:0.9"' in GOLDEN.read_text()
    notes = "\n".join(report.notes)
    assert "choices/spill-changes-oil is added" in notes
    assert "pay-changes-gold can no longer be played past step 0, so its choices are" in notes


def test_a_case_whose_behaviour_is_gone_is_dropped():
    report = update(game(quits="leave"), accept=True)
    assert report.ok and "choices/quit" not in cases() and "choices/leave" in cases()
    assert "choices/quit can no longer be played past step 0, so it is dropped" in report.notes[0]


def test_nothing_is_recorded_if_the_engines_disagree_or_the_choices_do_nothing():
    assert record(game(), game("b", most=11), out="new.jsonl").status == 1
    idle = game(choose=lambda self, choice: setattr(self, "turn", self.turn + 1))
    assert "different choices never changed" in record(idle, out="new.jsonl").errors[0]
    assert record(out="new.jsonl", digests=True).status == 2
    assert not Path("new.jsonl").exists()


def test_recorded_runs_join_the_search():
    def observe(self):
        return Mine.observe(self) | ({"ending": "ruined"} if self.gold == -15 else {})

    GOLDEN.unlink()
    Path("run.json").write_text(json.dumps(["pay"] * 6))
    assert record(game(observe=observe), paths=1, runs="run.json").ok
    assert cases()["endings/ruined"] == ["pay"] * 6


@pytest.mark.parametrize(
    "served",
    [
        {"buttons": ["dig", "pay"]},
        {"inputs": {"type": "object", "properties": {"order": {"enum": ["dig", "pay"]}}}},
    ],
)
def test_buttons_and_orders_name_their_cases(served):
    class Orders(Mine):
        def offered(self):
            return []

        def choose(self, given):
            order = given.get("order") if isinstance(given, dict) else ("", "dig", "pay", "")[given]
            super().choose(order)

    GOLDEN.unlink()
    assert record(engine := memory_game("a", Orders, **served), paths=10).ok
    assert {"choices/dig-changes-gold", "choices/pay-changes-gold"} <= cases().keys()
    assert checked(engine).ok


def test_a_story_has_cases_too(without_spec_cases):
    options = {"engines": ["python"], "shrink": 0}
    assert golden_record(FERRY, "ferry.jsonl", cases=True, paths=10, **options).ok
    report = check(golden="ferry.jsonl", **options)
    assert report.ok and {"endings", "checksum"} <= {verdict.rung for verdict in report.cases}


def test_a_file_of_replays_is_cut_where_every_engine_now_refuses_a_choice():
    Path("run.json").write_text('["dig", "pay", "quit"]')
    GOLDEN.unlink()
    assert golden_record(LEVEL, GOLDEN, runs="run.json", engines=[game()]).ok
    changed = game(quits="leave")
    assert "pass --accept" in update(changed).errors[0]
    assert not update(changed, game("b"), accept=True).ok
    report = update(changed, accept=True)
    assert report.ok and lines()[1]["choices"] == ["dig", "pay"] and checked(changed).ok
    assert "row 0 now stops at step 2 of 3, as every engine refuses" in report.notes[0]
