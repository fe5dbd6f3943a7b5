"""Choosing among mistakes by the evidence of an engine's replies."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from ....comparison.differences import first_difference
from ....engines.replies import Played, Reply
from ....model import Cause, Mode, Result, Run
from ....state import FieldPath
from ..replies import Draws
from .mistakes.table import MISTAKES, Mistake, any_of
from .model import NO_STORY, parse
from .ops import ModelEngine

# Every mistake is tried on the smallest wrong replies, up to this many bytes of exchange in all.
SEARCH_BYTES = 100_000
# `explain_run` tries every mistake on a run only if about this many operations replay it.
MAX_RUN_WORK = 100_000

Theory = tuple[Mistake, ...]
"""One or two mistakes that an engine may have made."""


@dataclass(frozen=True)
class Evidence:
    """One exchange with an engine. Both replies have the id 0."""

    program: str | None
    request: dict[str, Any]
    expected: Reply
    actual: Reply

    def __hash__(self) -> int:
        return hash((self.program, self.request["op"]))

    @cached_property
    def is_wrong(self) -> bool:
        return self.actual != self.expected

    @cached_property
    def size(self) -> int:
        """Roughly the work of redoing it. A case may leave most of its draws out of the reply."""
        count: int = self.request.get("count", 0)
        return len(msgspec.json.encode([self.request, self.expected])) + count

    @cached_property
    def symptom(self) -> str:
        """What goes wrong first: the op, or in `play` a kind of field, such as `item`."""
        if isinstance(self.expected, Played) and isinstance(self.actual, Played):
            for due, given in zip(self.expected.runs, self.actual.runs, strict=False):
                if found := first_difference(due, given):
                    return "play " + FieldPath.parse(found.field).root
        return str(self.request["op"])


class Fit(Enum):
    REPRODUCES = auto()
    """The theory gives exactly the engine's wrong reply."""
    SILENT = auto()
    """The theory gives the right reply. If the engine did not, that has another cause."""
    CONTRADICTED = auto()
    """The theory gives a wrong reply that the engine did not give."""


def diagnose(wrong: Evidence, seen: Sequence[Evidence]) -> Cause | None:
    """The mistake behind a wrong reply, given all of the engine's replies, right and wrong.

    Of the theories that reproduce it and that no reply contradicts, the one that reproduces the
    most wrong replies wins, and then the one with fewer mistakes. A tie names nothing.
    """
    if not wrong.is_wrong or wrong.request["op"] == "validate":
        return None
    evidence = tuple(dict.fromkeys(e for e in (*seen, wrong) if e.request["op"] != "validate"))
    theories = _theories(evidence)
    ranks = {
        theory: (explained, -len(theory))
        for theory, explained in theories.items()
        if _fit(theory, wrong) is Fit.REPRODUCES
    }
    best = [theory for theory, rank in ranks.items() if rank == max(ranks.values())]
    causes = {_to_blame(theory, wrong).cause for theory in best}
    if len(causes) != 1 or _may_be_a_side_effect(wrong, best[0], theories, evidence):
        return None
    return causes.pop()


def explain_run(program: str, run: Run, mode: Mode, result: Result) -> Cause | None:
    """The mistake that gives exactly this result, if the result is wrong.

    One run seldom tells apart the ways to break one rule, so all that fit are named.
    """
    story, steps = parse(program), len(result.choices) + 1
    if steps * story.width > MAX_RUN_WORK:
        return None
    # One pick more than the engine took shows any difference that all of them would.
    run = replace(run, picks=run.picks[:steps])
    right = ModelEngine(story).play(run, mode)
    if right == result or len(right.canonical or "") > MAX_RUN_WORK:
        return None
    causes = [each.cause for each in MISTAKES if each.engine(story).play(run, mode) == result]
    return any_of(causes) if len({cause.rule for cause in causes}) == 1 else None


def redo(engine: type[ModelEngine], evidence: Evidence) -> Reply:
    """A model's reply to the same request."""
    story = parse(evidence.program) if evidence.program else NO_STORY
    reply = engine(story).answer(evidence.request)
    if isinstance(reply, Draws) and isinstance(evidence.expected, Draws):
        # A case may leave out its leading draws.
        return replace(reply, draws=reply.draws[-len(evidence.expected.draws) :])
    return reply


@lru_cache(maxsize=16)
def _theories(evidence: tuple[Evidence, ...]) -> dict[Theory, int]:
    """The theories that nothing contradicts, and how many wrong replies each reproduces."""
    # A false theory falls soonest, and most cheaply, on the small wrong replies.
    ordered = sorted(evidence, key=lambda each: (not each.is_wrong, each.size))
    wrongs = [each for each in ordered if each.is_wrong]
    standing: dict[Theory, int] = {}
    candidates: dict[Mistake, Evidence | None] = {}

    def contradiction(theory: Theory) -> Evidence | None:
        """The first reply that contradicts a theory. Without one, the theory stands."""
        found = next((each for each in ordered if _fit(theory, each) is Fit.CONTRADICTED), None)
        if found is None:
            standing[theory] = sum(_fit(theory, each) is Fit.REPRODUCES for each in wrongs)
        return found

    for wrong in _within_budget(wrongs):
        if any(_fit(theory, wrong) is Fit.REPRODUCES for theory in standing):
            continue
        for each in MISTAKES:
            if each not in candidates and _fit((each,), wrong) is Fit.REPRODUCES:
                candidates[each] = contradiction((each,))
    if len(wrongs) in standing.values():
        return standing
    # A reply in which two mistakes meet contradicts each of them alone.
    for candidate, reply in candidates.items():
        if reply and reply.is_wrong and reply.size <= SEARCH_BYTES:
            for other in MISTAKES:
                pair = tuple(sorted({candidate, other}, key=MISTAKES.index))
                if _fit(pair, reply) is Fit.REPRODUCES:
                    contradiction(pair)
    return standing


def _may_be_a_side_effect(
    wrong: Evidence, theory: Theory, theories: Collection[Theory], evidence: Sequence[Evidence]
) -> bool:
    """Whether the same thing went wrong, unexplained, before the theory first showed.

    A `revoke` that does nothing also fails the later case on the order of `grant` and `revoke`,
    and in just the way that the wrong order does.
    """
    for earlier in evidence:
        if earlier.is_wrong and earlier.symptom == wrong.symptom:
            if _fit(theory, earlier) is Fit.REPRODUCES:
                return False
            if not any(_fit(other, earlier) is Fit.REPRODUCES for other in theories):
                return True
    return False


def _within_budget(wrongs: list[Evidence]) -> Iterator[Evidence]:
    spent = 0
    for wrong in wrongs:
        spent += wrong.size
        if spent > SEARCH_BYTES:
            return
        yield wrong


@lru_cache(maxsize=20_000)
def _fit(theory: Theory, evidence: Evidence) -> Fit:
    reply = redo(_engine(theory), evidence)
    if reply == evidence.expected:
        return Fit.SILENT
    return Fit.REPRODUCES if reply == evidence.actual else Fit.CONTRADICTED


@cache
def _engine(theory: Theory) -> type[ModelEngine]:
    return type("Mistaken", tuple(each.engine for each in theory), {})


def _to_blame(theory: Theory, wrong: Evidence) -> Mistake:
    """The mistake that alone gives the reply, or else the first that has a part in it."""
    order = [Fit.REPRODUCES, Fit.CONTRADICTED, Fit.SILENT]
    return min(theory, key=lambda each: order.index(_fit((each,), wrong)))
