"""Each case of the kit suite passes a correct kit, and fails a broken one."""

import os
import sys
from importlib import import_module
from itertools import count
from unittest.mock import patch

import pytest

import twinstep
from in_memory import InMemory
from twinstep.cli.starters import KITS, copy_kit
from twinstep.engines.spec import EngineSpec
from twinstep.families.kit.cases import KitSuite
from twinstep.formats.report import render_json
from twinstep.model.conditions import Join, Rollback, Unobserved
from twinstep.resources import spec_rules

CASES = KitSuite().cases()
ADAPTER = (KITS / "python/adapters/kit_game.py").read_text(encoding="utf-8")
STOP = "            self.stopped = True\n"
SKIP = "elif not self.stopped:"
PACK = "return _encode(_plain(value, 0))"
PARSE = "json.loads(choice)"

# For each case: the edit to the Python kit that it must catch.
BROKEN = {
    "game/hello": ("game", 'hello["features"].append("save_restore")', "pass"),
    "game/reset": ("driver", "reset(int(seed))", "reset(int(seed) % 2**16)"),
    "game/wide-seeds": ("driver", "reset(int(seed))", "reset(int(float(seed)))"),
    "game/answers": ("driver", "recorder.marks = False, []", "answers = False, [None]"),
    "game/state-is-kept": (
        "driver",
        "        recorder.on = req",
        "        self.reset(1)\n        recorder.on = req",
    ),
    "game/picks": ("driver", "number % len(offered)", "number % 256 % len(offered)"),
    "game/observe-on-request": ("driver", "seen = self.seen\n", "seen = self.observe()\n"),
    "game/ending": ("driver", 'if not self.listed or seen.get("ending"):', "if not self.listed:"),
    "game/empty-at": ("driver", '"at": text', '"at": lambda at, _: at or "nowhere"'),
    "game/text": ("driver", 'request["program"]', 'request["program"].split("\\0")[0]'),
    "game/load-fails": ("driver", "raise OpError(", "return {}; raise OpError("),
    "game/throws": ("serve", '"engine_error", f', '"crashed", f'),
    "game/many-steps": ("driver", '"answers": answers', '"answers": answers[:256]'),
    "stopping/not-offered": ("driver", "choice not in seen", "choice.lower() not in seen"),
    "stopping/ending": ("driver", STOP, "            self.stopped = not seen.get('ending')\n"),
    "stopping/nothing-offered": (
        "driver",
        "else:\n" + STOP,
        "else:\n            self.seen = None; self.take('add')\n",
    ),
    "stopping/across-requests": (
        "driver",
        "        recorder.on = req",
        "        self.stopped = False\n        recorder.on = req",
    ),
    "stopping/nothing-in-hand": (
        "driver",
        'self.seen = None\n        _done("reset"',
        '_done("reset"',
    ),
    "values/types": ("packing", "2 + 2 * n", "2 + 2 * n - (n == 3)"),
    "values/array-lengths": ("packing", "view.tobytes()", "view.tobytes()[:65_535]"),
    "values/string-lengths": ("packing", PACK, PACK + ".replace(b'\\xd9\\x20', b'\\xc0')"),
    "values/depth": ("values", "MAX_DEPTH = 200", "MAX_DEPTH = 199"),
    "values/too-deep": ("packing", 'raise ValueError(f"a value is nested', 'return (f"'),
    "marks/off": ("driver", 'request.get("marks", False)', 'request.get("marks", recorder.on)'),
    "marks/since-last": ("driver", "= recorder.marks, []", "= recorder.marks[::-1], []"),
    "marks/resume": ("driver", "self.stopped, recorder.marks = False, []", "self.stopped = False"),
    "marks/frames": ("marks", "{line}", "{f.f_code.co_firstlineno}"),
    "marks/limit": ("marks", "< MAX_MARKS", "<= MAX_MARKS"),
    "buttons/hello": ("game", "list(buttons)", "list(buttons)[::-1]"),
    "buttons/masks": ("driver", 'not self.listed or seen.get("ending")', 'seen.get("ending")'),
    "buttons/ending": ("driver", '(seen.get("ending") or (', "(False or ("),
    "inputs/hello": ("game", "dict(inputs)", "{}"),
    "inputs/values": ("driver", PARSE, "choice"),
    "inputs/text": ("driver", PARSE, "json.loads(choice.replace('__proto__', ''))"),
    "inputs/floats": ("driver", PARSE, "json.loads(choice, parse_float=lambda t: float(t) + 0)"),
    "inputs/wide-integers": (
        "driver",
        PARSE,
        "json.loads(choice, parse_int=lambda t: int(float(t)))",
    ),
    "encodings/integers": ("packing", PACK, PACK + ".replace(b'\\xcc\\x80', b'\\xd0\\x80')"),
    "encodings/lists": ("packing", PACK, PACK + ".replace(b'\\xdc\\0\\x10', b'\\xa0')"),
    "encodings/maps": ("packing", PACK, PACK + ".replace(b'\\xdf\\0\\1\\0\\0', b'\\xde\\0\\0')"),
    "saves/slots": (
        "driver",
        "self.game.restore(self.slots[slot])",
        "self.game.restore(self.slots[0])",
    ),
    "saves/no-reset": ("driver", '_done("restore"', 'self.reset(5); _done("restore"'),
    "saves/observation": ("driver", 'self.seen = None\n        _done("restore"', '_done("restore"'),
    "saves/stopped": ("driver", SKIP, "elif not self.stopped or name == 'import':"),
    "saves/export-text": ("driver", '{"text": saved}', "None"),
    "saves/export-bytes": ("driver", 'b64decode(save["bytes"])', 'b64decode(save["bytes"])[:3]'),
    "saves/no-copy": ("driver", "self.game.save()", "__import__('copy').copy(self.game.save())"),
    "saves/export-other": ("driver", "bytearray) else None", "bytearray) else repr(saved)"),
    "functions/hello": ("functions", "list(functions)", "[]"),
    "functions/results": ("functions", "function(*arguments)", "function(*arguments[::-1])"),
    "functions/threw": ("functions", "except Exception as", "except ValueError as"),
    "functions/unknown": ("functions", "self.functions[call[0]]", "self.functions.get(call[0])"),
}

numbers = count()


def edited_kit(folder, module, old, new):
    name = f"edited_kit_{next(numbers)}"
    copy_kit(folder / name, "python")
    path = folder / name / f"{module}.py"
    source = path.read_text(encoding="utf-8")
    assert old in source
    path.write_text(source.replace(old, new, 1), encoding="utf-8")
    return name


def in_memory(kit):
    """The kit game on this kit, started as the harness would start its process."""

    def start(spec):
        served = []
        with (
            patch.dict(os.environ, spec.environment),
            patch(f"{kit}.game.serve", lambda *given: served.extend(given)),
            patch(f"{kit}.functions.serve", lambda *given: served.extend(given)),
        ):
            exec(ADAPTER.replace("twinstep_kit", kit), {"__name__": "__main__"})
        transport = InMemory(*served)
        transport.respond = import_module(f"{kit}.serve").responder(*served)
        return transport

    return EngineSpec("broken", ("broken",), transport=start)


def test_the_python_kit_passes_every_case_that_can_run_in_memory():
    only = [case.name for case in CASES if case.rung != "tcp"]
    report = twinstep.check(engines=[in_memory("twinstep_kit")], only=only, strict=True)
    assert (report.findings, report.errors, report.counts.passed) == ([], [], len(only))


@pytest.mark.processes
@pytest.mark.parametrize("language", ["python", "javascript"])
def test_the_kit_passes_the_cases_that_watch_its_process(language):
    """`make kits` runs every case on each kit's process."""
    only = [case.name for case in CASES if case.rung in ("handshake", "game", "tcp")]
    config = KITS / language / "twinstep.toml"
    report = twinstep.check(config=config, engines=["kit-game"], only=only, strict=True, timeout=60)
    assert (report.findings, report.errors, report.counts.passed) == ([], [], len(only))
    assert [engine.family for engine in report.engines] == ["kit/1"]


@pytest.mark.parametrize("case", BROKEN)
def test_a_case_fails_a_broken_kit(case, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    engine = in_memory(edited_kit(tmp_path, *BROKEN[case]))
    report = twinstep.check(engines=[engine], only=[case])
    assert ([finding.case for finding in report.findings], report.errors) == ([case], [])
    # An edit that only breaks the kit's code would fail any case.
    assert not any(e in report.findings[0].message for e in ("NameError", "SyntaxError"))


def as_a_process(folder, kit):
    (folder / "game.py").write_text(ADAPTER.replace("twinstep_kit", kit), encoding="utf-8")
    return EngineSpec("broken", (sys.executable, str(folder / "game.py")))


def test_a_kit_that_lets_prints_through_is_warned(tmp_path):
    kit = edited_kit(tmp_path, "serve", "    os.dup2(2, 1)\n", "    return replies\n")
    only = ["game/prints", "game/reset"]
    report = twinstep.check(engines=[as_a_process(tmp_path, kit)], only=only, timeout=60)
    assert [warning.case for warning in report.warnings] == ["game/prints"]


def test_a_kit_that_does_not_connect_fails(tmp_path):
    kit = edited_kit(tmp_path, "serve", '"TWINSTEP_PORT"', '"UNSET_PORT"')
    report = twinstep.check(engines=[as_a_process(tmp_path, kit)], only=["tcp"], timeout=60)
    assert [finding.case for finding in report.findings] == ["tcp/connects"]


def test_every_case_is_shown_to_fail():
    names = [case.name for case in CASES if case.rung != "handshake"]
    assert sorted(names) == sorted([*BROKEN, "game/prints", "tcp/connects"])


def test_every_rule_of_execute_has_a_case():
    cited = {rule for case in CASES for rule in case.rules}
    # These bind a game and not its kit, so `selfcheck` tests them.
    cited |= {Unobserved.rule, Rollback.rule, Join.rule}
    assert spec_rules(("execute.md",)).keys() <= cited <= spec_rules().keys()


def test_the_cases_are_in_the_order_of_their_rungs():
    ranks = [list(KitSuite.rungs).index(case.rung) for case in CASES]
    assert ranks == sorted(ranks)
    assert set(ranks) == set(range(len(KitSuite.rungs)))


def test_shards_of_a_failing_check_merge(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    engine = in_memory(edited_kit(tmp_path, *BROKEN["stopping/ending"]))
    files = [tmp_path / "1.json", tmp_path / "2.json"]
    for number, file in enumerate(files, 1):
        report = twinstep.check(
            engines=[engine], only=["stopping"], shard=twinstep.Shard(number, 2)
        )
        file.write_bytes(render_json(report))
    assert [finding.case for finding in twinstep.merge(files).findings] == ["stopping/ending"]


def test_a_story_engine_beside_a_kit_is_refused():
    report = twinstep.check(engines=[in_memory("twinstep_kit"), "python"], only=["handshake/hello"])
    assert "python runs story/1, and the built-in suite is for kit/1" in report.errors[0]
