"""Naming the mistake in a function from one text to a hash."""

from collections.abc import Iterable, Iterator, Sequence

from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.shape import spelled
from ...inputs.structured import parsed
from ...model import Finding, Run, RunOutcome
from ...running.runner import Runner, until_unanswered
from ...state import field_of
from .calls import Calls

PROBES = 40
MAX_PROBE_LENGTH = 300


def with_hash_cause(runner: Runner, calls: Calls, finding: Finding) -> Finding:
    """Ask both engines about further texts, and name the mistake if one gives all the results."""
    sides = {finding.reference or "", finding.engine}
    if (text := _text_of(finding)) is None or not sides <= {*runner.pool.names}:
        return finding
    probes = ([finding.function, [each]] for each in dict.fromkeys(_probes(calls, text)))
    runs = [Run([spelled(call)]) for call in probes if calls.shape.fits(call)]
    finding, wrong = with_cause_among(until_unanswered(runner.only(sides).play(runs)), finding)
    return finding.shown_to_be_wrong(wrong)


def with_cause_among(
    outcomes: Iterable[RunOutcome], finding: Finding
) -> tuple[Finding, str | None]:
    """Name the mistake that gives the results of these single calls, and the side that made it."""
    if (own := _text_of(finding)) is None:
        return finding, None
    from ...comparison.hashes.mistakes import Hashed, hash_cause

    sides, samples = (finding.reference or "", finding.engine), []
    for outcome in outcomes:
        results = filter(None, map(outcome.results.get, sides))
        values = [result.steps[-1].state.get("result") for result in results]
        text = _text_in(outcome.run.choices)
        if text is not None and len(values) == 2 and None not in values:
            samples.append(Hashed(text, *values))
    samples.sort(key=lambda each: each.text != own)
    if not samples or samples[0].text != own:
        return finding, None
    # A second bug may spoil other texts, and leave those that are like the finding's own.
    alike = [each for each in samples if (each.text or "").isascii() == own.isascii()]
    for some in (samples, alike):
        if named := hash_cause(some, sides, needs_algorithm=True):
            return finding.caused_by(named[0]).but(pattern=None, hint=None), named[1]
    return finding, None


def _text_of(finding: Finding) -> str | None:
    plain = finding.kind == "mismatch" and not (finding.rule or finding.condition)
    return (
        _text_in(finding.choices or ()) if plain and finding.field == field_of("result") else None
    )


def _text_in(choices: Sequence[str]) -> str | None:
    """Give the argument of the last call, if that takes one text."""
    match parsed(choices[-1]) if choices else None:
        case [_, [str(text)]]:
            return text
    return None


def _probes(calls: Calls, text: str) -> Iterator[str]:
    """Give the finding's text, some that are like it, and some drawn ones."""
    yield from (text, f"{text}a", f"b{text}", text * 2, f"{text}-key-12")
    draws = DrawContext(Rng(0))
    for _ in range(PROBES):
        if (drawn := _text_in([spelled(calls.shape.draw(draws))])) is not None:
            yield drawn[:MAX_PROBE_LENGTH]
