"""What the game's own checksum adds to a finding, gathered while a difference is followed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from ..model import Cause, Finding, Step
from ..model.checksums import Checksum
from ..model.divergence import LaterDifferences
from ..state import FieldPath
from ..text import command_line, counted
from .canonical_strings import canonical_cause, marked
from .chance import hash_numbers
from .checksums import canonical_in, checksum_in
from .groups import Groups

MAX_SAMPLES = 40
LIKE_A_HASH = re.compile(r"checksum|chksum|hash|crc|digest|md5|sha\d|fnv", re.IGNORECASE)
GENERATOR = re.compile(r"rng|rand|seed|lcg|xorshift|generator", re.IGNORECASE)
# A field with any other name is taken for a hash only once it has jumped about this often.
JUMPS_OF_A_HASH, LEAST_JUMP = 8, 2**20


def causes_among(groups: Groups, checksum: Checksum | None) -> Groups:
    """Leave out the consequences. The checksum follows its text, and both follow the state."""
    if checksum is None:
        return groups
    own = {group: each for group, each in groups.items() if not checksum.derives(each[0].field)}
    text = {g: each for g, each in groups.items() if each[0].field in checksum.fields[1:]}
    return own or text or groups


class ChecksumWatch:
    """Takes the steps of both sides, with all the groups that differ at each."""

    def __init__(self, finding: Finding, checksum: Checksum | None) -> None:
        self._finding, self._checksum = finding, checksum
        self._about_it = bool(checksum and checksum.derives(finding.field or ""))
        self._noticed: int | None = None
        self._last_unnoticed: int | None = None
        self._texts: dict[tuple[str, str], None] = {}
        self._hashed: dict[bool, dict[tuple[str | None, object, object], None]] = defaultdict(dict)
        self._undeclared: dict[str, list[object]] = {}

    def add(self, number: int, expected: Step, actual: Step, groups: Groups) -> None:
        checksum, step = self._checksum, self._finding.step
        if checksum is None:
            self._watch_for_a_hash(groups)
            return
        if not self._about_it and (self._noticed is not None or step is None or number < step):
            return
        values = [checksum_in(each.state, checksum) for each in (expected, actual)]
        if None in values:
            return
        if not self._about_it:
            if values[0] != values[1]:
                self._noticed = number
            elif groups:
                self._last_unnoticed = number
        elif all(checksum.derives(each[0].field) for each in groups.values()):
            one, other = (canonical_in(each.state, checksum) for each in (expected, actual))
            alike = self._hashed[values[0] == values[1]]
            if one == other and len(alike) < MAX_SAMPLES:
                alike[one, values[0], values[1]] = None
            elif one != other and None not in (one, other) and len(self._texts) < MAX_SAMPLES:
                self._texts[str(one), str(other)] = None

    def explain(
        self, finding: Finding, others: Sequence["ChecksumWatch"]
    ) -> tuple[Finding, str | None]:
        """Add to the finding. Also gives the side that a named mistake shows to be wrong."""
        checksum = self._checksum
        if checksum is None:
            return finding.but(advice=self._to_declare(finding) or finding.advice), None
        if not self._about_it:
            return finding.with_detail(self._when_noticed(checksum)), None
        finding = finding.but(aftermath=finding.aftermath and _without_distance(finding.aftermath))
        names, watches = (finding.reference or "", finding.engine), (self, *others)
        if finding.field in checksum.fields and None in (finding.expected, finding.actual):
            side = finding.engine if finding.actual is None else finding.reference
            advice = (
                f"{side or 'the recording'} does not report {finding.field}; add that variable."
            )
            return finding.but(advice=advice), None
        named: tuple[Cause, str | None] | None
        if finding.field in checksum.fields[1:]:
            texts = [pair for each in watches for pair in each._texts]
            finding = finding.with_detail(*(marked(*texts[0]) if texts else ()))
            named = canonical_cause(texts[:MAX_SAMPLES], names)
            advice = (
                "no other variable differs, so either the sides write one state in different ways,"
                " or the string holds something that is local or not reported."
            )
        else:
            from .hashes.mistakes import Hashed, hash_cause

            rows = (row for each in watches for rows in each._hashed.values() for row in rows)
            samples = [Hashed(*row) for row in dict.fromkeys(rows)]
            named, advice = hash_cause(samples, names), _about_hash(checksum, len(samples))
        if named and not finding.rule:  # A self-check's rule names its condition.
            return finding.caused_by(named[0]).but(pattern=None, hint=None), named[1]
        return finding.but(advice=advice).with_detail(named and named[0].description), None

    def _when_noticed(self, checksum: Checksum) -> str | None:
        step, field = self._finding.step or 0, self._finding.field or ""
        if not FieldPath.parse(field).is_variable or checksum.skips(field):
            return None
        if self._noticed == step:
            return "the checksum noticed at the same step"
        if self._noticed is not None:
            later = counted(self._noticed - step, "step")
            return f"the checksum noticed {later} later, at step {self._noticed:,}"
        if self._last_unnoticed is not None:
            return f"the checksum had still not noticed at step {self._last_unnoticed:,}"
        return None

    def _watch_for_a_hash(self, groups: Groups) -> None:
        for group, [first, *others] in groups.items():
            if not others and first.field == group and len(self._undeclared) < MAX_SAMPLES:
                values = self._undeclared.setdefault(group, [])
                if len(values) < MAX_SAMPLES and first.expected not in values:
                    values.append(first.expected)

    def _to_declare(self, finding: Finding) -> str | None:
        """Suggest declaring a field that parts at the finding's step, and behaves like a hash."""
        for each in finding.differences or () if not (finding.call or finding.cause) else ():
            path, values = FieldPath.parse(each.group), self._undeclared.get(each.group, [])
            numbers = hash_numbers(values) if path.is_variable else None
            if not numbers or GENERATOR.search(path.name):
                continue
            jumps = [abs(a - b) >= LEAST_JUMP for a, b in pairwise(numbers)]
            unnamed = not finding.pattern and sum(jumps) >= max(JUMPS_OF_A_HASH, 0.8 * len(jumps))
            if unnamed or (LIKE_A_HASH.search(path.name) and max(map(abs, numbers)) > 2**10):
                return (
                    f"{each.group} behaves like a hash. If it is the game's checksum, declare it"
                    f" with {command_line(['--checksum', path.name])}, and any text that it hashes"
                    " with --canonical, so that twinstep can audit it and name its mistake."
                )
        return None


def _without_distance(later: LaterDifferences) -> LaterDifferences:
    """How far apart two checksums are means nothing."""
    own, *others = later.groups
    return replace(later, groups=[replace(own, largest=None, largest_step=None), *others])


def _about_hash(checksum: Checksum, samples: int) -> str:
    if checksum.canonical:
        return (
            "the state and the canonical string agree, so the hashes differ, or one of them takes"
            " in more than that string. twinstep could not name the mistake from the hashes of"
            f" {counted(samples, 'text')}."
        )
    return (
        "no other variable differs, so the checksum covers something that is local or not"
        " reported, or the hashes differ. Report the text that is hashed, and name its variable"
        " with --canonical."
    )
