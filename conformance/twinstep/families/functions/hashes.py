"""Naming the mistake in a function from one text to a hash."""

from collections.abc import Iterator

from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.shape import spelled
from ...inputs.structured import parsed
from ...model import Finding, Run
from ...running.runner import Runner, until_unanswered
from ...state import field_of
from .calls import Calls

PROBES = 40
MAX_PROBE_LENGTH = 300


def with_hash_cause(runner: Runner, calls: Calls, finding: Finding) -> Finding:
    """Ask both engines about further texts, and name the mistake if one gives all the results."""
    sides = finding.reference or "", finding.engine
    plain = finding.kind == "mismatch" and not (finding.rule or finding.condition)
    if not (plain and finding.choices and finding.field == field_of("result")):
        return finding
    name, arguments = parsed(finding.choices[-1])
    if [*map(type, arguments)] != [str] or not {*sides} <= {*runner.pool.names}:
        return finding
    from ...comparison.hashes.mistakes import Hashed, hash_cause

    texts = [
        t
        for t in dict.fromkeys(_probes(calls, name, arguments[0]))
        if calls.shape.fits([name, [t]])
    ]
    outcomes = runner.only(sides).play([Run([spelled([name, [text]])]) for text in texts])
    samples = []
    for text, outcome in zip(texts, until_unanswered(outcomes), strict=False):
        values = [r.steps[-1].state.get("result") for r in map(outcome.results.get, sides) if r]
        if len(values) == 2 and None not in values:
            samples.append(Hashed(text, *values))
    if not samples or samples[0].text != arguments[0]:
        return finding
    # A second bug may spoil the drawn texts, and leave those that are like the finding's own.
    alike = [each for each in samples if (each.text or "").isascii() == arguments[0].isascii()]
    named = hash_cause(samples, sides, True) or hash_cause(alike, sides, True)
    if not named:
        return finding
    finding = finding.caused_by(named[0]).but(pattern=None, hint=None)
    return finding.shown_to_be_wrong(named[1])


def _probes(calls: Calls, name: str, text: str) -> Iterator[str]:
    """Give the finding's text, some that are like it, and some drawn ones."""
    yield from (text, f"{text}a", f"b{text}", text * 2, f"{text}-key-12")
    draws = DrawContext(Rng(0))
    for _ in range(PROBES):
        function, arguments = calls.shape.draw(draws)
        if function == name and [*map(type, arguments)] == [str]:
            yield arguments[0][:MAX_PROBE_LENGTH]
