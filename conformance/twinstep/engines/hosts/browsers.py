"""Starting browsers, and keeping them for the job, so that a fresh engine is only a new page.

A browser runs one engine at a time, in its only tab. So no tab is slowed for being in the
background, and a page that hangs can be ended with its browser, at no cost to another engine.
"""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from ...errors import JobError
from ..cleanup import cleanup
from ..processes import ProcessTree
from ..spec import USERS_BROWSER, EngineSpec
from .programs import find_program
from .server import PageServer

CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-extensions",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-dev-shm-usage",  # A container has too little of it.
)
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "termsofuse.bypassNotification": True,
    "toolkit.telemetry.enabled": False,
    # One page needs no spare processes, which are much of the cost of a start.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    # Firefox would otherwise stop a long step, and put off each new page's connection.
    "dom.max_script_run_time": 0,
    "network.websocket.delay-failed-reconnects": False,
}
# Chromium makes a socket in its temporary folder, and a socket's path holds about 100 bytes.
LONGEST_TEMPORARY_FOLDER = 60


def browser_command(program: str, is_firefox: bool, profile: Path) -> list[str]:
    """Give the command, less its address, for a headless browser that keeps off the network."""
    if is_firefox:
        lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in FIREFOX_PREFERENCES.items())
        (profile / "user.js").write_text("".join(lines), encoding="utf-8")
        return [program, "--headless", "--no-remote", "--profile", str(profile)]
    command = [program, *CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
    if sys.platform != "win32" and os.geteuid() == 0:  # It refuses to start as root otherwise.
        command.append("--no-sandbox")
    return command


class Browser:
    """A browser with its server and its profile. One that the user opens has no process."""

    def __init__(self, spec: EngineSpec) -> None:
        self.name, self.setup = spec.name, _setup(spec)
        self.process: ProcessTree | None = None
        with ExitStack() as held:
            self.server = PageServer()
            held.callback(self.server.close)
            if spec.command[0] != USERS_BROWSER:
                profile = cleanup.temporary_folder()
                held.callback(shutil.rmtree, profile, ignore_errors=True)
                self.process = self._start(spec, profile)
                held.callback(self.process.close)
            self.close = held.pop_all().close

    def _start(self, spec: EngineSpec, profile: Path) -> ProcessTree:
        # Other users can read a command line, so the address and its secret go in a file.
        start = profile / "start.html"
        start.write_text(f'<script>location.replace("{self.server.url}")</script>', "utf-8")
        command = browser_command(find_program(spec), spec.command[0] == "{firefox}", profile)
        folders = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME"]
        if len(str(profile)) <= LONGEST_TEMPORARY_FOLDER:
            folders.append("TMPDIR")
        variables = {**cleanup.variables(), **dict.fromkeys(folders, str(profile))}
        try:
            return ProcessTree([*command, start.as_uri()], spec, variables, piped=False)
        except OSError as error:
            raise JobError(f"{spec.name}: {command[0]} does not start: {error}") from None


def _setup(spec: EngineSpec) -> object:
    """Give what a new page cannot change, such as the time zone."""
    if spec.command[0] == USERS_BROWSER:
        return None
    for_page = ("TWINSTEP_KIT_", "PYTHON")
    variables = {k: v for k, v in spec.environment.items() if not k.startswith(for_page)}
    return spec.command[0], variables, spec.withheld, spec.one_core


class _IdleBrowsers:
    """The browsers of this job that run no engine at the moment."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._idle: list[Browser] = []
        self._usual_setups: dict[str, object] = {}

    def take(self, spec: EngineSpec) -> Browser | None:
        """Give a browser that suits the engine. If none does, end those kept for a condition."""
        setup = _setup(spec)
        with self._lock:
            usual = self._usual_setups.setdefault(spec.name, setup)
            own = [each for each in self._idle if each.name == spec.name]
            if suited := next((each for each in own if each.setup == setup), None):
                self._idle.remove(suited)
                return suited
            spare = [each for each in own if each.setup != usual and setup != usual]
            self._idle = [each for each in self._idle if each not in spare]
        for browser in spare:
            browser.close()
        return None

    def keep(self, browser: Browser) -> None:
        with self._lock:
            self._idle.append(browser)
        cleanup.at_end(self._close_all)

    def _close_all(self) -> None:
        with self._lock:
            idle, self._idle, self._usual_setups = self._idle, [], {}
        for browser in idle:
            browser.close()


idle_browsers = _IdleBrowsers()
