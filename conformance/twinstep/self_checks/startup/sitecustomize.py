"""Python runs this as an engine starts, to move its date or to list its folders backwards.

It must work on any Python that an engine uses, and so imports nothing of twinstep.
"""

from __future__ import annotations

import gc
import importlib
import os
import sys
import time
from contextlib import suppress
from typing import Any


def move_the_date(seconds: int) -> None:
    import datetime

    real_time, real_time_ns, strftime = time.time, time.time_ns, time.strftime
    time.time = lambda: real_time() + seconds
    time.time_ns = lambda: real_time_ns() + seconds * 10**9
    for name in ("localtime", "gmtime", "ctime"):
        setattr(time, name, at_the_moved_time(getattr(time, name)))
    vars(time)["strftime"] = lambda form, moment=None: strftime(form, moment or time.localtime())

    def now(cls: Any, tz: Any = None) -> Any:
        return cls.fromtimestamp(time.time(), tz)

    def utcnow(cls: Any) -> Any:
        return now(cls, datetime.timezone.utc).replace(tzinfo=None)  # noqa: UP017

    # The class is changed in place, since a subclass would fail other code's checks of its type.
    [members] = gc.get_referents(vars(datetime.datetime))
    members.update(now=classmethod(now), utcnow=classmethod(utcnow))


def at_the_moved_time(convert: Any) -> Any:
    return lambda seconds=None: convert(time.time() if seconds is None else seconds)


class Backwards:
    """The entries of `os.scandir`, the last first."""

    def __init__(self, entries: Any) -> None:
        with entries:
            self._entries = reversed([*entries])

    def __iter__(self) -> Backwards:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def close(self, *_: object) -> None:
        pass

    __enter__, __exit__ = __iter__, close


def list_folders_backwards() -> None:
    listdir, scandir = os.listdir, os.scandir
    vars(os)["listdir"] = lambda path=".": listdir(path)[::-1]
    vars(os)["scandir"] = lambda path=".": Backwards(scandir(path))


if "TWINSTEP_SECONDS_AHEAD" in os.environ:
    move_the_date(int(os.environ["TWINSTEP_SECONDS_AHEAD"]))
if "TWINSTEP_LIST_BACKWARDS" in os.environ:
    list_folders_backwards()

# This file hides any other of its name, which must still run.
sys.path.remove(os.path.dirname(__file__))  # noqa: PTH120
this_module = sys.modules.pop("sitecustomize")
with suppress(ImportError):
    importlib.import_module("sitecustomize")
sys.modules.setdefault("sitecustomize", this_module)
