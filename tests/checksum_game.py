"""A small game with a checksum of its own, whose flaws and hash an engine's options choose."""

from support import python_engine

SOURCE = """
import functools, hashlib, json, zlib
from twinstep_kit import serve_game

FLAWS, HASH, SAVES = {options!r}


def fnv(data):
    return functools.reduce(lambda h, b: (h ^ b) * 16777619 % 2**32, data, 0xABCDEF01)


def crc16(data):
    value = 0xFFFF
    for byte in data:
        x = value >> 8 ^ byte
        x ^= x >> 4
        value = (value << 8 ^ x << 12 ^ x << 5 ^ x) & 0xFFFF
    return value


HASHES = dict(
    fnv=fnv,
    crc=zlib.crc32,
    adler=zlib.adler32,
    crc16=crc16,
    fnv16=lambda data: fnv(data) & 0xFFFF,
    md5=lambda data: hashlib.md5(data).hexdigest(),
    md5_16=lambda data: hashlib.md5(data).hexdigest()[:4],
    java=lambda data: functools.reduce(lambda h, b: (h * 31 + b) % 2**32, data, 0),
    signed=lambda data: (fnv(data) + 2**31) % 2**32 - 2**31,
    constant=lambda data: 7,
)


class Game:
    def load(self, program):
        self.turns = json.loads(program)["turns"]

    def reset(self, seed):
        units = [dict(x=0, hp=9), dict(x=0, hp=9), dict(x=0, hp=9)]
        self.state = dict(turn=0, rng=seed, gold=0, aim=0, units=units, size=8, glow="")
        self.last = None
        self.keep_checksum()

    def choose(self, choice):
        state, self.last = self.state, choice
        state["turn"] += 1
        state["glow"] = choice
        if choice == "dig":
            state["rng"] = state["rng"] * 48271 % 2147483647
            state["gold"] += state["rng"] % 7 + ("rich" in FLAWS and state["turn"] > 2)
        elif choice == "aim":
            state["aim"] += 2 if "drift" in FLAWS and state["turn"] == 2 else 1
        elif choice != "wait":
            unit = state["units"][int(choice[1])]
            unit["x" if choice[0] == "m" else "hp"] += 1
        if state["turn"] % 6 == 0:
            state["gold"] += state["aim"]
        self.keep_checksum()

    def keep_checksum(self):
        if "kept" in FLAWS:
            self.state["kept"] = HASHES[HASH](self.text().encode())

    def text(self):
        state = self.state
        units = ["%d,%d" % (unit["x"], unit["hp"]) for unit in state["units"]]
        parts = dict(turn=state["turn"], rng=state["rng"], gold=state["gold"], aim=state["aim"])
        parts["units"] = ";".join(units[:-1] if "short" in FLAWS else units)
        if "xor" in FLAWS:
            parts["units"] = functools.reduce(lambda h, u: h ^ fnv(u.encode()), units, 0)
        if "sum" in FLAWS:
            parts["units"] = sum(unit["x"] for unit in state["units"]), [u[2:] for u in units]
        if "local" in FLAWS:
            parts["last"] = self.last == "wait"
        separator = "/" if "format" in FLAWS else "|"
        return separator.join(str(part) for name, part in parts.items() if name not in FLAWS)

    def observe(self):
        state, text = dict(self.state), self.text()
        checksum = state.pop("kept") if "kept" in FLAWS else HASHES[HASH](text.encode())
        return dict(
            vars=dict(state, text=text, sum=checksum),
            offered=["wait", "dig", "aim", "m0", "m1", "m2", "h0", "h1"],
            ending="end" if state["turn"] == self.turns else None,
        )


class Saving(Game):
    def save(self):
        return json.dumps(self.state) if SAVES == "text" else json.dumps(self.state).encode()

    def restore(self, saved):
        self.state = json.loads(saved)


serve_game(Saving() if SAVES else Game(), name="mine", family="mine/1")
"""


def mine(folder, name, *flaws, hash="fnv", saves=None):
    """Give the `--engine` value of the game. A flaw that names a field leaves that field out."""
    return python_engine(folder, name, SOURCE.format(options=(flaws, hash, saves)))
