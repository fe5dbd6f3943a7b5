"""From a search of a game to the draft of its file of cases."""

from collections.abc import Sequence
from dataclasses import replace

from ..formats.golden_cases import CaseRow
from ..model import Record
from ..model.record import failures_only
from ..running.runner import Runner
from ..running.too_little import require_evidence
from ..running.totals import Totals
from ..triage.findings import investigating
from .behaviours import Observer
from .case_check import leaving_out_checksum
from .case_choice import CaseChoice
from .record import Draft, keeping_steps, require_passed
from .survey import Survey, search


def with_cases(
    runner: Runner, record: Record, draft: Draft, earlier: Sequence[CaseRow] = ()
) -> tuple[Draft, list[str]]:
    """Give the draft its cases, with remarks on them. Raises Aborted or JobError.

    The runs that the draft was given join the search. The `earlier` cases are kept if they can be.
    """
    runner.load_or_abort()
    tolerances, totals = runner.comparator.tolerances, Totals(comparator=runner.comparator)
    survey = Survey(
        Observer(runner.inputs, leaving_out_checksum(tolerances, draft.checksum_fields))
    )
    with investigating(record.child(failures_only), totals, runner):
        keeping = keeping_steps(runner, digests=False)
        search(keeping, totals, survey, draft.sampling, draft.searched, draft.given)
        require_evidence(runner, totals, draft.sampling.seed)
    require_passed(totals)
    choice = CaseChoice(keeping, survey, bool(draft.checksum_fields) or survey.has_digests)
    cases = choice.choose(earlier)
    given = [(case.name, case.run) for case in cases]
    shows = [case.shows for case in cases]
    draft = replace(draft, rows=len(cases), given=given, shows=shows)
    return draft, [*choice.remarks, choice.summary()]
