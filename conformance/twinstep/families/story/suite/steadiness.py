"""Whether a wrong answer is the engine's only answer, and if it is not, why."""

from contextlib import suppress
from itertools import chain, takewhile

from msgspec.structs import replace

from ....comparison.coherence import fnv1a
from ....engines.client import EngineFailure
from ....engines.pool import EnginePool
from ....engines.replies import Played, Reply
from ....model.findings import Cause, Finding
from ....model.runs import Result
from ....running.self_checks import FRESH_PROCESS, under
from ....triage.rerun import rerun_command
from .case import Attempt, Case
from .exchanges import exchanges

# An order may change with each pass over a map, as in Go, or only with each process, as in Lua.
# Two names fall the same way half the time or more, so a doubt about order takes more tries.
PROCESSES, REPEATS = 1, 3
PROCESSES_FOR_ORDER, REPEATS_FOR_ORDER = 12, 8
# Chance could pass for carried-over state in a few tries, so that claim must hold in this many.
WITNESSES = 4

MAP_ORDER = Cause(
    "map-order",
    "canonical.order",
    "names are listed in a map's own order; asked again, it gives the same names in another order.",
    "copy the names into a list and sort it by byte value before joining them.",
)
CARRIED_OVER = Cause(
    "state-carried-over",
    "play.fresh-start",
    "state is carried over from earlier requests; fresh processes agree on this case, and change"
    " their answer in the same way once they have served other requests.",
    "build the state of each run, sample and generator anew, and let `load` replace the story.",
)


def unsteady(pool: EnginePool, case: Case, first: Attempt) -> Finding | None:
    """A finding of nondeterminism, if the case is not always answered in the same way."""
    assert first.finding and first.evidence
    wrong = first.evidence.actual
    order_alone = _in_order(wrong) == _in_order(first.evidence.expected)
    processes = PROCESSES_FOR_ORDER if order_alone else PROCESSES
    repeats = REPEATS_FOR_ORDER if order_alone else REPEATS
    try:
        series = [_in_a_fresh_process(pool, case, repeats) for _ in range(processes)]
    except EngineFailure:
        return None
    answers = [answer for each in series for answer in each]
    if all(answer == wrong for answer in answers):
        return None
    finding = first.finding.but(kind="nondeterministic")
    if all(_in_order(answer) == _in_order(wrong) for answer in answers):
        return finding.caused_by(MAP_ORDER)
    with suppress(EngineFailure):
        if _carries_over(pool, case, series):
            # The case alone may pass, so it takes the whole suite to see this.
            everything = rerun_command("check", pool=pool)
            rule = CARRIED_OVER.rule if isinstance(wrong, Played) else case.rules[0]
            return finding.caused_by(CARRIED_OVER).but(rule=rule, reproduce=everything)
    message = f"{finding.message}, and its answer varies when it is asked again"
    return finding.but(message=message, rule="play.repeatable")


def _carries_over(pool: EnginePool, case: Case, series: list[list[Reply]]) -> bool:
    """Whether the answer follows from the requests before it, and from nothing else."""
    alone = series[0]
    more = (_in_a_fresh_process(pool, case, len(alone)) for _ in range(WITNESSES))
    if any(each != alone for each in chain(series, more)):
        return False
    if any(answer != alone[0] for answer in alone):
        return True
    later = [_in_a_fresh_process(pool, case, 1, after_others=True) for _ in range(WITNESSES)]
    return later[0][0] != alone[0] and all(each == later[0] for each in later)


def _in_a_fresh_process(
    pool: EnginePool, case: Case, repeats: int, after_others: bool = False
) -> list[Reply]:
    supported = {*pool.client.hello.ops, *pool.client.hello.features}
    earlier = takewhile(lambda e: after_others and e.entry.name != case.name, exchanges())
    cases = [each.case() for each in earlier if set(each.case().needs) <= supported]
    cases += [case] * repeats
    return under(pool, FRESH_PROCESS, lambda: [_answer(pool, each) for each in cases])[-repeats:]


def _answer(pool: EnginePool, case: Case) -> Reply:
    attempt = case.attempt(pool)
    if attempt.evidence is None:
        assert attempt.finding
        raise EngineFailure(attempt.finding)
    return attempt.evidence.actual


def _in_order(reply: Reply) -> Reply:
    """A reply that owes nothing to the order of names in its canonical strings."""
    if not isinstance(reply, Played):
        return reply
    return replace(reply, runs=[_result_in_order(result) for result in reply.runs])


def _result_in_order(result: Result) -> Result:
    if result.canonical is None or result.digest != fnv1a(result.canonical):
        return result
    fields = [",".join(sorted(field.split(","))) for field in result.canonical.split("|")]
    return replace(result, canonical="|".join(fields), digest=None)
