"""Finding a host's program on this machine."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from ...errors import JobError
from ..spec import EngineSpec


class _Program(NamedTuple):
    names: tuple[str, ...]
    """Names to look for on PATH, and then the usual places on macOS and Windows."""
    how_to_install: str


_CHROME = r"Google\Chrome\Application\chrome.exe"
_JSC = "/System/Library/Frameworks/JavaScriptCore.framework/Versions/Current"
_PROGRAMS = {
    "chromium": _Program(
        (
            *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
            "/Applications/Chromium.app/Contents/MacOS/Chromium",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
            rf"%ProgramFiles%\{_CHROME}",
            rf"%LocalAppData%\{_CHROME}",
            r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
        ),
        "install Chrome or Chromium (on Debian, `apt install chromium`)",
    ),
    "firefox": _Program(
        (
            *("firefox", "firefox-esr"),
            "/Applications/Firefox.app/Contents/MacOS/firefox",
            r"%ProgramFiles%\Mozilla Firefox\firefox.exe",
        ),
        "install Firefox (on Debian, `apt install firefox-esr`)",
    ),
    "jsc": _Program(
        ("jsc", f"{_JSC}/Helpers/jsc", f"{_JSC}/Resources/jsc"),
        "macOS has it, and on Debian you can `apt install libjavascriptcoregtk-4.0-bin`",
    ),
}


def find_program(spec: EngineSpec) -> str:
    """Give the path of the program that the first word of the engine's command stands for."""
    host = spec.command[0].strip("{}")
    setting, program = f"TWINSTEP_{host.upper()}", _PROGRAMS[host]
    given = spec.variables.get(setting)
    for name in [given] if given else map(os.path.expandvars, program.names):
        if found := shutil.which(name, path=spec.variables.get("PATH")):
            return str(Path(found).absolute())
    if given:
        raise JobError(f"{spec.name}: {setting} is {given}, which is not a program")
    raise JobError(
        f"{spec.name}: {host} was not found; {program.how_to_install}, or set {setting} to its path"
    )
