"""The engine against itself: the spec's own exchanges, asked twice in different circumstances."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from ...engines.failure import EngineFailure
from ...engines.replies import Reply
from ...engines.session import Session
from ...engines.team import Team
from ...errors import JobError
from ...findings import Finding
from .case import Attempt, Case
from .exchanges import Exchange, exchanges

Answers = dict[str, Reply]
Repeat = Callable[[Session, list[Exchange]], Answers | None]


def _answers(session: Session, workload: Iterable[Exchange]) -> Answers:
    return {exchange.entry.name: exchange.ask(session) for exchange in workload}


def _reversed(session: Session, workload: list[Exchange]) -> Answers:
    return {exchange.entry.name: exchange.ask_backwards(session) for exchange in workload[::-1]}


def _elsewhere(
    environment: dict[str, str], session: Session, workload: list[Exchange]
) -> Answers | None:
    spec = replace(session.spec, environment={**session.spec.environment, **environment})
    with Session(spec, session.timeout) as fresh:
        try:
            fresh.start()
        except JobError as error:
            if environment.get("LC_ALL", "C") != "C":
                return None  # Some runtimes refuse to start in a locale that the machine lacks.
            settings = "".join(f" {name}={value}" for name, value in environment.items())
            message = f"a second process of it fails{settings and f' with{settings}'}: {error}"
            raise EngineFailure(Finding(engine=spec.name, kind="crash", message=message)) from None
        return _answers(fresh, workload)


def _in_locale(locale: str, zone: str) -> Repeat:
    return partial(_elsewhere, {"LC_ALL": locale, "LANG": locale, "LANGUAGE": locale, "TZ": zone})


def _attempt(occasion: str, repeat: Repeat, team: Team) -> Attempt:
    session = team.engines[0].seats[0].session
    workload = [
        exchange
        for exchange in exchanges()
        if exchange.op != "validate"
        and not exchange.entry.advisory
        and set(exchange.case().needs) <= {*session.hello.ops, *session.hello.features}
    ]
    first = _answers(session, workload)
    second = repeat(session, workload)
    if second is None:
        return Attempt(unsupported=f"as it does not start {occasion}")
    for exchange in workload:
        name = exchange.entry.name
        if finding := exchange.judge(session.spec.name, first[name], second[name]):
            message = f"disagrees with itself on {name} when it is repeated {occasion}"
            return Attempt(
                finding.but(
                    kind="nondeterministic",
                    message=message,
                    reference="its first answer",
                    rule=None,
                )
            )
    return Attempt()


def _case(name: str, occasion: str, catches: str, repeat: Repeat) -> Case:
    attempt = partial(_attempt, occasion, repeat)
    return Case(f"repeatability/{name}", ("play.repeatable",), catches, attempt, ("load", "play"))


CASES = (
    _case("again", "in the same process", "A map's order, a clock, or leftover state.", _answers),
    _case(
        "another-order", "in another order", "State that one run leaves for the next.", _reversed
    ),
    _case(
        "fresh-process",
        "in a fresh process",
        "A hash seed or an address that differs between processes.",
        partial(_elsewhere, {}),
    ),
    _case(
        "c-locale",
        "under the C locale",
        "Reading or writing text in the locale's encoding.",
        _in_locale("C", "UTC"),
    ),
    _case(
        "turkish-locale",
        "under a Turkish locale",
        "Sorting, casing or printing numbers by the locale's rules.",
        _in_locale("tr_TR.UTF-8", "Pacific/Kiritimati"),
    ),
)
