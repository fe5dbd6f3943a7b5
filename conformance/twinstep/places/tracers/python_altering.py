"""Alters the values of a Python engine's expressions, as the orders of `../trials.py` say."""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
import gc
import heapq
import itertools
import json
import math
import os
import re
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

LARGE, LARGEST = 10**7, 2**1024
"""The second bounds even the large sites, since a number may be squared in each step."""
HELPERS = {
    **{"no": lambda value: not value, "true": True, "false": False, "null": None},
    **{"floor": math.floor, "ceil": math.ceil, "trunc": math.trunc},
    "halfUp": lambda number: math.floor(number + 0.5),
    "halfEven": round,
    "uint32": lambda number: number % 2**32,
    "int32": lambda number: (number + 2**31) % 2**32 - 2**31,
}
STANDARD = (builtins, math, itertools, heapq, copy, str, int, list, dict, set, deque, Counter)
STANDARD_NAMES = {name for each in STANDARD for name in dir(each)}
SIZED = {str, bytes, bytearray, list, tuple}
OUTSIDE_EVENTS = re.compile(
    r"os\.(chmod|chown|exec|fork|kill|link|mkdir|posix_spawn|remove|rename|rmdir|spawn"
    r"|startfile|symlink|system|truncate)|shutil|socket\.(connect|send)|subprocess|sqlite3\.connect"
)
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Alterer:
    def __init__(self, key: str, folder: str, write_value: Callable[[int, Any], int]) -> None:
        self.key, self.folder, self.write_value = key, folder, write_value
        self.modules: list[tuple[str, list[tuple[str, ast.stmt]]]] = []
        """Each traced module's name, with its top-level definitions."""
        self.replaced: list[tuple[str, Any, Any]] = []
        self.barred: set[int] = set()
        self.large: set[int] = set()
        self.is_altered = self.has_reached_outside = False

    def listen(self) -> None:
        """Take orders out of requests as they are decoded, so that no kit need know of them."""
        sys.addaudithook(self.audit)
        decoders: list[tuple[Any, str]] = [(json, "loads")]
        with suppress(ImportError):
            import msgspec

            decoders.append((msgspec.json, "decode"))
        for module, name in decoders:
            setattr(module, name, self.listening(getattr(module, name)))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Keep altered code from files, processes and the network, since nobody has reviewed it.

        A game that has reached any of them before may still hold it open, and so is never altered.
        """
        if event == "open":
            file, _, flags = arguments
            is_own = isinstance(file, int) or str(file).startswith((self.folder, os.devnull))
            if is_own or not flags & WRITE_FLAGS:
                return
        elif not OUTSIDE_EVENTS.match(event):
            return
        if self.is_altered:
            raise PermissionError(f"an altered run may not use {event}")
        self.has_reached_outside = True

    def listening(self, decode: Callable[..., Any]) -> Callable[..., Any]:
        def decoded(*arguments: Any, **keywords: Any) -> Any:
            request = decode(*arguments, **keywords)
            if type(request) is dict and self.key in request:
                self.obey(**request.pop(self.key))
            return request

        return decoded

    def obey(
        self,
        formulas: dict[str, str],
        evaluation: int,
        watched: list[int],
        logged: int | None,
        definitions: list[str],
        most_evaluations: int,
        calls: dict[str, str],
        large: list[int],
    ) -> None:
        self.is_altered = True
        evaluations = 0 if self.has_reached_outside else most_evaluations
        altered: dict[int, Callable[[Any], Any]] = {}
        latest, kept, count = defaultdict[int, Any](int), {*watched}, 0
        self.large.update(large)
        self.barred |= {int(site) for site, name in calls.items() if name not in STANDARD_NAMES}

        def value_of(site: int, value: Any) -> Any:
            nonlocal evaluations, count
            evaluations -= 1
            if evaluations < 0:
                raise RuntimeError("the altered run does not end")
            if site in kept:
                latest[site] = value
                count += site in altered
                if site in altered and evaluation in (0, count):
                    value = altered[site](latest)
                if site == logged:
                    self.write_value(site, value)
            kind = type(value)
            size = abs(value) if kind is int else len(value) if kind in SIZED else 0
            if size >= LARGE:
                if not formulas:
                    self.large.add(site)
                elif site not in self.large or size > LARGEST:
                    raise RuntimeError("the altered run gives too large a value")
            return value

        def call(site: int) -> None:
            if not formulas:
                self.barred.discard(site)
            elif site in self.barred:
                raise RuntimeError("the altered run makes a call that no plain run made")

        vars(builtins).update(
            _twinstep_value=value_of,
            _twinstep_function=value_of,
            _twinstep_call=call,
            _twinstep_altered=altered,
        )
        if self.has_reached_outside:
            return
        try:
            altered.update({int(n): eval(f"lambda v: {f}", HELPERS) for n, f in formulas.items()})
            self.define_again(definitions)
        except Exception:
            evaluations = 0

    def define_again(self, wanted: list[str]) -> None:
        """Put back what the last order replaced, and then run these top-level statements."""
        while self.replaced:
            name, old, new = self.replaced.pop()
            self.rebind(name, new, old)
        for names in wanted:
            for module, definitions in self.modules:
                for statement in (each for defined, each in definitions if defined == names):
                    namespace, flags = (
                        vars(sys.modules[module]),
                        __future__.annotations.compiler_flag,
                    )
                    before = {name: namespace[name] for name in names.split()}
                    exec(compile(ast.Module([statement], []), module, "exec", flags), namespace)
                    for name, old in before.items():
                        self.replaced.append((name, old, namespace[name]))
                        self.rebind(*self.replaced[-1])

    def rebind(self, name: str, old: Any, new: Any) -> None:
        """Pass a definition on to the modules that imported it, and to a class's instances."""
        for module in (sys.modules.get(module) for module, _ in self.modules):
            if module and vars(module).get(name) is old:
                setattr(module, name, new)
        for each in gc.get_referrers(old) if isinstance(old, type) else ():
            if type(each) is old:
                with suppress(TypeError, AttributeError):
                    each.__class__ = new
