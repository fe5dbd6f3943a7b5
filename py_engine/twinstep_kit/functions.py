"""Serving plain functions, as a game in which each step is one call."""

from collections.abc import Callable, Mapping
from inspect import signature, unwrap
from traceback import format_exception_only, walk_tb
from typing import Any

from .game import game_handlers
from .marks import mark, recorder
from .serve import Handlers, Message, serve

Functions = Mapping[str, Callable[..., Any]]


def serve_functions(functions: Functions, *, name: str, version: str | None = None) -> None:
    """Serve the functions, by the names that the program declares, until the input ends."""
    serve(*function_handlers(functions, name=name, version=version))


def function_handlers(
    functions: Functions, *, name: str, version: str | None = None
) -> tuple[Message, Handlers]:
    hello, handlers = game_handlers(
        _Calls(functions), name=name, family="functions/1", version=version, inputs={}
    )
    return {**hello, "functions": list(functions)}, handlers


class _Calls:
    def __init__(self, functions: Functions) -> None:
        self.functions = functions
        self.outcome: Message = {}

    def load(self, program: str) -> None:
        pass

    def reset(self, seed: int) -> None:
        self.outcome = {}

    def choose(self, call: tuple[str, list[Any]]) -> None:
        function, arguments = self.functions[call[0]], call[1]
        try:
            self.outcome = {"result": function(*arguments)}
        except Exception as error:
            # A fault of the code or of the call must not pass for a refusal of the arguments.
            if isinstance(error, NameError | ImportError) or _misfit(function, arguments, error):
                raise
            if recorder.on:
                mark("twinstep.thrown", "".join(format_exception_only(error)).strip())
            self.outcome = {"threw": True}

    def observe(self) -> Message:
        return {"vars": self.outcome}


def _misfit(function: Callable[..., Any], arguments: list[Any], error: Exception) -> bool:
    """Tell whether the function never ran, because it takes another number of arguments."""
    if not isinstance(error, TypeError):
        return False
    code = getattr(unwrap(function), "__code__", None)
    if any(frame.f_code is code for frame, _ in walk_tb(error.__traceback__)):
        return False
    try:
        parameters = signature(function)
    except (TypeError, ValueError):  # Some built-ins have none.
        return False
    try:
        parameters.bind(*arguments)
    except TypeError:
        return True
    return False
