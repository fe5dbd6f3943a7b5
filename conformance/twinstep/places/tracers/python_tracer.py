"""Runs a Python engine so that its expressions log their values. `../trace.py` reads the log."""

from __future__ import annotations

import ast
import builtins
import json
import os
import runpy
import sys
import sysconfig
from enum import Enum
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .python_altering import Alterer
from .python_rewriter import Rewriter

LONGEST_TEXT, LONGEST_LIST = 60, 12


def spelled(value: Any, depth: int = 2) -> str:
    """Spell a value for `plain_text` in `../trace.py`. It runs none of the game's code."""
    kind = type(value)
    if kind is int:
        return (
            str(value) if value.bit_length() < 200 else f"(an integer of {value.bit_length()} bits)"
        )
    if kind is str:
        text = json.dumps(value[:LONGEST_TEXT], ensure_ascii=False)
        return f"{text}…" if len(value) > LONGEST_TEXT else text
    if kind is float and value.is_integer() and abs(value) < 1e60:
        return f"{value:.1f}"
    if kind is float or kind is bool or value is None:
        return json.dumps(value)
    if issubclass(kind, Enum):
        return spelled(value._value_, depth)
    if kind in (list, tuple, range, bytes, bytearray) and depth:
        items = ",".join(spelled(each, depth - 1) for each in value[:LONGEST_LIST])
        return f"[{items},…]" if value[LONGEST_LIST : LONGEST_LIST + 1] else f"[{items}]"
    return "{}" if kind in (dict, set) and not value else "{…}"


class Tracer:
    def __init__(
        self, folder: str, room: int, packages: list[str], skipped: dict[str, Any], key: str
    ) -> None:
        self.folder, self.room, self.packages, self.skipped = Path(folder), room, packages, skipped
        self.events = (self.folder / "events").open("ab", buffering=0)
        self.sites: list[dict[str, Any]] = []
        self.standard_library = Path(sysconfig.get_path("stdlib"))
        self.alterer = Alterer(key, folder, self.write_value)
        self.alterer.is_altered = bool(skipped)  # Skipping code alters it too.

    def log_call(self, site: int) -> None:
        if self.room > 0:
            self.room -= self.events.write(b"%d\n" % site)

    def log_value(self, site: int, value: Any) -> Any:
        if self.room > 0:
            self.room -= self.write_value(site, value)
        return value

    def write_value(self, site: int, value: Any) -> int:
        return self.events.write(f"{site}\t{spelled(value)}\n".encode(errors="backslashreplace"))

    def wants(self, file: Path, module: str) -> bool:
        package = module.partition(".")[0]
        if package in ("twinstep", "twinstep_kit"):
            return False
        if not {"site-packages", "dist-packages"} & {*file.parts}:
            return self.standard_library not in file.parents
        with (self.folder / "packages").open("a", encoding="utf-8") as packages:
            print(package, file=packages)
        return package in self.packages

    def compiled(self, file: Path, module: str) -> CodeType:
        tree, first = ast.parse(file.read_bytes(), str(file)), len(self.sites)
        definitions = Rewriter(str(file.resolve()), self.sites, self.skipped).module(tree)
        self.alterer.modules.append((module, definitions))
        (self.folder / f"{first}.sites").write_text(json.dumps(self.sites[first:]), "utf-8")
        return compile(ast.fix_missing_locations(tree), str(file), "exec", dont_inherit=True)


def main() -> None:
    tracer = Tracer(**json.loads(os.environ.pop("TWINSTEP_TRACE")))
    vars(builtins).update(
        _twinstep_call=tracer.log_call,
        _twinstep_value=tracer.log_value,
        _twinstep_function=lambda _, function: function,
        _twinstep_altered=(),
    )
    tracer.alterer.listen()
    usual_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        file = Path(loader.path)
        if tracer.wants(file, name):
            is_main = as_module and name in (sys.argv[0], f"{sys.argv[0]}.__main__")
            return tracer.compiled(file, "__main__" if is_main else name)
        return usual_code(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
    sys.dont_write_bytecode = True
    del sys.argv[0]
    as_module = sys.argv[0] == "-m"
    if not (getattr(sys.flags, "safe_path", False) or sys.flags.isolated):
        sys.path[0] = str(Path.cwd() if as_module else Path(sys.argv[0]).resolve().parent)
    if as_module:
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        script = Path(sys.argv[0]).absolute()
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__file__ = str(script)
        exec(tracer.compiled(script, "__main__"), vars(module))
