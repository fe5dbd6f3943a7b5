"""The replies to the ops that only story engines have."""

from msgspec import field

from ...engines.replies import Hello, Played, Reply


class Digests(Reply):
    digests: list[int] = field(default_factory=list)


class Draws(Reply):
    draws: list[int] = field(default_factory=list)


class Sampled(Reply):
    runs: list[list[str]] = field(default_factory=list)
    next_seed: int | None = None


REPLY_TYPES: dict[str, type[Reply]] = {
    "hello": Hello,
    "digest": Digests,
    "prng": Draws,
    "load": Reply,
    "play": Played,
    "sample": Sampled,
    "validate": Reply,
}
