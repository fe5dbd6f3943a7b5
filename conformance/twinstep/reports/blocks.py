"""Which findings a log shows in full, and which it only names under another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..model import Finding
from ..model.conditions import SameChecksum
from ..text import clipped, counted, listed, printable
from .explanation import lasting_stretch, title_of
from .tracebacks import without_repeats
from .wording import body, headline

CASES_NAMED = 3
CALLS_SHOWN = 4
TITLE_WIDTH = 60


@dataclass
class Block:
    first: Finding
    on_its_rung: list[Finding] = field(default_factory=list)
    other_engines: list[str] = field(default_factory=list)
    """Those that fail in exactly the same way."""
    elsewhere: list[Finding] = field(default_factory=list)
    """Findings of other checks, in which the same engine differs or crashes in the same way."""

    alike: list[Finding] = field(default_factory=list)
    """Findings that are most likely the same mistake, in other calls or fields."""

    @property
    def engines(self) -> list[str]:
        return [self.first.engine, *self.other_engines]

    def blamed(self) -> str:
        return ", ".join(dict.fromkeys([*self.engines, *self.first.blamed]))

    def headline(self) -> str:
        return headline(self.first.but(engine=self.blamed()))

    def describe(self) -> str:
        return "\n".join([self.headline(), *(f"  {line}" for line in self.lines())])

    def lines(self, verbose: bool = True) -> list[str]:
        lines = body(self.first, verbose)
        if others := self.on_its_rung:
            names = [printable(str(other.case)) for other in others[:CASES_NAMED]]
            rest = ", and others that --verbose lists" if len(others) > CASES_NAMED else ""
            lines.append(f"{len(others):,} more failed on this rung: {', '.join(names)}{rest}")
        if self.alike:
            lines.append(printable(_alike_in_words(self.alike)))
        if self.elsewhere:
            places = [*dict.fromkeys(str(f.named_case or f.program) for f in self.elsewhere)]
            what = "crash shows" if self.first.kind == "crash" else "field differs"
            lines.append(printable(f"the same {what} in: {listed(places, CASES_NAMED)}"))
        return lines


def _alike_in_words(alike: Sequence[Finding]) -> str:
    titles = listed([clipped(title_of(each), TITLE_WIDTH) for each in alike], len(alike))
    calls = sum(each.occurrences for each in alike if each.call)
    count = f", for {counted(calls, 'call')}" if calls else ""
    return f"--verbose prints {len(alike):,} more like it{count}: {titles}"


def by_rung(findings: Sequence[Finding]) -> Iterator[Block]:
    """Give a block for the first finding of each rung, and for the first of each other cause.

    The rest are most often the same mistake again, under a rule that it does not break.
    """
    blocks: dict[object, Block] = {}
    for number, finding in enumerate(findings):
        rung = (finding.engine, finding.rung) if finding.rung else number
        lead = blocks.setdefault(rung, Block(finding)).first
        distinct = finding.mistake not in (None, lead.mistake) or finding.kind != lead.kind
        distinct = distinct or _crash(finding) != _crash(lead)
        key = (rung, finding.kind, finding.mistake, _crash(finding)) if distinct else rung
        block = blocks.setdefault(key, Block(finding))
        if block.first is not finding:
            block.on_its_rung.append(finding)
    yield from blocks.values()


def across_engines(findings: Sequence[Finding]) -> list[Block]:
    """Give the blocks of `by_rung`, with one for all the engines that fail alike."""
    blocks = dict(enumerate(by_rung(findings), 1))
    shared = shared_by_engines([block.first for block in blocks.values()])
    for number, others in shared.items():
        blocks[number].other_engines += [blocks[other].first.engine for other in others]
    return _with_alike_folded([blocks[number] for number in shared])


def shared_by_engines(findings: Sequence[Finding]) -> dict[int, list[int]]:
    """Give each finding that leads, with those of other engines that fail in exactly its way.

    Findings are given by their numbers, from 1.
    """
    leads: dict[str, int] = {}
    shared: dict[int, list[int]] = {}
    for number, finding in enumerate(findings, 1):
        lead = leads.setdefault(_whatever_the_engine(finding), number)
        if any(findings[n - 1].engine == finding.engine for n in (lead, *shared.get(lead, ()))):
            shared[number] = []
        else:
            shared[lead].append(number)
    return shared


def engines_sharing(findings: Sequence[Finding]) -> dict[int, str]:
    """Name all the engines that each leading finding stands for, by its number."""
    return {
        lead: Block(findings[lead - 1], [], [findings[n - 1].engine for n in others]).blamed()
        for lead, others in shared_by_engines(findings).items()
    }


def _with_alike_folded(blocks: Sequence[Block]) -> list[Block]:
    """Keep one block for what a checksum misses, and for each pattern of a function's results.

    Calls that have no pattern may be several bugs, so a few of those keep their blocks.
    """
    kept: list[Block] = []
    leads: defaultdict[object, list[Block]] = defaultdict(list)
    for block in blocks:
        f = block.first
        misses = f.rule == SameChecksum.rule
        folds = misses or (f.call and f.kind == "mismatch" and not f.rung)
        like = leads[*block.engines, *f.blamed, f.program, f.function, f.kind, f.rule, f.pattern]
        if folds and len(like) == (1 if misses or f.pattern else CALLS_SHOWN):
            like[-1].alike.append(f)
        else:
            like.append(block)
            kept.append(block)
    return kept


def by_failure(findings: Sequence[Finding]) -> list[Block]:
    """Give one block for each failure, however many engines and checks show it."""
    blocks: list[Block] = []
    for block in across_engines(findings):
        if earlier := next((each for each in blocks if _shows_again(block, each)), None):
            earlier.elsewhere += [block.first, *block.on_its_rung]
        else:
            blocks.append(block)
    return blocks


def _whatever_the_engine(f: Finding) -> str:
    run = (f.program, f.case, f.choices, f.seed, f.step, f.call, f.condition)
    values = (f.field, f.expected, f.actual, _lasting_groups(f))
    return repr((f.kind, f.rule, f.message, run, values, _crash(f)))


def _lasting_groups(finding: Finding) -> list[str]:
    """Name what lasts behind a first difference that heals, which no other finding may hide."""
    if not (finding.aftermath and lasting_stretch(finding)):
        return []
    return sorted(each.group for each in finding.aftermath.groups if not each.heals)


def _shows_again(later: Block, earlier: Block) -> bool:
    """Of two engines that differ, `diff` blames the second, so its reference may be the one."""
    one, other = later.first, earlier.first
    same_engines = {*later.engines} <= {*earlier.engines} or (
        one.reference in earlier.engines and not one.agreement and not later.other_engines
    )
    if one.kind == other.kind == "crash" and one.stderr and other.stderr:
        same_log = without_repeats(one.stderr) == without_repeats(other.stderr)
        same_crash = same_log and (one.message, one.condition) == (other.message, other.condition)
        return same_crash and {*later.engines} <= {*earlier.engines}
    alike = one.kind == other.kind == "mismatch" and one.condition == other.condition
    alike = alike and {*_lasting_groups(one)} <= {*_lasting_groups(other)}
    in_play = one.step is not None and other.step is not None
    return same_engines and alike and in_play and bool(one.key().places & other.key().places)


def _crash(finding: Finding) -> str | None:
    """What tells one crash from another: the engine's own words, less the numbers in them."""
    if finding.kind != "crash":
        return None
    # A process that answers with an error lives on, and so its log holds earlier errors too.
    log = "" if finding.message.startswith("answered") else finding.stderr or ""
    return re.sub(r"0x[0-9a-fA-F]+|\d+", "", finding.message + log)
