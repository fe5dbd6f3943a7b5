"""The `--junit` report. It is red whenever the exit status is not 0."""

from collections.abc import Sequence
from itertools import chain, count
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..formats.own_files import UNFINISHED
from ..model import Finding, Report
from ..text import printable
from .wording import as_one_item, coverage_line, describe, remarks, verdict_line

SKIPPED = {"known": "known failure", "not_judged": "not judged", "unsupported": "unsupported"}


def render_junit(report: Report, seconds: float = 0) -> bytes:
    """`seconds` is the whole job's time. What no case accounts for goes to the job's own case."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"twinstep {report.job}", time=f"{seconds:.3f}")
    cases: dict[tuple[str, str], Element] = {}

    def case(group: str, name: str) -> Element:
        if (group, name) not in cases:
            time = f"{report.case_seconds.get((group, name), 0):.3f}"
            cases[group, name] = SubElement(
                suite, "testcase", classname=printable(group), name=printable(name), time=time
            )
        return cases[group, name]

    def case_without(tags: Sequence[str], finding: Finding) -> Element:
        """A case for the finding alone: CI servers show one failure, and none if it is skipped."""
        name = " ".join(filter(None, [finding.program, finding.case])) or finding.kind
        if (finding.engine, finding.case) in cases:
            name = str(finding.case)
        further = f"{name}: {finding.field or finding.rule or finding.kind}"
        names = chain([name, further], (f"{further} ({number})" for number in count(2)))
        elements = (case(finding.engine, each) for each in names)
        return next(element for element in elements if not any(e.tag in tags for e in element))

    named = {(finding.engine, finding.case) for finding in report.findings}
    for verdict in report.cases:
        if verdict.outcome == "failed" and (verdict.engine, verdict.case) not in named:
            continue  # Its findings are cases of their own, such as a golden file's rows.
        element = case(verdict.engine, verdict.case)
        if verdict.outcome in SKIPPED and element.find("skipped") is None:
            SubElement(element, "skipped", message=SKIPPED[verdict.outcome])
    for finding in report.findings:
        failed = case_without(["failure", "skipped"], finding)
        failure = SubElement(failed, "failure", type=finding.kind)
        failure.set("message", printable(finding.message))
        failure.text = describe(finding)
    for warning in report.warnings:
        SubElement(case_without(["system-out"], warning), "system-out").text = describe(warning)
    whole = case("twinstep", report.job)
    whole.set("time", f"{max(0, seconds - sum(report.case_seconds.values())):.3f}")
    if report.errors or (not report.ok and not report.findings):
        # A killed job gives no exit status of its own, so it is red even where errors are not.
        tag = "failure" if UNFINISHED in report.errors else "error"
        error = SubElement(whole, tag, message=verdict_line(report))
        error.text = "\n".join(map(as_one_item, report.errors))
    summary = [*map(coverage_line, report.covered), *remarks(report), verdict_line(report)]
    SubElement(whole, "system-out").text = "\n".join(summary)

    suite.set("tests", str(len(cases)))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(sum(element.find(tag) is not None for element in cases.values())))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
