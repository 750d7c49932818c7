"""A report as JUnit XML. An inconclusive run is an error, since a gate must not go green on it."""

from xml.etree import ElementTree

from ..instances.errors import as_plain_text
from ..verification.report import Report


def junit(report: Report) -> str:
    suite = ElementTree.Element("testsuite", name="isowalk", time=f"{report.seconds:.3f}")
    properties = ElementTree.SubElement(suite, "properties")
    for name in ("seed", "alpha", "tolerance", "draws"):
        ElementTree.SubElement(properties, "property", name=name, value=str(getattr(report, name)))

    def case(name: str, outcome: str, text: str, message: str = "") -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=as_plain_text(report.subject), name=name)
        attributes = {"message": as_plain_text(message)} if message else {}
        ElementTree.SubElement(element, outcome, attributes).text = as_plain_text(text)

    for finding in report.findings:
        case(finding.kind, "failure", f"{report.headline}\non {finding.instance!r}\n{finding.detail}", finding.message)
    for check in report.checks:
        if not check.failed:
            case(check.name, "system-out" if check.instances else "skipped", check.claim)
    if report.verdict == "inconclusive":
        case("verdict", "error", str(report), "inconclusive")
    elif report.verdict == "pass":
        case("verdict", "system-out", str(report))
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f".//{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
