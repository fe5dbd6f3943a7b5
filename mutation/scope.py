"""Telling a mutant of the engine's logic from one of its wording, which is never compared."""

import ast

# Variables, parameters and functions that only word a problem or say where it is.
WORDING = frozenset(
    {"message", "hint", "cause", "recased", "found", "rule", "place", "entry", "node"}
    | {"KINDS", "TOO_DEEP", "MAX_SUGGESTIONS", "_suggestions"}
    | {"suggest", "member", "_place", "_node_id", "_syntax_fault", "_comparator_fault"}
)
# Their arguments are all wording. That they are called at all is logic.
MESSAGE_CALLS = frozenset({"report", "Problem", "ValueError"})
DECLARATIONS = frozenset({"__all__", "HELLO", "handlers", "T", "Route", "Condition", "Strategy"})


def verdict_logic(source: str, validator: list[ast.Module]) -> str:
    """The source with its wording erased. `validator` is empty for a module outside it."""
    signatures = {
        node.name: [parameter.arg for parameter in node.args.args if parameter.arg != "self"]
        for module in validator
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef)
    }
    eraser = _WordingEraser(signatures) if validator else _Eraser()
    return ast.dump(eraser.visit(ast.parse(source)))


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


class _Eraser(ast.NodeTransformer):
    """What is out of scope in every module."""

    names = DECLARATIONS

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        return None if node.name in self.names else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if _name(node.targets[0]) in self.names else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return None if _name(node.target) in self.names else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _name(node.func) in MESSAGE_CALLS:
            node.args = []
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | None:
        if "__name__" in ast.dump(node.test):
            return None
        self.generic_visit(node)
        return node if node.body or node.orelse else None


class _WordingEraser(_Eraser):
    """The validator's verdict rests on whether it finds a problem, and not on which."""

    names = DECLARATIONS | WORDING

    def __init__(self, signatures: dict[str, list[str]]) -> None:
        self.signatures = signatures

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | None:
        return None if _name(node.target) == "fault" else self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return ast.Constant("some text")

    def visit_Yield(self, node: ast.Yield) -> ast.AST:
        # A fault is yielded as its rule, its route and its message.
        if isinstance(node.value, ast.Tuple) and len(node.value.elts) == 3:
            return ast.Yield()
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = _name(node.func)
        parameters = self.signatures.get(name, [])
        if name in WORDING:
            node.args = []
        for index, parameter in enumerate(parameters[: len(node.args)]):
            if parameter == "place":
                node.args[index] = ast.Constant("some place")
        return super().visit_Call(node)
