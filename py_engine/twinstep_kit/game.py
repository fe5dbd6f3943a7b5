"""The `load` and `play` ops, for any game that can reset, observe and choose."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from .serve import Message, OpError, serve
from .values import flatten

OBSERVED = frozenset({"at", "vars", "offered", "output", "ending"})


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
    buttons: Sequence[str] = (),
) -> None:
    """Serve `game` until standard input ends."""
    hello: Message = {"name": name, "family": family, "features": []}
    if version is not None:
        hello["version"] = version
    if hasattr(game, "save") and hasattr(game, "restore"):
        hello["features"].append("save_restore")
    if buttons:
        hello["features"].append("masks")
        hello["buttons"] = list(buttons)
    player = _Player(game, [str(mask) for mask in range(2 ** len(buttons))] if buttons else [])
    serve(hello, {"load": player.load, "play": player.play})


class _Player:
    def __init__(self, game: Any, mask_ids: list[str]) -> None:
        self.game = game
        self.mask_ids = mask_ids

    def load(self, request: Message) -> Message:
        try:
            self.game.load(request["program"])
        except Exception as error:
            raise OpError("load_failed", f"{type(error).__name__}: {error}") from error
        return {}

    def play(self, request: Message) -> Message:
        every_step, save_restore = request["steps"], request.get("save_restore", False)
        return {"runs": [self.run(run, every_step, save_restore) for run in request["runs"]]}

    def run(self, run: Message, every_step: bool, save_restore: bool) -> Message:
        seed = run.get("seed", 1)
        self.game.reset(seed)
        step, ending = self.observe(seed, save_restore)
        result: Message = {"choices": [], "steps": [step]}
        for move in (*run.get("choices", ()), *run.get("picks", ())):
            on_offer = self.mask_ids if self.mask_ids and not ending else step["offered"]
            if isinstance(move, str):
                if move not in on_offer:
                    result["error"] = {"code": "choice_unavailable"}
                    break
                choice = move
            elif on_offer:
                choice = on_offer[move % len(on_offer)]
            else:
                break
            self.game.choose(int(choice) if self.mask_ids else choice)
            step, ending = self.observe(seed, save_restore)
            result["choices"].append(choice)
            result["steps"].append(step)
        if not every_step:
            result["steps"] = [step]
        result["ending"] = ending
        return result

    def observe(self, seed: int, save_restore: bool) -> tuple[Message, str]:
        if save_restore:
            saved = self.game.save()
            self.game.reset(seed)
            self.game.restore(saved)
        seen = self.game.observe()
        if not seen.keys() <= OBSERVED:
            raise ValueError(
                f"observe() gave {sorted(seen.keys() - OBSERVED)}, which would not be compared;"
                f" its members are {sorted(OBSERVED)}"
            )
        ending = "" if seen.get("ending") is None else seen["ending"]
        offered = [] if ending or self.mask_ids else _strings(seen, "offered")
        step = {"vars": flatten(seen.get("vars") or {}), "offered": offered}
        if seen.get("at") is not None:
            step["at"] = seen["at"]
        if output := _strings(seen, "output"):
            step["output"] = output
        return step, ending


def _strings(seen: Mapping[str, Any], member: str) -> Any:
    strings = seen.get(member) or ()
    if isinstance(strings, str):
        raise TypeError(f"observe() must give {member!r} as a list of strings, not one string")
    return list(strings)
