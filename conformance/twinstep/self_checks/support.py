"""What an engine or this machine lacks for a condition."""

import os
import subprocess
import sys
import zoneinfo
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..engines.client import EngineFailure
from ..engines.interruptions import exported_save
from ..engines.pool import Engine
from ..engines.spec import NOT_RESTARTABLE, USERS_BROWSER
from ..model.conditions import MACHINE_TRAITS, RESUME, Condition, OtherSettings, environment_of
from ..parallel import result_of
from ..text import command_line
from .machines import variable_traits

# Some C libraries accept any name and then behave as C does, so the conventions must change too.
_PROBE = """\
import locale, sys
plain = locale.localeconv()
locale.setlocale(locale.LC_ALL, sys.argv[1])
sys.exit(locale.localeconv() == plain)
"""


def what_to_add(engine: Engine, condition: Condition | type[Condition]) -> str | None:
    """Say what the engine lacks for this condition, if anything. It must have a program."""
    needs, lacks = condition.needs, []
    if "restart" in needs and not engine.spec.restartable:
        lacks.append(NOT_RESTARTABLE)
    if "saves" in needs and "save_restore" not in engine.hello.features:
        lacks.append("give its adapter `save` and `restore`")
    scripted = isinstance(condition, Condition) and condition.mode().interruption
    if ("execute" in needs or scripted) and not engine.streams:
        lacks.append("upgrade its kit with `twinstep kit`, or implement the op `execute`")
    if isinstance(condition, Condition):
        lacks += _lacking_to_start(engine, condition)
    if "exports" in needs and not lacks and not _exports(engine):
        lacks.append("have `save` return text or bytes")
    return "; and ".join(lacks) or None


def _lacking_to_start(engine: Engine, condition: Condition) -> Iterator[str]:
    if condition.settings and engine.spec.command[0] == USERS_BROWSER:
        yield "use {chromium} or {firefox}, whose time zone twinstep can set"
    for trait in condition.machine:
        if trait not in variable_traits(engine.spec):
            yield f"run it where twinstep can give it {MACHINE_TRAITS[trait]}"
    for variable in condition.variables:
        name, _, value = variable.partition("=")
        if variable not in engine.spec.vary:  # A file must not set what the user has not named.
            yield f"allow the variable with {command_line(['--vary', variable])}"
        elif usual_value(engine, name) == value:
            yield f"give {name} another value than its usual one, which is the same"


def _exports(engine: Engine) -> bool:
    client = engine.clients[0]
    with suppress(EngineFailure):  # The condition itself will then find and report the failure.
        saving = client.thread.submit(exported_save, client, [RESUME, ("reset", 1)])
        return result_of(saving) is not None
    return True


def in_locale(name: str, zone: str) -> OtherSettings:
    """Give the condition that starts a process in a locale, such as `tr_TR.UTF-8`."""
    settings = [f"{variable}={name}" for variable in ("LC_ALL", "LANG", "LANGUAGE")]
    return OtherSettings(settings=(*settings, f"TZ={zone}"))


def usual_value(engine: Engine, variable: str) -> str:
    return engine.spec.variables.get(variable, "")


def not_installed(engine: Engine, settings: Sequence[str]) -> list[str]:
    """List the locales and time zones among the settings that this machine's C library lacks."""
    missing = [
        value
        for name, value in environment_of(settings).items()
        if not (_has_zone(value) if name == "TZ" else has_locale(value, engine.spec.environment))
    ]
    return [*dict.fromkeys(missing)]


def _has_zone(name: str) -> bool:
    return name == "UTC" or any(Path(folder, name).is_file() for folder in zoneinfo.TZPATH)


def variables_set_the_locale() -> bool:
    """Tell whether variables can set the locale. On Windows it is the user's setting alone."""
    return sys.platform != "win32"


def has_locale(name: str, environment: Mapping[str, str] | None = None) -> bool:
    """Tell whether naming this locale takes effect in the C library of a new process.

    `environment` holds an engine's own settings, since LOCPATH there can supply locales. Runtimes
    with locale data of their own, such as .NET, may follow the settings even where this is False.
    """
    path = {**os.environ, **(environment or {})}.get("LOCPATH", "")
    return variables_set_the_locale() and (name in ("C", "POSIX") or _loads(name, path))


@cache
def _loads(name: str, path: str) -> bool:
    # Another process tries it, since setting a locale here would change it for every thread.
    command = [sys.executable, "-I", "-S", "-c", _PROBE, name]
    environment = {**os.environ, "LOCPATH": path, "LC_ALL": "C"}
    probe = subprocess.run(command, env=environment, capture_output=True, check=False)
    return probe.returncode == 0
