"""Calling a game's methods for the `load` and `execute` ops."""

import json
from base64 import b64decode
from collections.abc import Callable, Mapping
from inspect import isawaitable, iscoroutine
from types import AsyncGeneratorType, GeneratorType
from typing import Any

from .marks import recorder
from .packing import pack_vars
from .serve import Message, OpError
from .values import kind_of, text


class Driver:
    def __init__(self, game: Any, listed: bool) -> None:
        self.game = game
        self.listed = listed
        self.seen: Message | None = None
        """The last observation, until the state changes."""
        self.stopped = False
        self.slots: dict[int, Any] = {}

    def load(self, request: Message) -> Message:
        try:
            _done("load", self.game.load(request["program"]))
        except Exception as error:
            raise OpError("load_failed", f"{type(error).__name__}: {error}") from error
        return {}

    def execute(self, request: Message) -> Message:
        answers: list[Message | None] = []
        recorder.on = request.get("marks", False)
        for instruction in request["instructions"]:
            name = instruction[0]
            if name == "observe":
                answers.append(None if self.stopped else self.observe())
            elif name == "export":
                answers.append(None if self.stopped else _exported(self.slots[instruction[1]]))
            elif name == "resume":
                self.stopped, recorder.marks = False, []
            elif not self.stopped:
                INSTRUCTIONS[name](self, *instruction[1:])
        return {"answers": answers}

    def observe(self) -> Message:
        given = _done("observe", self.game.observe())
        if type(given) is not dict and not isinstance(given, Mapping):
            raise TypeError(f"observe must return a dictionary, not {kind_of(given)}")
        seen: Message = {}
        for member, value in given.items():
            if member not in CHECKS:
                known = ", ".join(CHECKS)
                raise ValueError(f"observe gave {member!r}, which is not one of {known}")
            if value is not None:
                seen[member] = CHECKS[member](value, member)
        if "vars" not in seen:
            seen["vars"] = pack_vars({})
        if not self.listed or seen.get("ending"):
            seen.pop("offered", None)
        if recorder.on:
            seen["marks"], recorder.marks = recorder.marks, []
        self.seen = seen
        return seen

    def reset(self, seed: int | str) -> None:
        self.seen = None
        _done("reset", self.game.reset(int(seed)))

    def take(self, choice: str) -> None:
        seen = self.seen
        if seen and (seen.get("ending") or (self.listed and choice not in seen.get("offered", ()))):
            self.stopped = True
            return
        self.seen = None
        _done("choose", self.game.choose(choice if self.listed else json.loads(choice)))

    def pick(self, number: int) -> None:
        if offered := self.seen and self.seen.get("offered"):
            self.take(offered[number % len(offered)])
        else:
            self.stopped = True

    def save(self, slot: int) -> None:
        self.slots[slot] = _done("save", self.game.save())

    def restore(self, slot: int) -> None:
        self.seen = None
        _done("restore", self.game.restore(self.slots[slot]))

    def import_save(self, slot: int, save: Message) -> None:
        self.slots[slot] = save["text"] if "text" in save else b64decode(save["bytes"])


def _exported(saved: object) -> Message:
    if isinstance(saved, str):
        return {"save": {"text": saved}}
    return {"save": {"bytes": saved} if isinstance(saved, bytes | bytearray) else None}


def _done(method: str, result: Any) -> Any:
    """Refuse a method that is async or a generator, since its work would never be done."""
    if result is None:
        return None
    if isinstance(result, GeneratorType | AsyncGeneratorType):
        raise TypeError(f"{method} must not be a generator")
    if isawaitable(result):
        if iscoroutine(result):
            result.close()
        raise TypeError(f"{method} must not be async")
    return result


def _texts(values: object, member: str) -> list[str]:
    # A set is refused with the rest: its order, which picks depend on, varies between processes.
    if not isinstance(values, list | tuple):
        raise TypeError(f"{member} must be a list of strings, not {kind_of(values)}")
    what = f"each element of {member}"
    return [text(value, what) for value in values]


CHECKS: dict[str, Callable[[object, str], object]] = {
    "at": text,
    "vars": lambda variables, _: pack_vars(variables),
    "offered": _texts,
    "output": _texts,
    "ending": text,
}
INSTRUCTIONS: dict[str, Callable[..., None]] = {
    "reset": Driver.reset,
    "take": Driver.take,
    "pick": Driver.pick,
    "save": Driver.save,
    "restore": Driver.restore,
    "import": Driver.import_save,
}
