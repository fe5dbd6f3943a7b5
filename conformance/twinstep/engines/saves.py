"""Reading a game's save as JSON, changing one value in it, and observing what it restores to."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from ..model import Run, Step
from ..model.checksums import SaveEdit
from ..model.conditions import OBSERVE, RESTORE, RESUME
from ..state import PackedState
from .client import EngineClient
from .interruptions import exported_save
from .replies import Executed

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class JsonSave:
    """A save that holds JSON, as text or as bytes."""

    seed: int
    text: str
    exported: Callable[[str], Any]
    """Turns JSON text into what the engine imports."""

    @classmethod
    def after(cls, client: EngineClient, run: Run) -> Self | None:
        """Give the save at the end of a run of choices, or None if it holds no JSON."""
        moves = [("take", choice) for choice in run.choices]
        save = exported_save(client, [RESUME, ("reset", run.sent_seed()), *moves])
        [(key, held)] = save.items() if isinstance(save, dict) and len(save) == 1 else [("", save)]

        def exported(text: str) -> Any:
            value = text if is_text else b64encode(text.encode()).decode()
            return {key: value} if key else value

        with suppress(ValueError, RecursionError):
            if isinstance(held, str):
                is_text = held.lstrip().startswith(("{", "["))
                text = held if is_text else b64decode(held, validate=True).decode()
                if isinstance(json.loads(text), dict | list):
                    return cls(run.seed, text, exported)
        return None

    def values(self) -> dict[Place, Any]:
        return dict(_leaves((), json.loads(self.text)))

    def restored(self, client: EngineClient, edit: SaveEdit | None = None) -> Step | None:
        """Observe the save, after the edit if there is one. Gives None if its place is missing.

        Raises EngineFailure if the game does not take the save.
        """
        tree = holder = json.loads(self.text)
        if edit:
            try:
                for key in edit.place[:-1]:
                    holder = holder[key]
                holder[edit.place[-1]]
                holder[edit.place[-1]] = json.loads(edit.value)
            except (LookupError, TypeError, ValueError):
                return None
        save = self.exported(json.dumps(tree, separators=(",", ":")))
        instructions = [
            RESUME,
            ("reset", Run(seed=self.seed).sent_seed()),
            ("import", 0, save),
            RESTORE,
            OBSERVE,
        ]
        client.playing = None
        answers = client.ask({"op": "execute", "instructions": instructions}, Executed).answers
        seen = answers[0] if answers else None
        return Step(seen.at, PackedState(seen.vars), seen.offered) if seen else None


def _leaves(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves((*place, key), part)
    else:
        yield place, value
