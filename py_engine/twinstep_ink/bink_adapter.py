"""bink behind the kit. It reports just what `ts_engine/src/ink/adapter.ts` does for inkjs."""

import json
import os
import re
import sys
from collections import Counter
from importlib.metadata import version
from typing import Any

from bink.story import Story  # type: ignore[import-untyped]
from bink.value import InkList  # type: ignore[import-untyped]

from twinstep_kit import OpError, serve_game

from .compiled import Compiled, place_of

Saved = tuple[str, list[str], str, list[str], bool]

ENTER = "->"
MAX_ENTRIES = 5
DRAWS = 65_536


class Bink:
    state: dict[str, Any]
    errors: list[str]
    lines: list[str]
    last_place: str
    taken: list[str]
    failed: bool

    def load(self, program: str) -> None:
        self.story = Story(program)
        self.story.set_allow_external_function_fallbacks(True)
        self.story.set_error_handler(self._note_problem)
        self.compiled = Compiled(program)
        if names := self.compiled.without_fallback:
            raise ValueError(
                f"no fallback for EXTERNAL {', '.join(names)}; add an ink function of the same"
                f" name and parameters, as in `=== function {names[0]}(...)`"
            )

    def reset(self, seed: int) -> None:
        self.errors, self.taken = [], []
        self.story.reset_state()
        # bink has no call that seeds a story.
        self.story.load_state(json.dumps(json.loads(self.story.save_state()) | {"storySeed": seed}))
        if self.compiled.aligned:
            self.story.set_variable("~shuffle", seed % DRAWS)
            self.story.set_variable("~draw", seed % DRAWS)
        self._play_on("", {})

    def choose(self, choice: str) -> None:
        visits = self.state["visitCounts"]
        self.taken = [*self.taken, choice] if self.compiled.entries else []
        if choice.startswith(ENTER):
            self.story.choose_path_string(choice.removeprefix(ENTER))
        else:
            self.story.choose_choice_index(self._choices()[choice])
        self._play_on(choice.removeprefix(ENTER), visits)

    def observe(self) -> dict[str, Any]:
        indices, choices, output = self._choices(), self.story.choices, list(self.lines)
        ids, labels = [*indices], [*choices]
        offered = ids + self._entries(ids)
        for index in indices.values():
            output.append(f"choice: {labels[index]}")
            output += [f"choice tag: {tag}" for tag in choices.get_tags(index)]
        return {
            "at": place_of(ids[0]) if ids else self.last_place,
            "vars": {
                **{name: self._global(name) for name in self.compiled.globals},
                **{f"~visits.{path}": n for path, n in self.state["visitCounts"].items()},
                **{f"~seen.{path}": turn for path, turn in self.state["turnIndices"].items()},
                "~turn": self.state["turnIdx"],
            },
            "offered": offered,
            "output": output,
            "ending": None if offered else self.last_place,
        }

    def save(self) -> Saved:
        return self.story.save_state(), self.lines, self.last_place, self.taken, self.failed

    def restore(self, saved: Saved) -> None:
        state, self.lines, self.last_place, self.taken, self.failed = saved
        self.story.load_state(state)
        self.state = json.loads(self.story.save_state())

    def _play_on(self, choice: str, visits_before: dict[str, int]) -> None:
        """Play up to the next choice, and work out the name of the ending in case there is none."""
        self.lines = []
        while not self.errors and self.story.can_continue():
            try:
                self.lines.append(f"text: {self.story.cont()}")
            except RuntimeError as error:
                # With no traceback, which would push a panic's cause out of the log's tail.
                raise OpError(
                    "engine_error", self.errors[0] if self.errors else str(error)
                ) from None
            self.lines += [f"tag: {tag}" for tag in self.story.tags]
        # Visit counts, the paths of choices and divert values are to be had from a save alone.
        self.state = json.loads(self.story.save_state())
        visits = self.state["visitCounts"]
        entered = [
            p for p in self.compiled.places_that_end if visits.get(p) != visits_before.get(p)
        ]
        self.last_place = "+".join(entered) or place_of(choice)
        self.failed = bool(self.errors)
        if self.failed:
            self.last_place = f"error in {place_of(choice)}: {_gist(self.errors[0])}"

    def _entries(self, ids: list[str]) -> list[str]:
        """On offer at the start, and whenever the story stops."""
        entered = [choice for choice in self.taken if choice.startswith(ENTER)]
        if self.failed or (ids and self.taken) or len(entered) >= MAX_ENTRIES:
            return []
        return [ENTER + place for place in self.compiled.entries if ENTER + place not in entered]

    def _note_problem(self, message: str, is_error: bool) -> None:
        if is_error:
            self.errors.append(message)
        else:
            print(message, file=sys.stderr)

    def _choices(self) -> dict[str, int]:
        """The id of each choice on offer, and bink's index for it."""
        if self.failed:
            return {}
        choices = self.state["flows"][self.state["currentFlowName"]]["currentChoices"]
        # The save also lists fallback choices, and does not mark them.
        count = len(self.story.choices)
        if len(choices) != count:
            choices = [c for c in choices if not self.compiled.is_fallback(c["originalChoicePath"])]
        if len(choices) != count:
            raise RuntimeError(f"bink offers {count} choices, but its save holds {len(choices)}")
        ids, seen = {}, Counter[str]()
        for index, choice in enumerate(choices):
            if self.compiled.aligned and self.compiled.is_fallback(choice["originalChoicePath"]):
                continue  # A restore has made it visible.
            path = choice["targetPath"]
            seen[path] += 1
            ids[path if seen[path] == 1 else f"{path}:{seen[path]}"] = index
        return ids

    def _global(self, name: str) -> object:
        # A save leaves out a global that has its initial value.
        token = self.state["variablesState"].get(name, self.compiled.globals[name])
        if isinstance(token, dict) and "^->" in token:
            return {"divert": token["^->"]}
        value = self.story.get_variable(name)
        if isinstance(value, InkList):
            return {"list": ", ".join(sorted(f"{item}={n}" for item, n in value.items))}
        return value


def _gist(error: str) -> str:
    """Its first sentence, without the position, which each runtime words in its own way."""
    text = re.sub(r"^RUNTIME ERROR: (\(.*?\): |'.*?' line \d+: )?", "", error)
    return re.split(r"\.(?: |$)", text)[0]


if __name__ == "__main__":
    # A backtrace would push a panic's cause out of the log's tail.
    os.environ["RUST_BACKTRACE"] = "0"
    serve_game(Bink(), name="bink", family="ink/1", version=version("bink"))
