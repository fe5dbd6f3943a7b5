"""The cases for counts, lengths and sums that the spec leaves unbounded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ....engines.pool import EnginePool
from ....suite.case import Attempt, Case
from . import large_stories as build
from .exchanges import Entry, Exchange

PAST_8_BITS, PAST_16_BITS = 300, 66_000
# These cases test sizes and not speed, so a large one has this many times the timeout.
PATIENCE = 6

PLAY, SAMPLE = ("load", "play"), ("load", "sample")
BOTH, SAVE = (*PLAY, "sample"), (*PLAY, "save_restore")


@dataclass(frozen=True)
class _Quantity:
    name: str
    rule: str
    what: str
    generate: Callable[[int], build.Generated]
    needs: tuple[str, ...] = PLAY
    sizes: tuple[int, ...] = (PAST_8_BITS, PAST_16_BITS)

    def case(self, size: int) -> Case:
        catches = f"A fixed buffer or a narrow integer: it has {size:,} {self.what}."
        attempt = partial(_attempt, self.generate, size)
        return Case(f"sizes/{self.name}-{size}", (self.rule,), catches, attempt, self.needs)


def _attempt(
    generate: Callable[[int], build.Generated], size: int, pool: EnginePool, diagnosed: bool = False
) -> Attempt:
    generated, client, attempt = generate(size), pool.client, Attempt()
    timeout = client.timeout
    client.timeout *= PATIENCE if size > PAST_8_BITS else 1
    try:
        for number, (request, reply) in enumerate(generated.questions):
            entry = Entry(name="", rules=[], catches="", request=request, reply={})
            attempt = Exchange(entry, generated.program, reply, loaded=number > 0).attempt(pool)
            if attempt.finding:
                break
    finally:
        client.timeout = timeout
    # Evidence is redone for each mistake that might explain it, which is slow at these sizes.
    return attempt if diagnosed else Attempt(attempt.finding)


QUANTITIES = (
    _Quantity("texts", "digest.step", "texts, and as many bytes in one", build.texts, ("digest",)),
    _Quantity("draws", "prng.minstd", "draws in one request", build.draws, ("prng",)),
    _Quantity("nodes", "choice.goto", "nodes, each with its own ending", build.nodes, BOTH),
    _Quantity("choices", "offer.order", "choices on offer at one node", build.choices, BOTH),
    _Quantity("variables", "effect.add", "variables, all in one `add`", build.variables),
    _Quantity("flags", "effect.set", "flags, all in one `set`", build.flags),
    _Quantity("items", "effect.grant", "items in one `grant`, most then revoked", build.items),
    _Quantity("condition-parts", "condition.or", "parts in one condition", build.condition_parts),
    _Quantity("text", "story.text", "characters in a choice id or ending", build.text_length),
    _Quantity("padding", "story.extra-members", "spaces, digits and ignored values", build.padding),
    _Quantity("steps", "state.path", "steps in one run or sampled path", build.steps, BOTH),
    _Quantity("paths", "sample.next-seed", "paths in one sample", build.sampled_paths, SAMPLE),
    _Quantity(
        "visits",
        "strategy.cover",
        "walks of an edge, on average",
        build.visits,
        SAMPLE,
        (PAST_8_BITS,),
    ),
    # The harness asks for about 1 MB of results at a time, which is fewer runs than this.
    _Quantity(
        "runs", "play.results", "runs in one request", build.runs, PLAY, (PAST_8_BITS, 13_000)
    ),
    # In an engine that searches a list, or saves at each step, these take the square of their size.
    _Quantity("edges", "strategy.cover", "walked edges", build.edges, SAMPLE, (PAST_8_BITS, 4200)),
    _Quantity(
        "saved-path", "play.save-restore", "nodes in a saved path", build.saved_path, SAVE, (600,)
    ),
    _Quantity(
        "saved-flags",
        "play.save-restore",
        "flags in a save",
        partial(build.flags, save_restore=True),
        SAVE,
        (PAST_8_BITS, 8400),
    ),
)

SMALL_CASES = (
    *(each.case(size) for each in QUANTITIES for size in each.sizes if size == PAST_8_BITS),
    Case(
        "sizes/gains-past-32-bits",
        ("strategy.greedy",),
        "Summing a gain in a 32-bit integer or float.",
        partial(_attempt, build.gains, 4300, diagnosed=True),
        SAMPLE,
    ),
)
LARGE_CASES = tuple(
    each.case(size) for each in QUANTITIES for size in each.sizes if size > PAST_8_BITS
)
