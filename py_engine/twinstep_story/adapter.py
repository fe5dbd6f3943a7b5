"""The story engine behind the protocol: `python -m twinstep_story.adapter`."""

import gc
import json
from dataclasses import fields

from twinstep_kit import Message, OpError, serve
from twinstep_kit.serve import Handlers

from .canonical import canonical_string
from .digest import fnv1a
from .prng import Minstd
from .state import RefusedChoice, State, choose, initial_state, offered, take
from .story import Choice, Story, load_story
from .strategies import STRATEGIES, sample
from .validate import InvalidStory

HELLO = {"name": "python", "version": "0.1.0", "family": "story/1", "features": ["save_restore"]}


class Keys(dict[str, str]):
    """Each name's key in a step. They are kept, since building them anew is a large cost."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, self.prefix + name)


AFF_KEYS, FLAG_KEYS, ITEM_KEYS = Keys("aff."), Keys("flag."), Keys("item.")


class Adapter:
    story: Story

    def digest(self, request: Message) -> Message:
        return {"digests": [fnv1a(text) for text in request["texts"]]}

    def prng(self, request: Message) -> Message:
        generator = Minstd(request["seed"])
        return {"draws": [generator.draw() for _ in range(request["count"])]}

    def load(self, request: Message) -> Message:
        self.story = _read_program(request)
        return {}

    def validate(self, request: Message) -> Message:
        _read_program(request)
        return {}

    def play(self, request: Message) -> Message:
        every_step, save_restore = request["steps"], request.get("save_restore", False)
        return {"runs": [_play(self.story, r, every_step, save_restore) for r in request["runs"]]}

    def sample(self, request: Message) -> Message:
        generator = Minstd(request["seed"])
        strategy = STRATEGIES[request["strategy"]]
        paths = sample(self.story, strategy, request["count"], generator, request["max_steps"])
        runs = [choices for choices, _ in paths]
        return {"runs": runs, "next_seed": generator.state}


def _read_program(request: Message) -> Story:
    try:
        return load_story(request["program"])
    except InvalidStory as error:
        raise OpError("invalid_story", str(error)) from error


def _play(story: Story, run: Message, every_step: bool, save_restore: bool) -> Message:
    state = initial_state(story)
    if save_restore:
        state = _through_a_save(state)
    taken: list[str] = []
    choices = offered(story, state)
    steps = [_step(state, choices)] if every_step else []
    error: Message = {}
    for move in (*run.get("choices", ()), *run.get("picks", ())):
        if isinstance(move, str):
            try:
                choose(story, state, move)
            except RefusedChoice as refusal:
                error = {"error": {"code": refusal.code}}
                break
            taken.append(move)
        elif choices:
            choice = choices[move % len(choices)]
            take(state, choice)
            taken.append(choice.id)
        else:
            break
        if save_restore:
            state = _through_a_save(state)
        choices = offered(story, state)
        if every_step:
            steps.append(_step(state, choices))
    canonical = canonical_string(state)
    return {
        "choices": taken,
        "ending": story.nodes[state.node].ending or None,
        "canonical": canonical,
        "digest": fnv1a(canonical),
        "steps": steps or [_step(state, choices)],
        **error,
    }


def _step(state: State, choices: list[Choice]) -> Message:
    values = {}
    for name, value in state.variables.items():
        values[AFF_KEYS[name]] = value
    for name, value in state.flags.items():
        if value:
            values[FLAG_KEYS[name]] = value
    for name, value in state.items.items():
        if value:
            values[ITEM_KEYS[name]] = value
    return {"at": state.node, "vars": values, "offered": [choice.id for choice in choices]}


def _through_a_save(state: State) -> State:
    saved = json.dumps({field.name: getattr(state, field.name) for field in fields(state)})
    return State(**json.loads(saved))


def handlers() -> Handlers:
    """The ops of a new engine, which has no story loaded."""
    adapter = Adapter()
    ops = ("digest", "prng", "load", "play", "sample", "validate")
    return {op: getattr(adapter, op) for op in ops}


def main() -> None:
    gc.set_threshold(500_000)  # Frequent collections make a large story load slower than linearly.
    serve(HELLO, handlers())


if __name__ == "__main__":
    main()
