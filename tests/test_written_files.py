"""Files that twinstep replaces: their permissions, their drafts, and jobs that share one."""

import json
import os
import stat
import sys

import pytest

import twinstep
from in_memory import memory_game
from twinstep.files import atomic_write, write_file

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix_only
@pytest.mark.parametrize("wanted", [0o600, 0o664, 0o444])
def test_a_replaced_file_and_its_draft_have_the_old_permissions(tmp_path, wanted):
    path = tmp_path / "bugs.json"
    path.touch()
    path.chmod(wanted)
    os.utime(path, (0, 0))
    with atomic_write(path) as file:
        assert [*map(mode, tmp_path.iterdir())] == [wanted, wanted]
        file.write(b"new")
    assert (mode(path), path.read_bytes()) == (wanted, b"new")
    assert path.stat().st_mtime > 0


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_a_replaced_file_keeps_its_access_list(tmp_path):
    import win32security as security

    path, kind = tmp_path / "bugs.json", security.DACL_SECURITY_INFORMATION

    def access_list():
        descriptor = security.GetFileSecurity(str(path), kind)
        return security.ConvertSecurityDescriptorToStringSecurityDescriptor(descriptor, 1, kind)

    path.touch()
    usual = access_list()
    everyone = security.ConvertStringSecurityDescriptorToSecurityDescriptor("D:P(A;;FA;;;WD)", 1)
    security.SetFileSecurity(str(path), kind, everyone)
    changed = access_list()
    write_file(path, b"new")
    assert access_list() == changed != usual


@posix_only
def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_file(tmp_path / "ours", b"new")
    assert mode(tmp_path / "ours") == mode(tmp_path / "usual")


def test_the_next_write_removes_a_killed_job_s_draft_and_spares_a_running_job_s(tmp_path):
    path, other = tmp_path / "game [1].golden.jsonl", tmp_path / ".other.tmp"
    with atomic_write(path) as running:
        [draft] = tmp_path.iterdir()
        write_file(path, b"first")
        running.write(b"second")
    assert path.read_bytes() == b"second"
    draft.touch()
    other.touch()
    write_file(path, b"third")
    assert set(tmp_path.iterdir()) == {path, other}


class Game:
    """Three steps, after calling `meanwhile`. With `bug`, the choice `b` counts twice."""

    def __init__(self, bug=False, meanwhile=()):
        self.bug, self.meanwhile = bug, meanwhile

    def load(self, program):
        pass

    def reset(self, seed):
        while self.meanwhile:
            self.meanwhile.pop()()
        self.path = ""

    def choose(self, choice):
        self.path += choice * (2 if self.bug and choice == "b" else 1)

    def observe(self):
        ending = "end" if len(self.path) >= 3 else None
        return {"vars": {"path": self.path}, "offered": ["a", "b"], "ending": ending}


def explore(program, file, **game):
    engines = [memory_game("one", Game), memory_game("two", lambda: Game(**game))]
    return twinstep.explore(program, engines=engines, paths=12, population=file, timeout=60)


def test_two_jobs_on_one_population_keep_the_work_of_both(tmp_path):
    file, program, seen = tmp_path / "population.json", tmp_path / "level.txt", []
    program.write_text("1")

    def other_job():
        assert explore(program, file, bug=True).status == 1
        seen.append(json.loads(file.read_text()))

    assert explore(program, file, meanwhile=[other_job]).ok
    stored, [other] = json.loads(file.read_text()), seen
    assert stored["failures"] == other["failures"] != []
    assert stored["runs"] == other["runs"] + 12
    assert all(path in stored["paths"] for path in other["paths"])
    # A later job replays the failure, and lets it go once it is mended.
    assert explore(program, file).ok
    assert json.loads(file.read_text())["failures"] == []


def test_a_population_that_a_job_on_another_program_took_is_left_to_it(tmp_path):
    file = tmp_path / "population.json"
    for name in ("one", "two"):
        (tmp_path / name).write_text(name)
    report = explore(tmp_path / "one", file, meanwhile=[lambda: explore(tmp_path / "two", file)])
    assert report.errors == [f"{file}: a job on two is using it; name another file"]
    assert json.loads(file.read_text())["program"] == "two"


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_a_golden_file_refuses_a_name_that_it_cannot_hold(tmp_path):
    program = tmp_path / os.fsdecode(b"caf\xe9.txt")
    program.write_text("1")
    engines = [memory_game("one", Game)]
    report = twinstep.golden_record(program, engines=engines, out=tmp_path / "g.jsonl", paths=8)
    assert report.errors[0].endswith(r'"caf\udce9.txt" is not UTF-8; rename it')
    assert [*tmp_path.iterdir()] == [program]
