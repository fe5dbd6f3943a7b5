"""Engines in real browsers and in jsc. `make browsers` runs this, and a missing host fails it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from websockets.sync.client import connect

from fakes import fake_engine
from support import FERRY, ROOT, TWINSTEP, twinstep
from test_hosts import write
from test_traces import walkers
from twinstep import diff, replay, sample
from twinstep.cli.starters import copy_kit
from twinstep.engines.client import EngineFailure
from twinstep.engines.hosts.browsers import browser_command
from twinstep.engines.hosts.programs import find_program
from twinstep.engines.pool import open_pool
from twinstep.engines.replies import Reply
from twinstep.engines.spec import EngineSpec
from twinstep.errors import JobError
from twinstep.reports.html.page import render_html

HOSTS = ["{chromium}", "{firefox}", "{jsc}"]
# A module whose function `add` adds two 32-bit integers, by WebAssembly's binary format.
ADD = "0061736d0100000001070160027f7f017f030201000707010361646400000a09010700200020016a0b"
ADAPTER = """\
import { readFile } from "node:fs/promises"; import { createRequire } from "node:module";
import { twice } from "old"; const old = createRequire(import.meta.url)("old");
import { three } from "@new/package/three";
import level from "./level é.json" assert { type: "json" };
import { serve } from "./kit/index.js";
const { instance } = await WebAssembly.instantiate(
  await readFile(new URL("add.wasm", import.meta.url)));
const late = await import(["@new/package", "three"].join("/"));
let asked = 0;
serve({ name: "test", family: "test/1" }, {
  show: () => ({ value: [++asked, twice(three), old.sloppy, late.three, level.name,
    instance.exports.add(2, 3), process.argv[2], process.env.SEAT ?? null] }),
  local: () => ({ value: [(0.5).toLocaleString(), new Date(0).getHours()] }),
  fail() { console.error("about to fail"); null.x; },
  reject: () => new Promise(() => Promise.reject(new RangeError("nobody waits"))),
  hang() { console.log("before the loop"); for (;;); },
});
"""


class Shown(Reply):
    value: list = []  # noqa: RUF012


@pytest.fixture
def game(tmp_path):
    folder = tmp_path / "my game"
    copy_kit(folder / "kit")
    (folder / "add.wasm").write_bytes(bytes.fromhex(ADD))
    write(folder, {"game.mjs": ADAPTER, "level é.json": {"name": "é😀"}})
    packages = {
        "old/index.js": "module.exports = require('./lib');",
        "old/lib.js": "exports.twice = (n) => 2 * n; with (Math) exports.sloppy = abs(-1);",
        "@new/package/package.json": {"type": "module", "exports": {"./*": "./src/*.js"}},
        "@new/package/src/three.js": "export const three = 3;",
    }
    write(tmp_path / "node_modules", packages)
    return folder


def shown(client, op="show"):
    return client.ask({"op": op}, Shown).value


def log_of_failure(client, op):
    with pytest.raises(EngineFailure) as failure:
        shown(client, op)
    return failure.value.finding.kind, failure.value.finding.stderr


def child_ids():
    return {child.pid for child in psutil.Process().children()}


@contextmanager
def leaving_nothing(monkeypatch):
    """By the block's end, no process and no temporary file that it made may be left."""
    with tempfile.TemporaryDirectory() as scratch:
        monkeypatch.setenv("TMPDIR", scratch)
        monkeypatch.setattr(tempfile, "tempdir", scratch)
        yield

        def left():
            commands = (each.info["cmdline"] or () for each in psutil.process_iter(["cmdline"]))
            return [*Path(scratch).iterdir(), *(c for c in commands if scratch in " ".join(c))]

        deadline = time.monotonic() + 10
        while left() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert left() == []


@pytest.mark.parametrize("host", HOSTS)
def test_an_adapter_runs_restarts_and_fails_as_it_does_in_node(game, host, monkeypatch):
    spec = EngineSpec("e", (host, "game.mjs", "word"), directory=game, environment={"SEAT": "1"})
    with leaving_nothing(monkeypatch), open_pool([spec], timeout=30) as pool:
        client = pool.client
        due = [6, 1, 3, "é😀", 5, "word", "1"]
        assert [shown(client), shown(client)] == [[1, *due], [2, *due]]
        processes = child_ids()
        client.restart()
        assert shown(client) == [1, *due]
        assert host == "{jsc}" or child_ids() == processes

        kind, log = log_of_failure(client, "fail")
        assert kind == "crash"
        assert re.search(r"about to fail.*TypeError.*game\.mjs:14", log, re.DOTALL)
        assert "127.0.0.1" not in log
        kind, log = log_of_failure(client, "reject")
        assert (kind, "RangeError: nobody waits" in log) == ("crash", True)

        shown(client)
        client.timeout = 2
        assert log_of_failure(client, "hang") == ("timeout", "before the loop")
        client.timeout = 30
        settings = {"LC_ALL": "de_DE.UTF-8", "TZ": "Asia/Tokyo"}
        client.restart(EngineSpec("e", spec.command, directory=game, environment=settings))
        assert shown(client, "local") == ["0,5", 9]


@pytest.mark.parametrize("host", ["{chromium}", "{jsc}"])
def test_an_adapter_that_does_not_load_says_why(tmp_path, host):
    write(tmp_path, {"game.mjs": 'import { a } from "absent";'})
    spec = EngineSpec("e", (host, "game.mjs"), directory=tmp_path)
    with open_pool([spec], 30) as pool, pytest.raises(JobError, match="imports absent, which is"):
        pool.start()


@pytest.mark.parametrize("host", HOSTS[:2])
def test_the_typescript_twin_passes_the_whole_suite(host):
    engine = f"twin={host} ts_engine/dist/adapter.js"
    done = twinstep("check", "--strict", "--timeout", 60, "--engine", engine, cwd=ROOT)
    assert done.status == 0, done.out + done.err


@pytest.mark.parametrize("host", ["{firefox}", "{jsc}"])  # Node has Chromium's engine.
def test_the_kit_passes_its_suite(host):
    engine = f"kit={host} kits/javascript/adapters/kit_game.mjs"
    done = twinstep("check", "--timeout", 60, "--engine", engine, cwd=ROOT)
    assert done.status == 0, done.out + done.err


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)


def browser(host, profile, *words):
    program = find_program(EngineSpec("e", (host,)))
    profile.mkdir()
    return [*browser_command(program, host == "{firefox}", profile), *words]


def test_the_users_own_browser_runs_an_engine(tmp_path):
    command = [*TWINSTEP, "check", "--only", "handshake/*", "--timeout", "60"]
    command += ["--engine", "own={browser} ts_engine/dist/adapter.js"]
    with started(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as job:
        address = re.search(r"http://\S+", job.stderr.readline())[0]
        with started(browser("{chromium}", tmp_path / "own", address), stderr=subprocess.DEVNULL):
            assert job.wait(60) == 0


def test_a_killed_job_leaves_no_browser_and_no_profile(tmp_path, monkeypatch):
    write(tmp_path, {"game.mjs": ""})
    command = [*TWINSTEP, "check", "--engine", "e={chromium} game.mjs"]
    with leaving_nothing(monkeypatch), started(command, cwd=tmp_path) as job:
        while not any(Path(tempfile.gettempdir()).glob("*/Default")):
            assert job.poll() is None
            time.sleep(0.1)


@pytest.mark.usefixtures("certificates")
def test_the_guides_game_names_the_math_call_on_which_node_parts(tmp_path):
    options = ["--paths", 10, "--explore", 0, "--self-checks", 0, "--shrink", 0, "--timeout", 60]
    engines = ["--engine", "chromium", "--engine", "node"]
    example = tmp_path / "matter"
    shutil.copytree(ROOT / "examples/matter", example, ignore=lambda *_: ["twinstep-kit"])
    done = twinstep("diff", "boxes.json", *engines, *options, cwd=example, report=True)
    assert done.status == 1, done.out + done.err
    for finding in done.report["findings"]:
        for side in (finding["mark"]["expected"], finding["mark"]["actual"]):
            file, line = side["frames"][0].rsplit(":", 1)
            name = side["label"].partition("(")[0]
            assert name in (example / file).read_text().splitlines()[int(line) - 1]


class Firefox:
    """One tab, driven over WebDriver BiDi."""

    def __init__(self, socket):
        self.socket, self.logged = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(60)))["type"] == "event":
            self.logged.append(message["params"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path):
        self.call("browsingContext.navigate", context=self.tab, url=path.as_uri(), wait="complete")

    def run(self, script):
        script = f"{{ const $ = (selector) => document.querySelector(selector); {script} }}"
        target = {"context": self.tab}
        answer = self.call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"].get("value")


def test_the_html_reports_work_in_firefox(tmp_path):
    failing = diff(FERRY, engines=["python", fake_engine("port", "no_upper_clamp")], paths=10)
    played = replay(FERRY, ["2"] * 6, engines=walkers(theirs={"slips": 4}))
    for name, report in {
        "diff": failing,
        "replay": played,
        "sample": sample(FERRY, paths=3),
    }.items():
        (tmp_path / f"{name}.html").write_bytes(render_html(report, None))
    command = browser("{firefox}", tmp_path / "profile", "--remote-debugging-port", "0")
    with started(command, stderr=subprocess.PIPE, text=True) as process:
        address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))[0]
        with connect(f"{address}/session", proxy=None) as socket:
            page = Firefox(socket)
            page.open(tmp_path / "diff.html")
            assert page.run("$('.verdict').textContent.trim()") == "FAIL"
            assert page.run("$('.here mark').textContent") == "100"
            page.open(tmp_path / "replay.html")
            assert page.run("$('.difference').click(); $('.state mark').textContent") == "4.25"
            page.open(tmp_path / "sample.html")
            assert page.run("$('.nodes text').getBoundingClientRect().width") > 0
            page.run("$('.layer').value = 'random, 3 paths'")
            page.run("$('.layer').dispatchEvent(new Event('change'))")
            assert page.run("$('.unwalked button').textContent.trim()") == "deck → e_home"
            assert page.logged == []
