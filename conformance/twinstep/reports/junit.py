"""The `--junit` report. It is red whenever the exit status is not 0."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..model import Report
from ..text import printable, printable_lines
from .wording import coverage_line, describe, remarks, verdict_line

SKIPPED = {"known": "known failure", "not_judged": "not judged", "unsupported": "unsupported"}


def render_junit(report: Report) -> bytes:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"twinstep {report.job}")
    cases: dict[tuple[str, str], Element] = {}

    def case(group: str, name: str) -> Element:
        if (group, name) not in cases:
            cases[group, name] = SubElement(
                suite, "testcase", classname=printable(group), name=printable(name)
            )
        return cases[group, name]

    for verdict in report.cases:
        element = case(verdict.engine, verdict.case)
        if verdict.outcome in SKIPPED:
            SubElement(element, "skipped", message=SKIPPED[verdict.outcome])
    for finding in report.findings:
        name = " ".join(filter(None, [finding.program, finding.case])) or finding.kind
        failure = SubElement(case(finding.engine, name), "failure", type=finding.kind)
        failure.set("message", printable(finding.message))
        failure.text = describe(finding)
    for warning in report.warnings:
        name = warning.case or warning.program or warning.kind
        SubElement(case(warning.engine, name), "system-out").text = describe(warning)
    whole = case("twinstep", report.job)
    if report.errors or (not report.ok and not report.findings):
        error = SubElement(whole, "error", message=verdict_line(report))
        error.text = printable_lines("\n".join(report.errors))
    summary = [*map(coverage_line, report.covered), *remarks(report), verdict_line(report)]
    SubElement(whole, "system-out").text = printable_lines("\n".join(summary))

    suite.set("tests", str(len(cases)))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(sum(element.find(tag) is not None for element in cases.values())))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
