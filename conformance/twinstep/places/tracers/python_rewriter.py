"""Wraps each expression of a module in a call that logs it, and describes it as a site."""

from __future__ import annotations

import ast
from typing import Any

OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.JoinedStr)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
CONTAINERS = (ast.List, ast.Tuple, ast.Set, ast.Dict, *COMPREHENSIONS)
READS = (ast.Name, ast.Attribute, ast.Subscript)
EXITS = (ast.Return, ast.Break, ast.Continue, ast.Raise)
NOT_COMPUTED = ("annotation", "returns", "decorator_list", "bases", "pattern", "format_spec")
SWAPPABLE_FUNCTIONS = ("min", "max", "any", "all", "int", "round", "floor", "ceil", "trunc")
SYMBOLS = {
    **{"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%"},
    **{"LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&"},
    **{"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="},
    **{"And": "and", "Or": "or", "Not": "not", "USub": "-"},
}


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


def operator_of(node: ast.AST) -> str:
    """Give an operation's symbols, or the name of the function that a call calls."""
    if isinstance(node, ast.Call):
        return name_of(node.func)
    operators = [node.op] if hasattr(node, "op") else getattr(node, "ops", [])
    symbols = " ".join(SYMBOLS.get(type(each).__name__, "?") for each in operators)
    return f"{symbols}=" if isinstance(node, ast.AugAssign) else symbols


def defined_by(statement: ast.stmt) -> str:
    """Give the names that a statement binds, if running it once more would bind them anew."""
    if isinstance(statement, ast.Assign):
        targets = getattr(statement.targets[0], "elts", statement.targets)
        return " ".join(each.id for each in targets if isinstance(each, ast.Name))
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return statement.name
    return stored_in(statement) if isinstance(statement, ast.AnnAssign) else ""


def tracer_call(function: str, number: int, *values: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function, ast.Load()), [ast.Constant(number), *values], [])


class Rewriter:
    """Wraps each expression of one module in a call that logs it, and describes it as a site."""

    def __init__(self, file: str, sites: list[dict[str, Any]], skipped: dict[str, Any]) -> None:
        """`recording` in `../recording.py` describes `skipped`."""
        self.file, self.sites, self.skipped = file, sites, skipped
        self.function = self.definition = ""
        self.guard: int | None = None

    def module(self, tree: ast.Module) -> list[tuple[str, ast.stmt]]:
        """Rewrite it in place. Gives its top-level definitions, each with its name."""
        statements, tree.body, definitions = tree.body, [], []
        for statement in statements:
            self.definition = defined_by(statement)
            tree.body += self.block([statement])
            if self.definition:
                definitions.append((self.definition, statement))
        return definitions

    def site(self, node: Any, kind: str, parent: int | None, **facts: Any) -> int:
        # Formatters put an operator on the line of the operand that follows it.
        last = node.values[1] if isinstance(node, ast.BoolOp) else getattr(node, "right", node)
        place = {"file": self.file, "line": last.lineno, "function": self.function}
        links = {"id": len(self.sites), "parent": parent, "guard": self.guard}
        what = {"kind": kind, "text": ast.unparse(node)[:200], "operator": operator_of(node)}
        definition = "" if self.function else self.definition
        self.sites.append({**place, **links, **what, "definition": definition, **facts})
        return len(self.sites) - 1

    def expression(
        self, node: Any, parent: int | None, target: str = "", test: bool = False
    ) -> Any:
        kind = kind_of(node)
        if not kind or isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
            self.children(node, parent)
            return node
        constant = self.skipped.get(target, self.skipped.get(name_of(getattr(node, "func", None))))
        if constant is not None and kind != "literal":
            return ast.copy_location(ast.Constant(constant), node)
        name = name_of(node) if kind == "read" else ""
        number = self.site(node, kind, parent, name=name, target=target, test=test)
        self.children(node, number, target)
        value = node
        if kind == "call":
            value = ast.BoolOp(ast.Or(), [tracer_call("_twinstep_call", number), node])
        return ast.copy_location(tracer_call("_twinstep_value", number, value), node)

    def test(self, node: Any, parent: int | None, is_boolean: bool = True) -> Any:
        """Rewrite an expression that decides whether the code after it runs."""
        number = len(self.sites)
        rewritten = self.expression(node, parent, test=is_boolean)
        if len(self.sites) > number:
            self.guard = number
        return rewritten

    def children(self, node: Any, parent: int | None, target: str = "") -> None:
        outer = self.function, self.guard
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
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            self.children(node.args, None)  # Its defaults are computed outside it.
            self.function, self.guard = node.name, None
            return ("args",)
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
            node.func = self.callee(node.func, parent)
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
        if assigned := assigned_in_pairs(node):
            node.value.elts = [self.expression(x, parent, name_of(name)) for name, x in assigned]
            return ("value",)
        if stored := stored_in(node):
            node.value = node.value and self.expression(node.value, parent, stored)
            return ("value",)
        return ()

    def callee(self, node: Any, call: int | None) -> Any:
        if ast.unparse(node).removeprefix("math.") not in SWAPPABLE_FUNCTIONS:
            self.children(node, call)
            return node
        number = self.site(node, "function", call, operator=name_of(node))
        return ast.copy_location(tracer_call("_twinstep_function", number, node), node)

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
        """Log the target of `x += y` before and after, since the statement has no value.

        If the site is altered, the value that the log gives back is stored.
        """
        name, text = name_of(statement.target), ast.unparse(statement.target)
        number = self.site(statement, "operation", None, target=name)
        logged = f"_twinstep_value({number}, {text})"
        tree = ast.parse(
            f"({text})\nif {number} in _twinstep_altered: {text} = {logged}\nelse: {logged}"
        )
        for part in ast.walk(tree):
            ast.copy_location(part, statement.target)
        before, after = tree.body
        self.children(before, number)
        statement.value = self.expression(statement.value, number)
        return [before, statement, after]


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


def assigned_in_pairs(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Give each target of a statement such as `x, y = 1, 2`, with its value."""
    if isinstance(node, ast.Assign):
        names, values = node.targets[0], node.value
        if isinstance(names, ast.Tuple) and isinstance(values, ast.Tuple):
            return [*zip(names.elts, values.elts)] if len(names.elts) == len(values.elts) else []  # noqa: B905
    return []


def is_plain(target: ast.expr) -> bool:
    effects = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield)
    return not any(isinstance(part, effects) for part in ast.walk(target))
