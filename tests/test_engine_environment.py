"""What an engine inherits, here and on a cluster, and what its log may not give away."""

import json
import os
import shutil
import sys

import pytest

import twinstep
from support import FERRY, python_engine
from twinstep.engines.environment import SET_BY_DASK, Secrets
from twinstep.engines.processes import LOG_HEAD, StderrLog
from twinstep.running import workers

pytestmark = pytest.mark.processes

TOKEN = "dummy-value-0123456789"
NOTES_ITS_VARIABLES = """
import json, os, runpy, sys
with open(sys.argv[0] + ".seen", "a") as file:
    print(json.dumps(dict(os.environ)), file=file)
runpy.run_module("twinstep_story.adapter", run_name="__main__")
"""
SMALL = {"paths": 2, "explore": 0, "self_checks": 0}


@pytest.mark.parametrize(
    "name", ["GAME_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD", "steam_apikey"]
)
def test_a_secret_is_replaced_by_its_name(name):
    assert Secrets({name: TOKEN}).masked(f"is {TOKEN}.".encode()) == f"is <{name}>.".encode()


def test_other_variables_and_settings_are_not_masked():
    plain = {"PWD": "/the/game", "KEYBOARD": "dvorak", "TOKENIZERS_PARALLELISM": "false"}
    text = " ".join(plain.values()).encode()
    assert Secrets(plain).masked(text) == text


def test_no_part_of_a_secret_is_left_where_the_log_is_cut_or_its_lines_are():
    log = StderrLog(Secrets({"SIGNING_KEY": f"{TOKEN}\nsecond-line"}))
    with log.pipe:
        log.pipe.write(b"." * (LOG_HEAD - 10) + TOKEN[:15].encode())
        log.text()
        log.pipe.write(TOKEN[15:].encode() + b"." * 9000 + b"\r\nsecond-line\r\n")
        text = log.text()
    assert "dummy" not in text
    assert text.endswith("\n<SIGNING_KEY>")


@pytest.mark.parametrize(
    "act",
    [
        "sys.exit(said)",
        "print(said)",
        "print(said, end='')",
        "print(json.dumps({'id': 1, 'error': {'code': 'engine_error', 'message': said}}))",
    ],
)
def test_a_secret_from_the_configuration_is_masked_wherever_the_engine_says_it(tmp_path, act):
    source = f"import json, os, sys\ninput()\nsaid = os.environ['GAME_TOKEN']\n{act}"
    (tmp_path / "says.py").write_text(source)
    table = f"command = '{{python}} says.py'\nenvironment = {{ GAME_TOKEN = '{TOKEN}' }}"
    (tmp_path / "twinstep.toml").write_text(f"[engines.says]\n{table}")
    report = repr(twinstep.check(config=tmp_path / "twinstep.toml", engines=["says"]))
    assert TOKEN not in report
    assert "<GAME_TOKEN>" in report


@pytest.mark.skipif(sys.platform == "win32", reason="it links to a shell")
def test_an_npm_script_finds_node_and_npm_on_a_machine_that_has_neither(tmp_path, monkeypatch):
    for name in ("sh", "env"):
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    scripts = {"build": "node --version > node.txt && npm --version > npm.txt"}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    table = "command = '{python} -m twinstep_story.adapter'\n"
    table += "build = '{npm} run build --no-update-notifier'"
    (tmp_path / "twinstep.toml").write_text(f"[engines.port]\n{table}")
    assert twinstep.replay(FERRY, config=tmp_path / "twinstep.toml", engines=["port"]).ok
    assert (tmp_path / "node.txt").read_text().startswith("v")
    assert (tmp_path / "npm.txt").read_text()[0].isdigit()


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    before = dict(os.environ)
    with distributed.LocalCluster(n_workers=1, silence_logs=50, **options) as local:
        yield local.scheduler_address
    for name in SET_BY_DASK.keys() - before.keys():
        del os.environ[name]


def test_no_variable_of_dask_s_reaches_an_engine_and_the_user_s_do(
    scheduler, tmp_path, monkeypatch
):
    assert os.environ["PYTHONHASHSEED"] == "6640"  # Starting a worker sets it here too.
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    engines = ["python", python_engine(tmp_path, "port", NOTES_ITS_VARIABLES)]
    assert twinstep.diff(FERRY, engines=engines, scheduler=scheduler, **SMALL).ok
    seen = [*map(json.loads, (tmp_path / "port_engine.py.seen").read_text().splitlines())]
    assert len({variables["TWINSTEP_JOB"] for variables in seen}) == 2  # Here, and on the worker.
    for variables in seen:
        assert {k: v for k, v in variables.items() if k in SET_BY_DASK} == {"OMP_NUM_THREADS": "3"}


def test_a_worker_with_another_twinstep_is_refused(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "source_hash", lambda: "another")
    engines = ["python", python_engine(tmp_path, "port", NOTES_ITS_VARIABLES)]
    report = twinstep.diff(FERRY, engines=engines, scheduler=scheduler, **SMALL)
    assert report.status == 2
    assert "another version of twinstep" in report.errors[0]
