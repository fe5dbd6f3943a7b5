"""What browsers and jsc are given: modules, packages and the page's server. No browser starts."""

import http.client
import json
import subprocess
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from support import twinstep
from twinstep.engines.hosts.modules import Modules, for_host
from twinstep.engines.hosts.packages import Packages, Unavailable
from twinstep.engines.hosts.server import PageServer
from twinstep.engines.spec import EngineSpec, node
from twinstep.resources import typescript_build


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def packages_in(folder):
    write(folder, {"game.mjs": ""})
    return Packages(EngineSpec("e", ("{chromium}", "game.mjs"), directory=folder))


# The first seven are Node's own answers, by its documentation's "Package entry points".
@pytest.mark.parametrize(
    ("manifest", "name", "how", "due"),
    [
        ({}, "p", "import", "index.js"),
        ({"main": "a", "module": "b.js"}, "p", "import", "a.js"),
        ({}, "p/lib/c", "require", "lib/c.js"),
        ({"main": "a.js", "exports": "./b.js"}, "p", "import", "b.js"),
        ({"exports": {"import": "./a.js", "require": "./b.js"}}, "p", "require", "b.js"),
        ({"exports": {"./*": "./*.js", "./x/*": "./lib/*.js"}}, "p/x/c", "import", "lib/c.js"),
        ({"exports": {".": [{"types": "./b.js"}, "./a.js"]}}, "p", "import", "a.js"),
        ({"exports": {"node": "./a.js", "browser": "./b.js"}}, "p", "import", "b.js"),
        ({"main": "a.js", "browser": {"./a.js": "./b.js"}}, "p", "import", "b.js"),
    ],
)
def test_a_packages_file_is_found(tmp_path, manifest, name, how, due):
    package = tmp_path / "node_modules/p"
    write(package, dict.fromkeys(["index.js", "a.js", "b.js", "lib/c.js"], ""))
    write(package, {"package.json": manifest})
    packages = packages_in(tmp_path / "game")
    assert packages.resolve(name, packages.entry, how) == package / due


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("absent", "in no node_modules"),
        ("node:net", "Only Node has"),
        ("p/private.js", "does not export"),
        ("../outside.js", "outside the engine's folder"),
        ("./absent.js", "is no file"),
    ],
)
def test_an_import_that_cannot_be_given_says_why(tmp_path, name, why):
    write(tmp_path, {"node_modules/p/package.json": {"exports": "./a.js"}, "outside.js": ""})
    packages = packages_in(tmp_path / "game")
    with pytest.raises(Unavailable, match=why):
        packages.resolve(name, packages.entry, "import")


def test_only_imports_are_rewritten_and_lines_keep_their_places(tmp_path):
    kept = [
        '// import "./a.js"',
        """const text = 'from "./a.js"', pattern = /["'`]/, other = `import "./a.js"`;""",
        "const own = { import(name) {} }; own.import(1); Array.from('./a.js');",
    ]
    imports = ['import a from\n"./a.js" assert {\ntype: "json" };', "await import(text);"]
    packages = packages_in(tmp_path)
    write(tmp_path, {"a.js": "", "game.mjs": "\n".join([*kept, *imports])})
    modules = Modules(packages, lambda path, view: f"{view}:{path.name}", pytest.fail)
    call = f'await twinstepHost.import("{for_host(packages.entry)}", text);'
    due = [*kept, "import a from", '"module:a.js"', ";", call]
    assert modules.text(packages.entry, "module").splitlines() == due


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write(folder, {"other.txt": "no", "game/.env": "no", "game/level.txt": "yes"})
    (folder / "game/link.txt").symlink_to(folder / "other.txt")
    server = PageServer()
    server.modules = Modules(packages_in(folder / "game"), server.address, len)
    yield urlsplit(server.url), f"files{for_host(folder / 'game')}"
    server.close()


def status_of(url, path, **headers):
    connection = http.client.HTTPConnection(url.hostname, url.port)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status


def open_socket(url, path, origin):
    with connect(f"ws://{url.netloc}{path}socket", origin=origin, proxy=None):
        pass


def test_only_the_engines_own_files_are_served(served):
    url, folder = served
    assert status_of(url, f"{url.path}{folder}/level.txt") == 200
    for name in ("../other.txt", "%2e%2e/other.txt", ".env", "link.txt", "", "%00"):
        assert status_of(url, f"{url.path}{folder}/{name}") == 404, name


def test_another_page_can_neither_read_nor_connect(served):
    url, folder = served
    assert url.hostname == "127.0.0.1"
    assert status_of(url, f"/{'0' * 32}/{folder}/level.txt") == 403
    for header in ({"Host": f"game.example:{url.port}"}, {"Origin": "http://game.example"}):
        assert status_of(url, f"{url.path}{folder}/level.txt", **header) == 403
    own = f"http://{url.netloc}"
    for path, origin in ((url.path, "http://game.example"), (url.path, None), ("/guess/", own)):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(url, path, origin)
    open_socket(url, url.path, own)


@pytest.mark.parametrize("host", ["chromium", "firefox", "jsc"])
def test_a_missing_host_is_an_error_that_says_how_to_install_it(tmp_path, monkeypatch, host):
    write(tmp_path, {"game.mjs": ""})
    monkeypatch.delenv(f"TWINSTEP_{host.upper()}", raising=False)
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    done = twinstep("check", "--engine", f"e={{{host}}} game.mjs", cwd=tmp_path)
    assert done.status == 2
    assert "apt install" in done.out + done.err
    assert f"TWINSTEP_{host.upper()}" in done.out + done.err


TRIGONOMETRY = """\
import { sin } from "./library.mjs";
import { float, serveGame } from "KIT";
let n;
serveGame({ load() {}, reset() { n = 0; }, choose() { n += 1; }, observe: () => ({
  vars: { x: float(sin(n / 4) + (n > 2 ? +process.env.SLIP : 0)) },
  offered: ["go"], ending: n > 4 ? "end" : null }) }, { name: "g", family: "g/1" });
"""
# Stands for another host, whose sine of 0.5 is one unit higher.
OTHER_SINE = "const { sin } = Math; Math.sin = (x) => sin(x) + (x === 0.5 ? 2 ** -54 : 0);"


def finding_beside(folder, environment):
    game = TRIGONOMETRY.replace("KIT", (typescript_build() / "kit/index.js").as_uri())
    library = "const kept = Math.sin;\nexport const sin = (x) => kept(x);"
    config = "".join(
        f'[engines.{name}]\ncommand = "{{node}} game.mjs"\nenvironment = {{ {variables} }}\n'
        for name, variables in (("a", 'SLIP = "0"'), ("b", environment))
    )
    write(folder, {"game.mjs": game, "library.mjs": library, "other.cjs": OTHER_SINE})
    write(folder, {"twinstep.toml": config, "p.txt": "1"})
    options = ["--paths", 1, "--explore", 0, "--self-checks", 0, "--shrink", 0]
    [finding] = twinstep("diff", "p.txt", *options, cwd=folder, report=True).report["findings"]
    return finding


def test_a_finding_names_the_math_call_that_differs(tmp_path):
    finding = finding_beside(tmp_path, 'SLIP = "0", NODE_OPTIONS = "--require ./other.cjs"')
    ours, theirs = finding["mark"]["expected"], finding["mark"]["actual"]
    assert ours["label"] == theirs["label"] == "Math.sin(0.5)"
    assert int(theirs["value"][4:], 16) - int(ours["value"][4:], 16) == 1
    assert ours["frames"][0].endswith("/library.mjs:2")


def test_math_is_not_blamed_for_another_bug(tmp_path):
    finding = finding_beside(tmp_path, 'SLIP = "1e-16"')
    assert (finding["pattern"], finding["step"]) == ("last-bits", 3)
    assert "mark" not in finding


def test_a_mark_has_its_line_in_the_stack_traces_of_other_engines(tmp_path):
    recording = (typescript_build() / "kit/recording.js").as_uri()
    script = f"""
    import {{ record }} from "{recording}";
    Error.prepareStackTrace = () => "record@{recording}:1:1\\nmap@[native code]\\n"
      + "step/<@/game/node_modules/@scope/p/a.js:12:3\\n@/game/b.js:4:5\\n";
    const marks = [];
    record(marks, "m", 1);
    console.log(JSON.stringify(marks[0].frames));"""
    command = [node(), "--input-type=module", "-e", script]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(printed) == ["/game/node_modules/@scope/p/a.js:12", "/game/b.js:4"]
