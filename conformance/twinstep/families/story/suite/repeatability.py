"""The engine against itself: cases that ask twice, and why a wrong answer varies."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, takewhile
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from ....comparison.coherence import fnv1a
from ....engines.client import EngineClient, EngineFailure
from ....engines.pool import EnginePool
from ....engines.replies import Played, Reply
from ....engines.spec import CannotRestart
from ....errors import JobError
from ....model import Cause, Finding, Result
from ....model.conditions import Condition, FreshProcess, SameLoad
from ....self_checks.playing import FIRST_ANSWER, with_condition
from ....self_checks.support import has_locale, in_locale
from ....suite.case import Attempt, Case
from ....triage.rerun import rerun_command
from .exchanges import Exchange, exchanges

# An order may change with each pass over a map, as in Go, or only with each process, as in Lua.
# Two names fall the same way half the time or more, so a doubt about order takes more tries.
PROCESSES, REPEATS = 1, 3
PROCESSES_FOR_ORDER, REPEATS_FOR_ORDER = 12, 8
# Chance could pass for carried-over state in a few tries, so that claim must hold in this many.
CONFIRMATIONS = 4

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

# Every case holds an engine to the same first answers, which are asked for only once.
_first_answers = WeakKeyDictionary[EngineClient, dict[str, Reply]]()


class _Backwards(SameLoad, frozen=True):
    occasion = "in another order"


def _supported(client: EngineClient) -> Iterator[Exchange]:
    listed = {*client.hello.ops, *client.hello.features}
    return (each for each in exchanges() if listed.issuperset(each.case().needs))


def _answers(
    client: EngineClient, workload: list[Exchange], condition: Condition, may_not_start: bool
) -> dict[str, Reply] | None:
    """Give None if the engine does not start, and is excused."""
    try:
        if condition.starts_with == "process":
            client.start()
    except JobError as error:
        if may_not_start:
            return None
        raise client.failure("crash", f"it fails to start {condition.when()}: {error}") from None
    if isinstance(condition, _Backwards):
        return {each.entry.name: each.ask_backwards(client) for each in reversed(workload)}
    return {each.entry.name: each.ask(client) for each in workload}


def _attempt(condition: Condition, pool: EnginePool, may_not_start: bool = False) -> Attempt:
    client = pool.client
    workload = [e for e in _supported(client) if e.op != "validate" and not e.entry.advisory]
    if client not in _first_answers:
        _first_answers[client] = {each.entry.name: each.ask(client) for each in workload}
    first = _first_answers[client]
    with with_condition(pool, condition):
        second = _answers(client, workload, condition, may_not_start)
    if second is None:
        return Attempt()
    for exchange in workload:
        name = exchange.entry.name
        if finding := exchange.judge(client.spec.name, first[name], second[name]):
            message = f"disagrees with itself on {name} when it is repeated {condition.when()}"
            return Attempt(
                finding.but(
                    kind="nondeterministic",
                    message=message,
                    reference=FIRST_ANSWER,
                    rule=None,
                )
            )
    return Attempt()


def _attempt_in_locale(locales: tuple[str, ...], zone: str, pool: EnginePool) -> Attempt:
    """Repeat under the first of the locales that is installed.

    With none, agreement proves nothing. A difference still counts, since runtimes such as .NET
    bring their own locale data.
    """
    own_settings = pool.client.spec.environment
    installed = next((name for name in locales if has_locale(name, own_settings)), None)
    condition = in_locale(installed or locales[0], zone)
    attempt = _attempt(condition, pool, may_not_start=not installed)
    if installed or attempt.finding:
        return attempt
    return Attempt(unsupported=f"as this machine cannot run it in the locale {locales[0]}")


def _case(name: str, catches: str, attempt: Callable[[EnginePool], Attempt]) -> Case:
    return Case(f"repeatability/{name}", ("play.repeatable",), catches, attempt, ("load", "play"))


# Systems spell the names of code pages in different ways.
CODE_PAGES = ("en_US.ISO-8859-1", "en_US.ISO8859-1", "de_DE.ISO-8859-1", "tr_TR.ISO-8859-9")

LOCALE_CASES = (
    _case(
        "c-locale",
        "Reading or writing text in the locale's encoding.",
        partial(_attempt_in_locale, ("C",), "UTC"),
    ),
    _case(
        "turkish-locale",
        "Sorting, casing or printing numbers by the locale's rules.",
        partial(_attempt_in_locale, ("tr_TR.UTF-8",), "Pacific/Kiritimati"),
    ),
    _case(
        "code-page",
        "Reading or writing text in the locale's code page, and not in UTF-8.",
        partial(_attempt_in_locale, CODE_PAGES, "UTC"),
    ),
)
CASES = (
    _case(
        "again",
        "A map's order, a clock, or leftover state.",
        partial(_attempt, SameLoad()),
    ),
    _case(
        "another-order",
        "State that one run leaves for the next.",
        partial(_attempt, _Backwards()),
    ),
    _case(
        "fresh-process",
        "A hash seed or an address that differs between processes.",
        partial(_attempt, FreshProcess()),
    ),
    *LOCALE_CASES,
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
    except (EngineFailure, CannotRestart):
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
    more = (_in_a_fresh_process(pool, case, len(alone)) for _ in range(CONFIRMATIONS))
    if any(each != alone for each in chain(series, more)):
        return False
    if any(answer != alone[0] for answer in alone):
        return True
    later = [_in_a_fresh_process(pool, case, 1, after_others=True) for _ in range(CONFIRMATIONS)]
    return later[0][0] != alone[0] and all(each == later[0] for each in later)


def _in_a_fresh_process(
    pool: EnginePool, case: Case, repeats: int, after_others: bool = False
) -> list[Reply]:
    earlier = takewhile(
        lambda e: after_others and e.entry.name != case.name, _supported(pool.client)
    )
    cases = [each.case() for each in earlier] + [case] * repeats
    with with_condition(pool, FreshProcess()):
        return [_answer(pool, each) for each in cases][-repeats:]


def _answer(pool: EnginePool, case: Case) -> Reply:
    attempt = case.attempt(pool)
    if attempt.evidence is None:
        assert attempt.finding
        raise EngineFailure(attempt.finding)
    answer: Reply = attempt.evidence.actual
    return answer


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
