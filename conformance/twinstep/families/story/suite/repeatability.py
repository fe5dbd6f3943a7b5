"""The engine against itself: the spec's own exchanges, asked twice in different circumstances."""

from functools import partial

from ....engines.client import EngineClient
from ....engines.pool import EnginePool
from ....engines.replies import Reply
from ....errors import JobError
from ....model.runs import Condition
from ....running.self_checks import FRESH_PROCESS, under
from .case import Attempt, Case
from .exchanges import Exchange, exchanges


def _in_locale(occasion: str, locale: str, zone: str) -> Condition:
    environment = {"LC_ALL": locale, "LANG": locale, "LANGUAGE": locale, "TZ": zone}
    return Condition(occasion, fresh="process", environment=environment)


def _answers(
    client: EngineClient, workload: list[Exchange], condition: Condition
) -> dict[str, Reply] | None:
    """None if the engine does not start in the condition's locale, which the machine may lack."""
    try:
        if condition.fresh == "process":
            client.start()
    except JobError as error:
        if condition.environment.get("LC_ALL", "C") != "C":
            return None
        settings = "".join(f" {name}={value}" for name, value in condition.environment.items())
        message = f"a second process of it fails{settings and f' with{settings}'}: {error}"
        raise client.failure("crash", message) from None
    ask = Exchange.ask_backwards if condition.part.step else Exchange.ask
    return {exchange.entry.name: ask(exchange, client) for exchange in workload[condition.part]}


def _attempt(condition: Condition, pool: EnginePool) -> Attempt:
    client = pool.client
    workload = [
        exchange
        for exchange in exchanges()
        if exchange.op != "validate"
        and not exchange.entry.advisory
        and set(exchange.case().needs) <= {*client.hello.ops, *client.hello.features}
    ]
    first = {exchange.entry.name: exchange.ask(client) for exchange in workload}
    second = under(pool, condition, lambda: _answers(client, workload, condition))
    if second is None:
        return Attempt(unsupported=f"as it does not start {condition.occasion}")
    for exchange in workload:
        name = exchange.entry.name
        if finding := exchange.judge(client.spec.name, first[name], second[name]):
            message = f"disagrees with itself on {name} when it is repeated {condition.occasion}"
            return Attempt(
                finding.but(
                    kind="nondeterministic",
                    message=message,
                    reference="its first answer",
                    rule=None,
                )
            )
    return Attempt()


def _case(name: str, catches: str, condition: Condition) -> Case:
    attempt = partial(_attempt, condition)
    return Case(f"repeatability/{name}", ("play.repeatable",), catches, attempt, ("load", "play"))


CASES = (
    _case("again", "A map's order, a clock, or leftover state.", Condition("in the same process")),
    _case(
        "another-order",
        "State that one run leaves for the next.",
        Condition("in another order", part=slice(None, None, -1)),
    ),
    _case(
        "fresh-process", "A hash seed or an address that differs between processes.", FRESH_PROCESS
    ),
    _case(
        "c-locale",
        "Reading or writing text in the locale's encoding.",
        _in_locale("under the C locale", "C", "UTC"),
    ),
    _case(
        "turkish-locale",
        "Sorting, casing or printing numbers by the locale's rules.",
        _in_locale("under a Turkish locale", "tr_TR.UTF-8", "Pacific/Kiritimati"),
    ),
)
