"""The kit suite. Every expected value follows from spec/execute.md and spec/kit-game.md."""

import json
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from msgspec import Raw
from msgspec.msgpack import Ext

from ...engines.client import EngineClient, EngineFailure
from ...engines.pool import EnginePool
from ...engines.replies import Reply
from ...engines.spec import HOSTS
from ...engines.tcp import Tcp
from ...model.runs import MAX_SEED
from ...suite import handshake
from ...suite.case import Attempt, Case, Suite
from .session import Outcome, Seen, Session, Stopped, WrongAnswer

RUNGS: dict[str, tuple[str, ...]] = {
    "handshake": (),
    "game": ("handshake",),
    "stopping": ("game",),
    "values": ("game",),
    "marks": ("game",),
    "buttons": ("game",),
    "inputs": ("game",),
    "encodings": ("inputs",),
    "saves": ("stopping", "buttons", "inputs"),
    "functions": ("inputs",),
    "tcp": ("game",),
}
AWKWARD_TEXT = '"\\/ \0\b\t\n\f\r\x1f\x7f é\u0085\u2028\u2029\ufeff\uffff😀 <&> \\u0041'
# Either side of each length at which a string, list, map or array changes its encoding.
LENGTHS = (0, 1, 2, 3, 4, 8, 15, 16, 17, 31, 32, 255, 256, 65_535, 65_536)
WIDE_INTEGER, UINT8_ARRAY = 0, 2
RESUME = ("resume",)

Probe = Callable[[Session], None]

_cases: list[Case] = []
"""In the order of this file, which is that of the rungs."""


class KitSuite(Suite):
    family = "kit/1"
    rungs = RUNGS

    def cases(self) -> list[Case]:
        return [*handshake.CASES, *_cases, TCP]


def case(
    name: str, rules: str, catches: str, variant: str = "listed", advisory: bool = False
) -> Callable[[Probe], None]:
    def register(probe: Probe) -> None:
        def attempt(pool: EnginePool) -> Attempt:
            game = Session(pool.client, variant)
            try:
                game.load()
                probe(game)
            except EngineFailure as failure:
                answer = failure if isinstance(failure, WrongAnswer) else None
                return Attempt(failure.finding.but(detail=game.detail()), answer)
            return Attempt()

        needs = ("load", "execute")
        _cases.append(Case(name, tuple(rules.split()), catches, attempt, needs, advisory))

    return register


def take(choice: str) -> tuple[str, str]:
    return ("take", choice)


def call(function: str, *arguments: Any) -> tuple[str, str]:
    return take(json.dumps([function, arguments]))


def greets(game: Session, family: str, features: list[str]) -> None:
    hello = game.client.hello
    known = {"save_restore", "masks", "inputs"}.intersection(hello.features)
    game.expect("hello.family", family, hello.family)
    game.expect("hello.version", "1", hello.version)
    game.expect("hello.features", features, sorted(known))


def echoes(game: Session, *texts: str) -> None:
    """Each JSON text must come back as the value that it spells."""
    for text in texts:
        game.sent.clear()
        game.start(take(text), Seen("input", 1, shown=json.loads(text)))


def refused(game: Session, request: dict[str, Any]) -> str | None:
    error = game.client.request(request, Reply).error
    return error.code if error else None


def fails(game: Session, *instructions: tuple[Any, ...]) -> None:
    """The instructions must be answered with `engine_error`."""
    game.sent += [RESUME, *instructions]
    code = refused(game, {"op": "execute", "instructions": [RESUME, *instructions]})
    game.expect("error.code", "engine_error", code)


@case("game/hello", "protocol.hello execute.saves", "Listing a feature wrongly, or no version.")
def _(game: Session) -> None:
    greets(game, "kit/1", ["save_restore"])


@case("game/reset", "execute.answers execute.observation", "A seed that is lost or narrowed.")
def _(game: Session) -> None:
    game.start(Seen("start"))
    game.start(take("add"), ("reset", MAX_SEED), Seen("start", seed=MAX_SEED))


@case("game/wide-seeds", "execute.wide-seeds", "A wide seed that is rounded, or cut to fit.")
def _(game: Session) -> None:
    if "wide_seeds" not in game.client.hello.features:
        return
    game.start(("reset", "0"), Seen("start", seed=0))
    for seed in (2**31 - 1, 2**32 - 1, 2**32, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1, -1, -(2**63)):
        game.sent.append(reset := ("reset", str(seed)))
        reply = game.client.request({"op": "execute", "instructions": [reset]}, Reply)
        if reply.error is None:
            game.play(Seen("start", seed=seed))
        elif str(seed) not in reply.error.message:
            game.expect("error.message", f"one that names the seed {seed}", reply.error.message)


@case("game/answers", "execute.answers", "Answering an instruction that has no answer.")
def _(game: Session) -> None:
    game.start()
    game.start(take("add"), take("add"), Seen("add", 2), take("add"), Seen("add", 3))


@case("game/state-is-kept", "execute.answers", "Starting afresh with each request.")
def _(game: Session) -> None:
    game.start(take("add"), seed=7)
    game.play(take("add"), Seen("add", 2, seed=7))


@case("game/picks", "execute.answers execute.choices", "A pick that is not taken mod the count.")
def _(game: Session) -> None:
    game.start(Seen("start"), ("pick", 0), Seen("add", 1), ("pick", 10), Seen("add", 2))
    game.play(("pick", 2**31 - 1), Seen("deep", 2, shown=[0]), ("pick", 18), Seen("wait", 2))


@case("game/observe-on-request", "execute.observe-on-request", "Observing unasked, or caching it.")
def _(game: Session) -> None:
    game.start(take("add"), take("add"), Seen("add", 2, looks=1), Seen("add", 2, looks=2))
    game.play(("pick", 0), take("add"), RESUME, Seen("add", 4, looks=3))


@case("game/ending", "execute.observation", "Offering choices after the ending.")
def _(game: Session) -> None:
    game.start(take("end"), Seen("end"))


@case("game/empty-at", "execute.observation", "Making up a place when `at` is empty.")
def _(game: Session) -> None:
    game.start(take(""), Seen(""))


@case("game/text", "execute.observation protocol.lines", "JSON text that is escaped wrongly.")
def _(game: Session) -> None:
    game.load(AWKWARD_TEXT)
    game.start(take("add"), Seen("add", 1))
    game.program += "/"
    escaped = json.dumps(game.program).replace("/", "\\/")
    game.client.ask({"op": "load", "program": Raw(escaped)}, Reply)
    game.start(take("add"), Seen("add", 1))


@case("game/load-fails", "execute.answers load.replaces", "Dying of a program that does not load.")
def _(game: Session) -> None:
    code = refused(game, {"op": "load", "program": "refuse"})
    game.expect("load", "an error", "an error" if code else "no error")
    game.load("another")
    game.start(Seen("start"))


@case("game/throws", "execute.answers", "Dying with the game, or hiding that it threw.")
def _(game: Session) -> None:
    game.load(AWKWARD_TEXT)
    fails(game, ("reset", 1), ("observe",), take("throw"), ("observe",))
    game.start(Seen("start"), take("add"), Seen("add", 1))


@case("game/many-steps", "execute.answers protocol.lines", "A reply buffer of a fixed size.")
def _(game: Session) -> None:
    game.start(*(line for n in range(1, 1_001) for line in (take("add"), Seen("add", n))))


@case("game/prints", "protocol.lines", "Letting the game's prints into the replies.", advisory=True)
def _(game: Session) -> None:
    try:
        game.start(take("print"), Seen("print"))
        handshake.exits(game.client)  # A print that was held in a buffer comes out now.
    finally:
        game.client.restart()


@case("stopping/not-offered", "execute.stop", "Taking a choice that is not on offer.")
def _(game: Session) -> None:
    for choice in ("fly", "ADD", "ad", ""):
        game.start(Seen("start"), take(choice), Stopped(), RESUME, Seen("start"))


@case("stopping/ending", "execute.stop", "Playing on after the ending.")
def _(game: Session) -> None:
    for move in (take("add"), ("pick", 0)):
        game.start(take("end"), Seen("end"), Seen("end"), move, Stopped(), RESUME, Seen("end"))


@case("stopping/nothing-offered", "execute.stop", "A pick mod zero.")
def _(game: Session) -> None:
    game.start(take("wait"), Seen("wait"), ("pick", 3), Stopped(), RESUME, Seen("wait"))


@case("stopping/across-requests", "execute.stop", "Forgetting, between requests, what was seen.")
def _(game: Session) -> None:
    game.start(Seen("start"))
    game.play(take("fly"))
    game.play(Stopped(), take("add"), ("pick", 0), ("reset", 9), Stopped())
    game.play(RESUME, Seen("start"))


@case("stopping/nothing-in-hand", "execute.stop", "Judging a choice by an old observation.")
def _(game: Session) -> None:
    game.start(Seen("start"), take("add"), take("fly"), Seen("fly", 1))
    game.play(("pick", 0), take("swim"), Seen("swim", 2))
    game.play(take("end"), Seen("end", 2), ("reset", 1), take("fly"), Seen("fly"))


@case("values/types", "execute.packed", "A type that is packed as another, or loses bits.")
def _(game: Session) -> None:
    single = 13421773 / 2**27
    shown: dict[str, Any] = {
        "null": None,
        "true": True,
        "false": False,
        "floats": [1.0, -0.0, math.inf, -math.inf, math.nan],
        "single": single,
        "wide": [Ext(WIDE_INTEGER, b"%d" % wide) for wide in (2**64, -(2**63) - 1)],
        "float32": [single, -0.0],
        "float64": [0.1, -0.0],
    }
    for bits in (8, 16, 32, 64):
        shown[f"int{bits}"] = [-(2 ** (bits - 1)), 1, 2 ** (bits - 1) - 1]
        shown[f"uint{bits}"] = [0, 1, 2**bits - 1]
    game.start(take("values"), Seen("values", shown=shown))


@case("values/array-lengths", "execute.packed", "A wrong header for an ext of some length.")
def _(game: Session) -> None:
    for length in LENGTHS:
        shown = Ext(UINT8_ARRAY, bytes(i % 256 for i in range(length)))
        seen = Seen("bytes", seed=length + 1, shown=shown)
        game.sent.clear()
        game.start(take("bytes"), seen, seed=length + 1)


@case("values/string-lengths", "execute.packed", "A wrong header, or counting characters.")
def _(game: Session) -> None:
    for length in LENGTHS:
        game.load("é" * (length // 2) + "x" * (length % 2))
        game.sent.clear()
        game.start(Seen("start"))


@case("values/depth", "execute.packed", "A limit on nesting that is below 200.")
def _(game: Session) -> None:
    shown = json.loads("[" * 199 + "0" + "]" * 199)
    game.start(take("deep"), Seen("deep", seed=199, shown=shown), seed=199)


@case("values/too-deep", "execute.packed", "Cutting a value short, or dying of it.")
def _(game: Session) -> None:
    fails(game, ("reset", 200), take("deep"), ("observe",))
    game.start(Seen("start"))


@case("marks/off", "execute.marks", "Recording marks that nobody asked for.")
def _(game: Session) -> None:
    game.start(take("add"), Seen("add", 1, marks=[("add", 1)]), marks=True)
    game.start(take("add"), take("marks"), Seen("marks", 1))


@case("marks/since-last", "execute.marks", "Marks that are lost, repeated or out of order.")
def _(game: Session) -> None:
    made = [("add", 1), ("first", 1), ("second", [0.5, 1.5]), ("observe", 2)]
    game.start(Seen("start"), take("add"), marks=True)
    game.play(take("marks"), Seen("marks", 1, marks=made), marks=True)
    game.play(take("wait"), Seen("wait", 1), marks=True)


@case("marks/resume", "execute.marks", "Keeping the last run's marks, or losing them at a reset.")
def _(game: Session) -> None:
    game.start(take("add"), RESUME, Seen("add", 1), marks=True)
    game.play(take("add"), ("reset", 1), Seen("start", marks=[("add", 1)]), marks=True)


@case("marks/frames", "execute.marks", "A first frame that is in the kit, not at the caller.")
def _(game: Session) -> None:
    made = [("first", 0), ("second", [0.5, 1.5]), ("observe", 1)]
    [seen] = game.start(take("marks"), Seen("marks", marks=made), marks=True)
    places = [mark.frames[0] for mark in seen.marks or ()][:2]
    (file, _, line), (other_file, _, later_line) = (place.rpartition(":") for place in places)
    if file != other_file or int(line) >= int(later_line):
        game.expect("frames[0] of the first two marks", "two lines of one file, in order", places)


@case("marks/limit", "execute.marks", "Keeping more than the first 10,000 marks, or fewer.")
def _(game: Session) -> None:
    flood = Seen("flood", marks=[("flood", i) for i in range(10_000)])
    game.start(take("flood"), flood, take("add"), Seen("add", 1, marks=[("add", 1)]), marks=True)


@case("buttons/hello", "execute.choices", "Not listing the buttons.", "buttons")
def _(game: Session) -> None:
    greets(game, "kit/1", ["masks", "save_restore"])
    game.expect("hello.buttons", list("abcdefghijklmnop"), game.client.hello.buttons)


@case(
    "buttons/masks",
    "execute.choices execute.observation",
    "A narrow mask, or passing on what the game offers.",
    "buttons",
)
def _(game: Session) -> None:
    game.start(Seen("start"), take("10"), Seen("add", 10), take("65535"), Seen("add", 65_545))


@case("buttons/ending", "execute.stop", "Playing on after the ending.", "buttons")
def _(game: Session) -> None:
    game.start(take("0"), Seen("end"), take("1"), Stopped(), RESUME, Seen("end"))


@case("inputs/hello", "execute.choices", "Not listing the schema, as a JSON object.", "inputs")
def _(game: Session) -> None:
    greets(game, "kit/1", ["inputs", "save_restore"])
    game.expect("hello.inputs", {"title": "anything"}, game.client.hello.inputs)


@case("inputs/values", "execute.choices", "Handing `choose` the text, not the value.", "inputs")
def _(game: Session) -> None:
    echoes(
        game, "null", "true", "false", "7", '"7"', "[]", "{}", '{"aim":[1,{"x":-2.5}],"go":true}'
    )
    game.play(take(' { "a" : [ 1 , 2 ] } '), Seen("input", 2, shown={"a": [1, 2]}))


@case("inputs/text", "execute.choices", "Reading escapes or odd keys wrongly.", "inputs")
def _(game: Session) -> None:
    keys = dict.fromkeys(["", "__proto__", "a.b", "A", "a", "1234567890123456789", AWKWARD_TEXT], 1)
    for value in (AWKWARD_TEXT, keys):
        echoes(game, json.dumps(value), json.dumps(value, ensure_ascii=False))


@case("inputs/floats", "execute.choices", "A float that is not read exactly.", "inputs")
def _(game: Session) -> None:
    echoes(game, "-0.0", "0.30000000000000004", "1e-7", "-1.5E+300", "1e18", "9007199254740992.0")
    echoes(game, "5e-324", "2.2250738585072011e-308", "1.7976931348623157e308")
    # Mono's parser, like many, rounds some of these the wrong way.
    echoes(game, json.dumps([0.0867874583475663, *(n / 9973 for n in range(1, 9973, 5))]))


@case("inputs/wide-integers", "execute.choices", "Reading integers as floats.", "inputs")
def _(game: Session) -> None:
    echoes(game, *map(str, (2**53, 2**53 + 1, -(2**53) - 1, -(2**63), 2**63, 2**64 - 1)))


@case("encodings/integers", "execute.packed", "An encoding that is too narrow.", "inputs")
def _(game: Session) -> None:
    edges = [sign * 2**bits for bits in (0, 5, 7, 8, 15, 16, 31, 32) for sign in (1, -1)]
    echoes(game, json.dumps([edge + step for edge in edges for step in (-1, 0, 1)]))


@case("encodings/lists", "execute.packed", "A wrong header for a list of some length.", "inputs")
def _(game: Session) -> None:
    echoes(game, *(json.dumps([True] * length) for length in LENGTHS))


@case("encodings/maps", "execute.packed", "A wrong header for a map of some size.", "inputs")
def _(game: Session) -> None:
    echoes(game, *(json.dumps({f"{n:x}": 0 for n in range(size)}) for size in LENGTHS))


@case("saves/slots", "execute.saves", "Having one slot, or using up a save.")
def _(game: Session) -> None:
    game.start(("save", 0), take("add"), ("save", 8), take("add"), ("save", 1), ("save", 0))
    for slot, total in ((8, 1), (0, 2), (8, 1), (1, 2)):
        game.start(("restore", slot), Seen("restored", total), take("add"))


@case(
    "saves/no-reset",
    "execute.saves execute.observe-on-request",
    "Resetting or observing for a save or a restore.",
)
def _(game: Session) -> None:
    game.start(take("add"), ("save", 0), Seen("add", 1, seed=5, looks=1), seed=5)
    game.play(("restore", 0), Seen("restored", 1, seed=5, looks=2))


@case("saves/observation", "execute.stop", "Forgetting what was seen at a save, not at a restore.")
def _(game: Session) -> None:
    game.start(("save", 0), take("end"), Seen("end"), ("restore", 0), take("fly"), Seen("fly"))
    game.play(("save", 0), take("swim"), Stopped())


@case("saves/stopped", "execute.stop", "Saving, restoring or exporting while stopped.")
def _(game: Session) -> None:
    game.start(("save", 0), take("add"), ("save", 1), take("add"), Seen("add", 2))
    one = game.export(1)
    game.play(take("fly"), ("save", 0), ("import", 0, one), ("restore", 1), Stopped(("export", 1)))
    game.play(Stopped(("export", 7)), RESUME, Seen("add", 2), ("restore", 0), Seen("restored"))


def _moves_to_another_process(game: Session, choice: str, total: int) -> None:
    game.start(take(choice), ("save", 2), take(choice))
    save = game.export(2)
    game.expect("answers[0].save", "a value", "null" if save is None else "a value")
    game.restart()
    game.start(("import", 3, save), Seen("start"), ("restore", 3), Seen("restored", total))


@case("saves/export-text", "execute.saves", "A text that does not survive export and import.")
def _(game: Session) -> None:
    _moves_to_another_process(game, "add", 1)


@case("saves/export-bytes", "execute.saves", "Exporting bytes as if they were text.", "buttons")
def _(game: Session) -> None:
    for mask in (1, 12, 123):  # Each length needs another padding in base64.
        _moves_to_another_process(game, str(mask), mask)


@case("saves/no-copy", "execute.saves", "Copying a save, which hides shared state.", "inputs")
def _(game: Session) -> None:
    game.start(("save", 0), take("1"), ("restore", 0), Seen("restored", 1))


@case("saves/export-other", "execute.saves", "Exporting a save of another type.", "inputs")
def _(game: Session) -> None:
    game.start(("save", 0))
    game.expect("answers[0].save", None, game.export(0))


@case("functions/hello", "execute.functions", "Not listing the functions.", "functions")
def _(game: Session) -> None:
    hello, names = game.client.hello, ["echo", "nothing", "refuse", "subtract", "throw"]
    greets(game, "functions/1", ["inputs"])
    game.expect("hello.inputs", {}, hello.inputs)
    game.expect("hello.functions", names, sorted(hello.functions))


@case("functions/results", "execute.functions", "Arguments or results that change.", "functions")
def _(game: Session) -> None:
    game.load("refuse")
    game.start(Outcome({}), call("subtract", 2, 2**40), Outcome({"result": 2 - 2**40}))
    game.play(call("nothing"), Outcome({"result": None}), ("reset", 1), Outcome({}))
    for value in (None, -0.0, 2**64 - 1, AWKWARD_TEXT, [[1], {"a": False}]):
        game.play(call("echo", value), Outcome({"result": value}))


@case("functions/threw", "execute.functions", "Treating a throw as a crash.", "functions")
def _(game: Session) -> None:
    for name in ("throw", "refuse"):
        game.start(call("echo", 1), call(name), Outcome({"threw": True}))
        game.play(call("echo", 2), Outcome({"result": 2}))


@case("functions/unknown", "execute.functions", "Taking a missing name for a throw.", "functions")
def _(game: Session) -> None:
    fails(game, ("reset", 1), call("absent"), ("observe",))
    game.start(call("echo", 1), Outcome({"result": 1}))


def _over_tcp(pool: EnginePool) -> Attempt:
    if pool.client.spec.command[0] in HOSTS:
        return Attempt(unsupported="as its host has no TCP")
    spec = replace(pool.client.spec, transport=Tcp)
    with closing(EngineClient(spec, pool.client.timeout)) as client:
        client.transport()
        game = Session(client, "listed")
        game.load(AWKWARD_TEXT * 10_000)  # So that a line comes in many pieces.
        game.start(take("print"), take("add"), Seen("add", 1))
        handshake.exits(client)
    return Attempt()


TCP = Case(
    "tcp/connects",
    ("execute.tcp",),
    "Ignoring TWINSTEP_PORT, or serving on once the connection has closed.",
    _over_tcp,
    ("load", "execute"),
)
