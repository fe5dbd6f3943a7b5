"""The conditions that engines are checked under, and what each needs of an engine.

To add one, give it a `Name` and an entry in `DESCRIPTIONS`, have `condition_for` bring it about,
and try it in `check_engine`. Shrinking, `replay` and regression files then take it like the rest.
"""

import os
import zoneinfo
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..engines.client import EngineFailure
from ..engines.interruptions import RESUME, exported_save
from ..engines.pool import Engine
from ..engines.spec import NOT_RESTARTABLE
from ..model import EVERY_STEP, FINAL_ONLY, Mode
from ..model.conditions import Circumstance, Condition, InterruptedMode, Name
from ..parallel import result_of
from .locales import has_locale, locale_environment

REPEATABLE = "play.repeatable"
SAVES: tuple[Name, ...] = ("restore", "rollback", "join")
INTERRUPTIONS: tuple[Name, ...] = ("unobserved", *SAVES)
IN_FRESH_PROCESSES: tuple[Name, ...] = ("fresh-process", "after-runs", "settings", "join")
ALL = slice(None)

# The zones are 14 hours ahead, off the hour, and on summer time in December.
PLACES = {
    "de_DE.UTF-8": "Pacific/Kiritimati",
    "tr_TR.UTF-8": "America/St_Johns",
    "sv_SE.UTF-8": "Australia/Lord_Howe",
    "C": "UTC",
}


class Described(NamedTuple):
    occasion: str
    rule: str
    fix: str


_VARIES = (
    "look for a clock, randomness that does not come from the seed, or an order that follows"
    " addresses or hashes."
)
DESCRIPTIONS: dict[Name, Described] = {
    "same-load": Described("in the same load", REPEATABLE, _VARIES),
    "final-state": Described(
        "for its final state alone", REPEATABLE, "reporting a step must not change the game."
    ),
    "fresh-load": Described("after loading the program again", REPEATABLE, _VARIES),
    "fresh-process": Described("in a fresh process", REPEATABLE, _VARIES),
    "after-runs": Described(
        "after other runs",
        REPEATABLE,
        "look for state that `reset` leaves behind, such as a static counter, a pool or a cache.",
    ),
    "settings": Described(
        "under other locales and time zones",
        REPEATABLE,
        "look for text that is parsed, cased, sorted or looked up by locale, and for local time.",
    ),
    "unobserved": Described(
        "when it is observed only now and then",
        "execute.observe-changes-nothing",
        "look for what `observe` changes, such as a random draw, a lazy update or a drained queue.",
    ),
    "restore": Described(
        "when it saves and restores its state",
        "play.save-restore",
        "look for state that `save` leaves out, and for caches that `restore` does not rebuild.",
    ),
    "rollback": Described(
        "after a rollback",
        "execute.rollback",
        "`save` must copy all state, and `restore` must replace all of it with a copy. Look for"
        " shared objects, entities that outlive a restore, and id counters outside the save.",
    ),
    "join": Described(
        "when a fresh process joins from its save",
        "execute.join",
        "look for state outside the game object, such as a table of ids or of interned names.",
    ),
}
SELF_CHECK_RULES = {each.rule for each in DESCRIPTIONS.values()}


def condition_for(
    circumstance: Circumstance, mode: Mode = EVERY_STEP, part: slice = ALL
) -> Condition:
    name, occasion = circumstance.name, DESCRIPTIONS[circumstance.name].occasion
    if name == "final-state":
        mode = FINAL_ONLY
    elif name == "restore" and circumstance.steps is None:
        mode = Mode(save_restore=True)
    elif name in INTERRUPTIONS:
        mode = InterruptedMode(circumstance=circumstance)
    if name in ("fresh-process", "after-runs", "settings"):
        environment = environment_of(circumstance.settings)
        occasion = f"with {' '.join(circumstance.settings)}" if environment else occasion
        return Condition(occasion, mode, "process", environment, part, circumstance)
    fresh = name == "fresh-load"
    return Condition(occasion, mode, "load" if fresh else "nothing", {}, part, circumstance)


def environment_of(settings: Iterable[str]) -> dict[str, str]:
    return {name: value for name, _, value in (setting.partition("=") for setting in settings)}


def in_place(locale: str) -> Circumstance:
    environment = {**locale_environment(locale), "TZ": PLACES[locale]}
    return Circumstance("settings", settings=tuple(map("=".join, environment.items())))


def usual_value(engine: Engine, variable: str) -> str:
    return engine.spec.environment.get(variable, os.environ.get(variable, ""))


def not_installed(engine: Engine, settings: Iterable[str]) -> list[str]:
    """The locales and time zones among the settings that this machine's C library lacks."""
    missing = [
        value
        for name, value in environment_of(settings).items()
        if not (_has_zone(value) if name == "TZ" else has_locale(value, engine.spec.environment))
    ]
    return [*dict.fromkeys(missing)]


def _has_zone(name: str) -> bool:
    return name == "UTC" or any(Path(folder, name).is_file() for folder in zoneinfo.TZPATH)


def what_to_add(engine: Engine, name: Name) -> str | None:
    """What the engine lacks for this condition, if anything. It must have loaded its program."""
    lacks = []
    if name in IN_FRESH_PROCESSES and not engine.spec.restartable:
        lacks.append(NOT_RESTARTABLE)
    if name in SAVES and "save_restore" not in engine.hello.features:
        lacks.append("give its adapter `save` and `restore`")
    if name in INTERRUPTIONS and name != "restore" and not engine.streams:
        lacks.append("upgrade its kit with `twinstep kit`, or implement the op `execute`")
    if name == "join" and not lacks and not _exports(engine):
        lacks.append("have `save` return text or bytes")
    return "; and ".join(lacks) or None


def _exports(engine: Engine) -> bool:
    client = engine.clients[0]
    with suppress(EngineFailure):  # The condition itself will then find and report the failure.
        saving = client.thread.submit(exported_save, client, [RESUME, ("reset", 1)])
        return result_of(saving) is not None
    return True
