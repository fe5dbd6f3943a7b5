"""Which locales this machine can give to an engine."""

import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cache

# Some C libraries accept any name and then behave as C does, so the conventions must change too.
_PROBE = """\
import locale, sys
plain = locale.localeconv()
locale.setlocale(locale.LC_ALL, sys.argv[1])
sys.exit(locale.localeconv() == plain)
"""


def locale_environment(name: str) -> dict[str, str]:
    """The settings that start a process in a locale, such as `tr_TR.UTF-8`."""
    return {"LC_ALL": name, "LANG": name, "LANGUAGE": name}


def has_locale(name: str, environment: Mapping[str, str] | None = None) -> bool:
    """Whether `locale_environment(name)` takes effect in the C library of a new process.

    `environment` holds an engine's own settings, since LOCPATH there can supply locales. Runtimes
    with locale data of their own, such as .NET, may follow the settings even where this is False.
    """
    if sys.platform == "win32":
        return False  # Its locale is the user's setting, whatever the environment says.
    path = {**os.environ, **(environment or {})}.get("LOCPATH", "")
    return name in ("C", "POSIX") or _loads(name, path)


@cache
def _loads(name: str, path: str) -> bool:
    # In another process, since setting a locale here would change it for every thread.
    command = [sys.executable, "-I", "-S", "-c", _PROBE, name]
    environment = {**os.environ, "LOCPATH": path, "LC_ALL": "C"}
    probe = subprocess.run(command, env=environment, capture_output=True, check=False)
    return probe.returncode == 0
