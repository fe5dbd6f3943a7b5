"""Runs a Python engine so that its expressions log their values. `../trace.py` reads the log.

Usage: `python python_tracer.py SCRIPT ...` or `python python_tracer.py -m MODULE ...`. It runs in
the engine's own Python, so it uses the standard library alone.
"""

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

LONGEST_TEXT, LONGEST_LIST = 60, 12
OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.JoinedStr)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
CONTAINERS = (ast.List, ast.Tuple, ast.Set, ast.Dict, *COMPREHENSIONS)
READS = (ast.Name, ast.Attribute, ast.Subscript)
EXITS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
NOT_COMPUTED = ("annotation", "returns", "decorator_list", "bases", "pattern", "format_spec")


def spelled(value: Any, depth: int = 2) -> str:
    """Spell a value as the JavaScript tracer does. It runs none of the game's code."""
    kind = type(value)
    if kind is int:
        return (
            str(value) if value.bit_length() < 200 else f"(an integer of {value.bit_length()} bits)"
        )
    if kind is str:
        return json.dumps(value[:LONGEST_TEXT], ensure_ascii=False)
    if kind is float and value.is_integer():
        return spelled(int(value))
    if kind is float or kind is bool or value is None:
        return json.dumps(value)
    if issubclass(kind, Enum):
        return spelled(value._value_, depth)
    if kind in (list, tuple, range, bytes, bytearray) and depth:
        return f"[{','.join(spelled(each, depth - 1) for each in value[:LONGEST_LIST])}]"
    return "{}" if kind in (dict, set) and not value else "{…}"


def name_of(node: ast.AST | None) -> str:
    """Give the variable or member that an expression reads or writes."""
    if isinstance(node, ast.Subscript):
        return (
            name_of(node.slice)
            if isinstance(node.slice, ast.Constant) and name_of(node.slice)
            else name_of(node.value)
        )
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def kind_of(node: ast.AST) -> str | None:
    if isinstance(node, READS):
        return None if isinstance(node, ast.Name) and node.id in ("self", "cls") else "read"
    if isinstance(node, ast.Constant):
        return "literal"
    if isinstance(node, ast.Call):
        return "call"
    if isinstance(node, CONTAINERS):
        return "container"
    return "operation" if isinstance(node, OPERATIONS) else None


def logging(function: str, number: int, *values: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function, ast.Load()), [ast.Constant(number), *values], [])


class Rewriter:
    """Wraps each expression of one module in a call that logs it, and describes it as a site."""

    def __init__(self, file: str, sites: list[dict[str, Any]]) -> None:
        self.file, self.sites = file, sites
        self.function = ""
        self.guard: int | None = None

    def site(self, node: Any, kind: str, parent: int | None, **facts: Any) -> int:
        # Formatters put an operator on the line of the operand that follows it.
        last = node.right if isinstance(node, ast.BinOp) else node
        place = {"file": self.file, "line": last.lineno, "function": self.function}
        links = {"id": len(self.sites), "parent": parent, "guard": self.guard}
        self.sites.append(
            {**place, **links, "kind": kind, "text": ast.unparse(node)[:200], **facts}
        )
        return len(self.sites) - 1

    def expression(
        self, node: Any, parent: int | None, target: str = "", test: bool = False
    ) -> Any:
        kind = kind_of(node)
        if not kind or isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
            self.children(node, parent)
            return node
        name = name_of(node) if kind == "read" else ""
        number = self.site(node, kind, parent, name=name, target=target, test=test)
        self.children(node, number, target)
        value = node
        if kind == "call":
            value = ast.BoolOp(ast.Or(), [logging("_twinstep_call", number), node])
        return ast.copy_location(logging("_twinstep_value", number, value), node)

    def test(self, node: Any, parent: int | None, is_boolean: bool = True) -> Any:
        """Rewrite an expression that decides whether the code after it runs."""
        number = len(self.sites)
        rewritten = self.expression(node, parent, test=is_boolean)
        if len(self.sites) > number:
            self.guard = number
        return rewritten

    def children(self, node: Any, parent: int | None, target: str = "") -> None:
        outer = self.function, self.guard
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            self.function, self.guard = node.name, None
        done = self.special_children(node, parent, target)
        for field, child in ast.iter_fields(node):
            if field in done or field in NOT_COMPUTED:
                continue
            if isinstance(child, ast.AST):
                setattr(node, field, self.expression(child, parent))
            elif isinstance(child, list) and child and isinstance(child[0], ast.stmt):
                setattr(node, field, self.block(child))
            elif isinstance(child, list):
                child[:] = [
                    self.expression(c, parent) if isinstance(c, ast.AST) else c for c in child
                ]
        self.function, self.guard = outer

    def special_children(self, node: Any, parent: int | None, target: str) -> tuple[str, ...]:
        """Rewrite the children that are stored, test or must stay. Gives their fields."""
        if isinstance(node, (ast.If, ast.While, ast.IfExp)):
            node.test = self.test(node.test, parent)
            return ("test",)
        if isinstance(node, ast.For):
            node.iter = self.test(node.iter, parent, is_boolean=False)
            return ("iter",)
        if isinstance(node, ast.BoolOp):
            *tests, last = node.values
            node.values = [
                *(self.test(each, parent) for each in tests),
                self.expression(last, parent),
            ]
            return ("values",)
        if isinstance(node, COMPREHENSIONS):
            for loop in node.generators:
                loop.iter = self.test(loop.iter, parent, is_boolean=False)
                loop.ifs = [self.test(each, parent) for each in loop.ifs]
            return ("generators",)
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values)  # noqa: B905
            node.values = [self.expression(value, parent, name_of(key)) for key, value in pairs]
            return "keys", "values"
        if isinstance(node, (ast.List, ast.Tuple)):
            node.elts = [self.expression(each, parent, target) for each in node.elts]
            return ("elts",)
        if isinstance(node, ast.Call):
            self.children(node.func, parent)
            return ("func",)
        if isinstance(node, ast.Lambda):
            node.body = self.expression(node.body, None, "return")
            return ("body",)
        if isinstance(node, ast.JoinedStr) or type(node).__name__ == "TemplateStr":
            for part in node.values:
                self.children(part, parent)
            return ("values",)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring.
            return ("value",)
        if stored := stored_in(node):
            node.value = node.value and self.expression(node.value, parent, stored)
            return ("value",)
        return ()

    def block(self, statements: list[Any]) -> list[Any]:
        outer, rewritten = self.guard, []
        for statement in statements:
            first = len(self.sites)
            if isinstance(statement, ast.AugAssign) and is_plain(statement.target):
                rewritten += self.update(statement)
                continue
            self.children(statement, None)
            rewritten.append(statement)
            if isinstance(statement, ast.Expr) and len(self.sites) > first:
                self.sites[first]["unused"] = self.sites[first]["kind"] == "call"
            exits = isinstance(statement, ast.If) and isinstance(statement.body[-1], EXITS)
            if exits and len(self.sites) > first:
                self.guard = first
        self.guard = outer
        return rewritten

    def update(self, statement: ast.AugAssign) -> list[ast.stmt]:
        """Log the target of `x += y` before and after, since the statement has no value."""
        name, text = name_of(statement.target), ast.unparse(statement.target)
        number = self.site(statement, "operation", None, target=name)
        before, after = (ast.parse(f"({text})", mode="eval").body for _ in range(2))
        for part in (*ast.walk(before), *ast.walk(after)):
            ast.copy_location(part, statement.target)
        logged = self.expression(before, number), logging("_twinstep_value", number, after)
        first, last = (ast.copy_location(ast.Expr(each), statement) for each in logged)
        statement.value = self.expression(statement.value, number)
        return [first, statement, last]


def stored_in(node: ast.AST) -> str:
    """Give the name under which a node keeps its `value`, if it does."""
    if isinstance(node, ast.Assign):
        return name_of(node.targets[0])
    if isinstance(node, (ast.AnnAssign, ast.NamedExpr)):
        return name_of(node.target)
    if isinstance(node, ast.keyword):
        return node.arg or ""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):  # As in `hand.append(x)`.
        return name_of(getattr(node.value.func, "value", None))
    return "return" if isinstance(node, ast.Return) else ""


def is_plain(target: ast.expr) -> bool:
    effects = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield)
    return not any(isinstance(part, effects) for part in ast.walk(target))


class Tracer:
    def __init__(self, folder: str, room: int, packages: list[str]) -> None:
        self.folder, self.room, self.packages = Path(folder), room, packages
        self.events = (self.folder / "events").open("ab", buffering=0)
        self.sites: list[dict[str, Any]] = []
        self.standard_library = Path(sysconfig.get_path("stdlib"))

    def log_call(self, site: int) -> None:
        if self.room > 0:
            self.room -= self.events.write(b"%d\n" % site)

    def log_value(self, site: int, value: Any) -> Any:
        if self.room > 0:
            line = f"{site}\t{spelled(value)}\n"
            self.room -= self.events.write(line.encode(errors="backslashreplace"))
        return value

    def wants(self, file: Path, module: str) -> bool:
        package = module.partition(".")[0]
        if package in ("twinstep", "twinstep_kit"):
            return False
        if not {"site-packages", "dist-packages"} & {*file.parts}:
            return self.standard_library not in file.parents
        with (self.folder / "packages").open("a", encoding="utf-8") as packages:
            print(package, file=packages)
        return package in self.packages

    def compiled(self, file: Path) -> CodeType:
        tree, first = ast.parse(file.read_bytes(), str(file)), len(self.sites)
        Rewriter(str(file.resolve()), self.sites).children(tree, None)
        (self.folder / f"{first}.sites").write_text(json.dumps(self.sites[first:]), "utf-8")
        return compile(ast.fix_missing_locations(tree), str(file), "exec", dont_inherit=True)


def main() -> None:
    tracer = Tracer(**json.loads(os.environ.pop("TWINSTEP_TRACE")))
    vars(builtins).update(_twinstep_call=tracer.log_call, _twinstep_value=tracer.log_value)
    usual_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        file = Path(loader.path)
        return tracer.compiled(file) if tracer.wants(file, name) else usual_code(loader, name)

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
        exec(tracer.compiled(script), vars(module))


if __name__ == "__main__":
    main()
