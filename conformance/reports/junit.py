"""JUnit XML, as CI systems read it."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.model.results import Report
from conformance.model.text import printable
from conformance.model.verdict import Verdict

_ELEMENTS = {Verdict.FAIL: "failure", Verdict.INCONCLUSIVE: "error", Verdict.NOT_APPLICABLE: "skipped"}


def junit_xml(report: Report, explanations: Mapping[str, str]) -> str:
    verdicts, known = report.tally(), sum(case.known for case in report.cases)
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=printable(f"job-conformance: {report.operator.name}"),
        tests=str(len(report.cases)),
        failures=str(verdicts[Verdict.FAIL] - known),
        errors=str(verdicts[Verdict.INCONCLUSIVE]),
        skipped=str(verdicts[Verdict.NOT_APPLICABLE] + known),
        time=str(report.seconds),
        timestamp=report.started,
    )
    for case in report.cases:
        element = SubElement(
            suite, "testcase", classname=printable(case.family), name=printable(case.id), time=str(case.seconds)
        )
        # As pytest writes an expected failure, so that a CI system which reads this file agrees with the exit status.
        if tag := "skipped" if case.known else _ELEMENTS.get(case.verdict):
            first = case.violations[0] if case.violations else None
            message = ("Known failure: " if case.known else "") + (first.message if first else case.reason or "")
            problem = SubElement(element, tag, message=printable(message))
            problem.text = printable(explanations.get(case.id, ""))
            if first:
                problem.set("type", first.rule)
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"
