"""The `load` and `play` ops, for any game that can reset, observe and choose."""

from collections.abc import Mapping, Sequence
from inspect import isawaitable, iscoroutine
from typing import Any, Protocol

from .serve import Handlers, Message, OpError, serve
from .values import flatten, kind_of, text

MAX_BUTTONS = 16
OBSERVED = ("at", "vars", "offered", "output", "ending")


class Game(Protocol):
    """A game may also have `save()` and `restore(saved)`."""

    def load(self, program: str, /) -> None: ...

    def reset(self, seed: int, /) -> None: ...

    def observe(self) -> Mapping[str, Any]: ...

    def choose(self, choice: Any, /) -> None:
        """Take a choice by its id, or play a frame with a mask if the game has buttons."""


def serve_game(
    game: Game,
    *,
    name: str,
    family: str,
    version: str | None = None,
    buttons: Sequence[str] | None = None,
) -> None:
    """Serve `game` until standard input ends."""
    serve(*game_handlers(game, name=name, family=family, version=version, buttons=buttons))


def game_handlers(
    game: Game,
    *,
    name: str,
    family: str,
    version: str | None = None,
    buttons: Sequence[str] | None = None,
) -> tuple[Message, Handlers]:
    """The greeting and the handlers that serve `game`."""
    hello: Message = {"name": name, "family": family, "features": []}
    if version is not None:
        hello["version"] = version
    if hasattr(game, "save") and hasattr(game, "restore"):
        hello["features"].append("save_restore")
    if buttons is not None:
        if not 1 <= len(buttons) <= MAX_BUTTONS:
            raise ValueError(f"buttons must list 1 to {MAX_BUTTONS} names, not {len(buttons)}")
        hello["features"].append("masks")
        hello["buttons"] = list(buttons)
    player = _Player(game, [str(mask) for mask in range(2 ** len(buttons))] if buttons else [])
    return hello, {"load": player.load, "play": player.play}


class _Player:
    def __init__(self, game: Any, mask_ids: list[str]) -> None:
        self.game = game
        self.mask_ids = mask_ids
        self.mask_set = frozenset(mask_ids)

    def load(self, request: Message) -> Message:
        try:
            _done("load", self.game.load(request["program"]))
        except Exception as error:
            raise OpError("load_failed", f"{type(error).__name__}: {error}") from error
        return {}

    def play(self, request: Message) -> Message:
        every_step, save_restore = request["steps"], request.get("save_restore", False)
        return {"runs": [self.run(run, every_step, save_restore) for run in request["runs"]]}

    def run(self, run: Message, every_step: bool, save_restore: bool) -> Message:
        seed = run.get("seed", 1)
        _done("reset", self.game.reset(seed))
        step, ending = self.observe(seed, save_restore)
        result: Message = {"choices": [], "steps": [step]}
        for move in (*run.get("choices", ()), *run.get("picks", ())):
            on_offer = self.mask_ids if self.mask_ids and not ending else step["offered"]
            if isinstance(move, str):
                if move not in (self.mask_set if on_offer is self.mask_ids else on_offer):
                    result["error"] = {"code": "choice_unavailable"}
                    break
                choice = move
            elif on_offer:
                choice = on_offer[move % len(on_offer)]
            else:
                break
            _done("choose", self.game.choose(int(choice) if self.mask_ids else choice))
            step, ending = self.observe(seed, save_restore)
            result["choices"].append(choice)
            result["steps"].append(step)
        if not every_step:
            result["steps"] = [step]
        result["ending"] = ending
        return result

    def observe(self, seed: int, save_restore: bool) -> tuple[Message, str]:
        if save_restore:
            saved = _done("save", self.game.save())
            _done("reset", self.game.reset(seed))
            _done("restore", self.game.restore(saved))
        seen = _done("observe", self.game.observe())
        if not isinstance(seen, Mapping):
            raise TypeError(f"observe must return a dictionary, not {kind_of(seen)}")
        for member in seen:
            if member not in OBSERVED:
                raise ValueError(
                    f"observe gave {member!r}, which is not one of {', '.join(OBSERVED)}"
                )
        given = {member: value for member, value in seen.items() if value is not None}
        ending = text(given.get("ending", ""), "ending")
        offered = _texts(given.get("offered", ()), "offered")
        step: Message = {
            "vars": flatten(given.get("vars", {})),
            "offered": [] if ending or self.mask_ids else offered,
        }
        if "at" in given:
            step["at"] = text(given["at"], "at")
        if "output" in given:
            step["output"] = _texts(given["output"], "output")
        return step, ending


def _done(method: str, result: Any) -> Any:
    """Refuse an async method, whose work would never be done."""
    if result is not None and isawaitable(result):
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
