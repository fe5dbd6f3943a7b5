"""A game that has only the op `play`, as hand-written engines and the first kits do."""

from base64 import b64encode
from functools import partial

from twinstep.state import PackedState
from twinstep_kit.game import game_handlers


def play_handlers(game, **options):
    """The greeting and handlers of `game_handlers`, with `play` in place of `execute`."""
    hello, handlers = game_handlers(game, **options)

    def execute(*instructions):
        return handlers["execute"]({"instructions": instructions})["answers"]

    def play(request):
        masks = 2 ** len(hello["buttons"]) if "buttons" in hello else None
        return {"runs": [*map(partial(_play_run, execute, masks, request), request["runs"])]}

    return hello, {"load": handlers["load"], "play": play}


def _play_run(execute, masks, request, run):
    reset = ("reset", run.get("seed", 1))
    saving = [("save", 0), reset, ("restore", 0)] if request.get("save_restore") else []
    seen, taken, result = execute(("resume",), reset, *saving, ("observe",)), [], {}
    for move in (*run.get("choices", ()), *run.get("picks", ())):
        offered = range(masks) if masks else seen[-1].get("offered") or [""]
        choice = move if isinstance(move, str) else str(offered[move % len(offered)])
        [after] = execute(("take", choice), *saving, ("observe",))
        if after is None:
            result = {"error": {"code": "choice_unavailable"}} if move == choice else {}
            break
        taken.append(choice)
        seen.append(after)
    steps = [
        step | {"vars": PackedState(b64encode(step["vars"]).decode()).flat()}
        for step in (seen if request["steps"] else seen[-1:])
    ]
    return result | {"choices": taken, "steps": steps, "ending": seen[-1].get("ending", "")}
