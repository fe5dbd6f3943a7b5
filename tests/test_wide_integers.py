"""An integer of more digits than Python will convert gets a verdict, or a plain refusal."""

import json

import pytest

import twinstep
from in_memory import memory_engine
from twinstep_kit.functions import function_handlers

WIDE = "9" * 4999
LOGS = {
    "jsonl": '{"step": 0, "x": %s}\n',
    "csv": "step,x\n0,%s\n",
    "ids.jsonl": '{"step": 0, "units": [{"id": %s, "hp": 1}]}\n',
}


def compare(folder, *texts, **settings):
    paths = [folder / f"{number}.{suffix}" for number, (suffix, _) in enumerate(texts)]
    for path, (_, text) in zip(paths, texts, strict=True):
        path.write_text(text)
    return twinstep.compare(paths, **settings)


@pytest.mark.parametrize(
    ("one", "other", "settings"),
    [
        ("jsonl", "jsonl", {}),
        ("jsonl", "jsonl", {"within": {"x": 0.5}}),
        ("jsonl", "csv", {}),
        ("ids.jsonl", "ids.jsonl", {"match_by": "id"}),
    ],
)
def test_logs_are_compared_to_the_last_digit(tmp_path, one, other, settings):
    for digit, status in (("1", 0), ("2", 1)):
        logs = (one, LOGS[one] % f"{WIDE}1"), (other, LOGS[other] % (WIDE + digit))
        report = compare(tmp_path, *logs, **settings)
        assert (report.status, report.errors) == (status, [])


def test_a_step_of_that_width_is_refused(tmp_path):
    log = ("jsonl", f'{{"step": {WIDE}, "x": 1}}\n')
    assert "thousands of digits" in compare(tmp_path, log, log).errors[0]


def test_functions_are_compared_and_no_unreadable_vector_is_written(tmp_path):
    def engine(name, result):
        return memory_engine(name, lambda: function_handlers({"f": lambda: result}, name=name))

    declared, out = tmp_path / "f.json", tmp_path / "f.golden.jsonl"
    declared.write_text(json.dumps({"twinstep_functions": 1, "functions": {"f": {"args": []}}}))
    engines = [engine("a", 10**5000), engine("b", 10**5000 + 1)]
    one_call = {"paths": 1, "max_steps": 1, "self_checks": 0, "shrink": 0}
    assert twinstep.diff(declared, engines=engines, **one_call).status == 1
    assert twinstep.golden_record(declared, out, engines=engines[:1], paths=1).ok
    assert json.loads(out.read_text().splitlines()[1])["result"] == {"$int": "1" + "0" * 5000}
    assert [f.engine for f in twinstep.check(golden=out, engines=engines).findings] == ["b"]
