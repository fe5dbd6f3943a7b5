"""Serving any game that can reset, observe and choose."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from .driver import Driver
from .serve import Handlers, Message, serve

MAX_BUTTONS = 16


class Game(Protocol):
    """A game may also have `save()` and `restore(saved)`."""

    def load(self, program: str, /) -> None: ...

    def reset(self, seed: int, /) -> None: ...

    def observe(self) -> Mapping[str, Any]: ...

    def choose(self, choice: Any, /) -> None:
        """Take a choice: its id, or a mask if the game has buttons, or a value if it has inputs."""


def serve_game(
    game: Game,
    *,
    name: str,
    family: str,
    version: str | None = None,
    buttons: Sequence[str] | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> None:
    """Serve `game` until its input ends. `inputs` is the JSON Schema of one step's input."""
    options: Message = {"version": version, "buttons": buttons, "inputs": inputs}
    serve(*game_handlers(game, name=name, family=family, **options))


def game_handlers(
    game: Game,
    *,
    name: str,
    family: str,
    version: str | None = None,
    buttons: Sequence[str] | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> tuple[Message, Handlers]:
    """The greeting and the handlers that serve `game`."""
    hello: Message = {"name": name, "family": family, "features": []}
    if version is not None:
        hello["version"] = version
    if _can_save(game):
        hello["features"].append("save_restore")
    if buttons is not None:
        if not 1 <= len(buttons) <= MAX_BUTTONS:
            raise ValueError(f"buttons must list 1 to {MAX_BUTTONS} names, not {len(buttons)}")
        if inputs is not None:
            raise ValueError("give buttons or inputs, not both")
        hello["features"].append("masks")
        hello["buttons"] = list(buttons)
    if inputs is not None:
        hello["features"].append("inputs")
        hello["inputs"] = dict(inputs)
    hello["features"].append("wide_seeds")
    driver = Driver(game, buttons is None and inputs is None)
    return hello, {"load": driver.load, "execute": driver.execute}


def _can_save(game: Game) -> bool:
    """Refuse a game with half of the pair, since a misspelt name would turn the checks off."""
    saves, restores = (callable(getattr(game, name, None)) for name in ("save", "restore"))
    if saves != restores:
        has, lacks = ("save", "restore") if saves else ("restore", "save")
        raise TypeError(f"the game has {has} but no {lacks}; give it both, or neither")
    return saves
