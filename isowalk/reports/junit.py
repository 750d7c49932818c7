"""A report as JUnit XML. An inconclusive run is an error, since a gate must not go green on it."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..instances.errors import as_plain_text
from ..verification.report import Report
from .replays import Replays

TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def _add_case(suite: Element, subject: str, name: str, outcome: str, text: str, message: str = "") -> None:
    """`text` must tell the whole story: GitLab shows it, and leaves out `message`."""
    case = SubElement(suite, "testcase", classname=as_plain_text(subject), name=as_plain_text(name))
    attributes = {"message": as_plain_text(message)} if message else {}
    SubElement(case, outcome, attributes).text = as_plain_text(text)


def _suite(report: Report, name: str, subject: str) -> Element:
    suite = Element("testsuite", name=as_plain_text(name), time=f"{report.seconds:.3f}")
    properties = SubElement(suite, "properties")
    for setting in ("seed", "alpha", "tolerance", "draws"):
        SubElement(properties, "property", name=setting, value=str(getattr(report, setting)))
    for finding in report.findings:
        lines = [f"{finding.kind}: {finding.message}", f"on {finding.instance!r}", finding.detail, report.headline]
        text = "\n".join(line for line in (*lines, *report.notes) if line)
        _add_case(suite, subject, finding.kind, "failure", text, finding.message)
    for check in report.checks:
        if not check.failed:
            _add_case(suite, subject, check.name, "system-out" if check.instances else "skipped", check.claim)
    if report.verdict == "inconclusive":
        _add_case(suite, subject, "verdict", "error", str(report), "inconclusive")
    elif report.verdict == "pass":
        _add_case(suite, subject, "verdict", "system-out", str(report))
    return suite


def _suites(replays: Replays) -> list[Element]:
    # The file is part of the class name, since GitLab keeps only the first of the cases with equal names.
    suites = [_suite(report, file, f"{report.subject} on {file}") for file, report in replays.reports.items()]
    for file, error in replays.errors.items():
        suites.append(Element("testsuite", name=as_plain_text(file)))
        _add_case(suites[-1], file, "verdict", "error", f"not replayed: {error}", "not replayed")
    return suites


def junit(report: Report | Replays) -> str:
    root = Element("testsuites")
    root.extend([_suite(report, "isowalk", report.subject)] if isinstance(report, Report) else _suites(report))
    for suite in root:
        for total, tag in TOTALS.items():
            suite.set(total, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    # ElementTree's own declaration may name the locale's encoding, and the file is always UTF-8.
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
