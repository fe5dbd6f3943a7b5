"""Story engines that go wrong in named ways: `python fakes.py FAKE[=ARGUMENT]...`.

A fake is a function marked `@fake` that changes a `Port`. Fakes combine, in the order given.
`fake_engine` gives an `--engine` value, and `fake_handlers` the same engine for use in memory.
A fake that ends, stalls or writes to its process is marked `@process_fake`, and always gets one.
"""

import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

# If this is set, importing the kit takes standard output, where some fakes must write.
os.environ.pop("TWINSTEP_ENGINE", None)

from twinstep_kit import OpError
from twinstep_kit.serve import responder
from twinstep_story import (
    STRATEGIES,
    Minstd,
    RefusedChoice,
    Walk,
    adapter,
    canonical_string,
    choose,
    fnv1a,
    initial_state,
    offered,
)

FAKES = {}
PROCESS_FAKES = set()
BASIS, PRIME = 2166136261, 16777619
FOR_EVER = 600
SLEEPER = [sys.executable, "-S", "-c", f"import time; time.sleep({FOR_EVER})"]


def fake_engine(name, *fakes):
    """The `--engine` value of a story engine with these fakes, which is correct with none."""
    for word in fakes:
        assert word.partition("=")[0] in FAKES, f"there is no fake {word}"
    return f"{name}={shlex.join([sys.executable, __file__, *fakes])}"


STORY_PAIR = ("python", fake_engine("twin"))
"""Two correct story engines, which start more quickly than the real twins."""


def fake_handlers(*fakes, environment=os.environ):
    """That engine's greeting and handlers."""
    port = Port(environment)
    for word in fakes:
        name, _, argument = word.partition("=")
        FAKES[name](port, *([argument] if argument else []))
    return port.hello, port.handlers


def fake(function):
    FAKES[function.__name__] = function
    return function


def process_fake(function):
    PROCESS_FAKES.add(function.__name__)
    return fake(function)


def need_a_process(fakes):
    return any(word.partition("=")[0] in PROCESS_FAKES for word in fakes)


class Port:
    """The Python twin's ops, but playing on the public library in parts that a fake can replace."""

    def __init__(self, environment):
        self.environment = environment
        self.hello = dict(adapter.HELLO)
        self.handlers = dict(adapter.handlers())
        self.handlers.update(
            digest=lambda request: {"digests": [self.digest(text) for text in request["texts"]]},
            play=lambda request: {"runs": [self.run(r, request["steps"]) for r in request["runs"]]},
            sample=self.sample,
        )
        self.wrap_op("load", self.load)
        self.digest, self.canonical = fnv1a, canonical_string
        self.strategies = dict(STRATEGIES)

    def wrap_op(self, op, wrapper):
        """Answer the op with `wrapper(handler, request)`."""
        self.handlers[op] = partial(wrapper, self.handlers[op])

    def wrap(self, part, wrapper):
        """Call `wrapper(part, *arguments)` in place of `take`, `step` or `run`."""
        setattr(self, part, partial(wrapper, getattr(self, part)))

    def load(self, twins_load, request):
        reply = twins_load(request)
        self.story = adapter.load_story(request["program"])
        return reply

    def take(self, state, choice):
        choose(self.story, state, choice.id)

    def step(self, state):
        values = {f"aff.{name}": value for name, value in state.variables.items()}
        for kind, counters in (("flag", state.flags), ("item", state.items)):
            values |= {f"{kind}.{name}": value for name, value in counters.items() if value}
        choices = [choice.id for choice in offered(self.story, state)]
        return {"at": state.node, "vars": values, "offered": choices}

    def run(self, run, every_step):
        state = initial_state(self.story)
        result = {"choices": [], "steps": [self.step(state)]}
        for move in (*run.get("choices", ()), *run.get("picks", ())):
            on_offer = result["steps"][-1]["offered"]
            if not isinstance(move, str):
                if not on_offer:
                    break
                move = on_offer[move % len(on_offer)]
            if move not in on_offer:
                result["error"] = {"code": self.refusal(state, move)}
                break
            self.take(state, self.story.nodes[state.node].choices[move])
            result["choices"].append(move)
            result["steps"].append(self.step(state))
        canonical = self.canonical(state)
        return result | {
            "steps": result["steps"] if every_step else result["steps"][-1:],
            "ending": self.story.nodes[state.node].ending or None,
            "canonical": canonical,
            "digest": self.digest(canonical),
        }

    def refusal(self, state, choice_id):
        try:
            choose(self.story, state, choice_id)
        except RefusedChoice as refusal:
            return refusal.code

    def sample(self, request):
        strategy = self.strategies[request["strategy"]]
        generator, walked = Minstd(request["seed"]), set()
        runs = [[] for _ in range(request["count"])]
        for taken in runs:
            state = initial_state(self.story)
            while len(taken) < request["max_steps"] and (choices := offered(self.story, state)):
                choice = strategy(choices, Walk(state, generator, walked))
                walked.add((state.node, choice.goto))
                self.take(state, choice)
                taken.append(choice.id)
        return {"runs": runs, "next_seed": generator.state}


# Wrong states


def clamp_with(port, clamp):
    def wrongly(take, state, choice):
        sums = {name: state.variables[name] + amount for name, amount in choice.add.items()}
        take(state, choice)
        state.variables.update({name: clamp(value) for name, value in sums.items()})

    port.wrap("take", wrongly)


@fake
def no_upper_clamp(port):
    clamp_with(port, lambda value: max(value, 0))


@fake
def no_lower_clamp(port):
    clamp_with(port, lambda value: min(value, 100))


@fake
def clamps_at_99(port):
    clamp_with(port, lambda value: min(max(value, 0), 99))


@fake
def overflows_to_99(port):
    clamp_with(port, lambda value: 99 if value > 100 else max(value, 0))


@fake
def revoke_takes_one(port):
    def wrongly(take, state, choice):
        held = state.items | choice.grant
        take(state, choice)
        state.items.update({name: max(held.get(name, 0) - 1, 0) for name in choice.revoke})

    port.wrap("take", wrongly)


@fake
def keeps_coin_until(port, mended):
    """A coin is never lost, until the file `mended` exists."""

    def wrongly(take, state, choice):
        coins = state.items.get("coin")
        take(state, choice)
        if coins:
            state.items["coin"] = coins

    if not Path(mended).exists():
        port.wrap("take", wrongly)


@fake
def drifts_at(port, node):
    """Sets `mu` to 1 there. The spec's cases cannot see this unless one has such a node."""

    def wrongly(take, state, choice):
        take(state, choice)
        if state.node == node:
            state.variables["mu"] = 1

    port.wrap("take", wrongly)


@fake
def slips_in_one_state(port, consequence):
    """The choice `a`, when a is 100 and b is 70, gives a `mismatch` or a `crash`."""

    def wrongly(take, state, choice):
        there = state.variables == {"a": 100, "b": 70} and choice.id == "a"
        take(state, choice)
        if there and consequence == "crash":
            sys.exit(3)
        if there:
            state.variables["a"] = 90

    port.wrap("take", wrongly)


@fake
def planted(port):
    """Shows `flag.ghost` in the steps that match the story's own member `fault`.

    That is `{"at": NODE, "vars": {KEY: VALUE}}`, which other engines ignore.
    """
    fault = {}

    def reading(load, request):
        fault.update(json.loads(request["program"])["fault"])
        return load(request)

    def wrongly(show, state):
        step = show(state)
        values = step["vars"]
        if step["at"] == fault["at"] and all(
            values.get(k, 0) == v for k, v in fault["vars"].items()
        ):
            values["flag.ghost"] = 1
        return step

    port.wrap_op("load", reading)
    port.wrap("step", wrongly)


# Wrong choices


@fake
def picks_from_one(port):
    def wrongly(play, run, every_step):
        return play(run | {"picks": [pick + 1 for pick in run.get("picks", ())]}, every_step)

    port.wrap("run", wrongly)


@fake
def refuses(port, choice):
    """Offers the choice, but does not know it when a run names it."""

    def wrongly(play, run, every_step):
        choices = ["none" if asked == choice else asked for asked in run.get("choices", ())]
        return play(run | {"choices": choices}, every_step)

    port.wrap("run", wrongly)


@fake
def swaps_strategy(port, names):
    """`random,greedy` walks greedily when asked for random paths."""
    asked, used = names.split(",")
    port.strategies[asked] = STRATEGIES[used]


# Wrong digests and canonical strings


def digest_of(text, basis=BASIS, prime=PRIME, units=str.encode):
    value = basis
    for unit in units(text):
        value = (value ^ unit) * prime % 2**32
    return value


@fake
def wrong_basis(port):
    port.digest = partial(digest_of, basis=BASIS + 2)


@fake
def basis_skewed_by(port, variable):
    port.digest = partial(digest_of, basis=BASIS + int(port.environment[variable]))


@fake
def wrong_basis_in_first_process(port, marker):
    if is_first_process(marker):
        port.digest = partial(digest_of, basis=1)


@fake
def wrong_prime(port, prime):
    port.digest = partial(digest_of, prime=int(prime))


@fake
def hashes_characters(port):
    port.digest = partial(digest_of, units=lambda text: map(ord, text))


@fake
def constant_digest(port):
    port.digest = lambda text: 1


def order_names_with(port, order):
    def canonical(state):
        variables = [f"{name}={state.variables[name]}" for name in order(state.variables)]
        held = [order([n for n in counts if counts[n]]) for counts in (state.flags, state.items)]
        return "|".join([state.node, *map(",".join, [variables, *held]), ">".join(state.path)])

    port.canonical = canonical


@fake
def unsorted_in_turkish(port):
    if port.environment.get("LC_ALL", "").startswith("tr"):
        order_names_with(port, list)


@fake
def unsorted_in_c_locale(port):
    if port.environment.get("LANGUAGE") == "C":
        order_names_with(port, list)


@fake
def unsorted_after_first_process(port, marker):
    if not is_first_process(marker):
        order_names_with(port, list)


@fake
def seldom_rotates_names(port):
    """Like Go's small maps: the order of insertion, now and then rotated."""
    calls = itertools.count(1)

    def order(names):
        names = list(names)
        return names[1:] + names[:1] if len(names) > 1 and next(calls) % 7 == 0 else names

    order_names_with(port, order)


def is_first_process(marker):
    first = not Path(marker).exists()
    Path(marker).touch()
    return first


# Wrong ops


@fake
def named(port, name):
    port.hello["name"] = name


@fake
def without(port, op):
    del port.handlers[op]


@fake
def empty_reply_to(port, op):
    port.handlers[op] = lambda request: {}


@fake
def three_results_at_most(port):
    port.wrap_op("play", lambda play, request: {"runs": play(request)["runs"][:3]})


# Crashes, hangs and stray output


def hang():
    time.sleep(FOR_EVER)


def fail():
    raise KeyError("oops")


def segfault():
    if sys.platform == "win32":
        import ctypes

        # On a thread that starts at address 1, where ctypes cannot catch it.
        ctypes.windll.kernel32.CreateThread(None, 0, ctypes.c_void_p(1), None, 0, None)
        hang()
    os.kill(os.getpid(), signal.SIGSEGV)


ACTS = {
    "exit": lambda: os._exit(3),
    "exit_0": lambda: os._exit(0),
    "segfault": segfault,
    "raise": fail,
    "hang": hang,
    "say_stuck": lambda: print("stuck", file=sys.stderr, flush=True),
    "half_a_line": lambda: os.write(1, b'{"id":'),
    "debug_line": lambda: os.write(1, b"DEBUG x=1\n"),
    "number_line": lambda: os.write(1, b"42\n"),
    "reply_with_id_0": lambda: os.write(1, b'{"id":0}\n'),
    "flood_stderr": lambda: sys.stderr.write("noise" * 40_000),
}


def act(names):
    """Do some `ACTS`, such as `half_a_line,exit`."""
    for name in names.split(","):
        ACTS[name]()


def after_each_jump(port, misbehave):
    def wrongly(play, run, every_step):
        result = play(run, every_step)
        if "jump" in result["choices"]:
            print("last words", file=sys.stderr, flush=True)
            misbehave(result)
        return result

    port.wrap("run", wrongly)


@process_fake
def on_jump(port, acts):
    after_each_jump(port, lambda result: act(acts))


@fake
def digest_as_text_on_jump(port):
    after_each_jump(port, lambda result: result.update(digest=str(result["digest"])))


@fake
def boolean_value_on_jump(port):
    after_each_jump(port, lambda result: result["steps"][0]["vars"].update({"aff.mu": True}))


@process_fake
def on_second_choice(port, acts):
    def wrongly(take, state, choice):
        if len(state.path) > 1:
            act(acts)
        take(state, choice)

    port.wrap("take", wrongly)


@process_fake
def on_invalid_story(port, acts):
    def wrongly(validate, request):
        try:
            return validate(request)
        except OpError:
            act(acts)

    port.wrap_op("validate", wrongly)


@process_fake
def exits_at_ending(port, ending):
    def wrongly(play, run, every_step):
        result = play(run, every_step)
        if result["ending"] == ending:
            act("exit")
        return result

    port.wrap("run", wrongly)


@process_fake
def exits_in_c_locale(port):
    if port.environment.get("LANGUAGE") == "C":
        sys.exit("no C locale here")


@process_fake
def exits_on_prng_with_markup(port):
    port.handlers["prng"] = lambda request: sys.exit("\x1b[2J\x00]]></failure>[red]")


def before_each_run(port, action):
    def delayed(play, run, every_step):
        action()
        return play(run, every_step)

    port.wrap("run", delayed)


@process_fake
def hangs_after_making(port, marker):
    before_each_run(port, lambda: (Path(marker).touch(), hang()))


# Other processes


def append(log, text):
    with Path(log).open("a") as file:
        file.write(text)


@fake
def logs_each_start(port, log):
    append(log, "x")


@process_fake
def has_a_stubborn_child(port, log):
    """Both ignore SIGTERM, and both their process ids go in the log."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(SLEEPER)
    append(log, f"{os.getpid()} {child.pid}\n")


@process_fake
def leaves_an_orphan(port, log):
    start = f"import subprocess as s; print(s.Popen({SLEEPER}, stdout=s.DEVNULL).pid)"
    append(log, subprocess.check_output([sys.executable, "-S", "-c", start], text=True))


@process_fake
def interrupts_on_loading(port, word):
    """Sends Ctrl-C to the process that started it, when a program holds the word."""

    def interrupting(load, request):
        if word in request["program"]:
            os.kill(os.getppid(), signal.SIGINT)
            hang()
        return load(request)

    port.wrap_op("load", interrupting)


@process_fake
def waits_for_its_worker_to_die(port, argument):
    """Takes `HARNESS_PID,LOG`. On its hundredth run in a worker, it logs that worker and waits."""
    harness, log = argument.split(",", 1)
    runs = itertools.count()

    def stall():
        parent = os.getppid()
        if next(runs) == 100 and parent != int(harness) and not Path(log).exists():
            append(log, f"{parent}\n")
            while os.getppid() == parent:
                time.sleep(0.05)

    before_each_run(port, stall)


if __name__ == "__main__":
    respond = responder(*fake_handlers(*sys.argv[1:]))
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(respond(line))
        sys.stdout.buffer.flush()
