"""A JUnit case has one outcome."""

from xml.etree import ElementTree

import pytest

from twinstep import Finding, Report
from twinstep.model import Verdict
from twinstep.reports.junit import render_junit


@pytest.mark.parametrize("outcome", ["not_judged", "known", "unsupported"])
def test_no_case_is_both_skipped_and_failed(outcome):
    """Two files may each declare a function of one name, of which only one is judged."""
    cases = [Verdict("a", "f", outcome), Verdict("a", "f", "failed"), Verdict("a", "f", outcome)]
    finding = Finding(engine="a", kind="crash", message="fell over", case="f", program="two.json")
    root = ElementTree.fromstring(render_junit(Report(job="diff", cases=cases, findings=[finding])))
    tags = [[part.tag for part in case] for case in root.iterfind(".//testcase[@classname='a']")]
    assert tags == [["skipped"], ["failure"]]
    assert [root[0].get(total) for total in ("tests", "failures", "skipped")] == ["3", "1", "1"]
