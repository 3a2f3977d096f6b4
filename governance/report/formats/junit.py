"""One test case for each finding. The file holds a failure exactly when the decision is no-go."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from governance.formatting import printable
from governance.record import Finding, Record
from governance.report import verdict
from governance.report.wording import Wording, in_utc


def draw_junit(record: Record, sha256: str) -> bytes:
    say = Wording(record)
    failures = sum(finding.blocks for finding in record.findings)
    totals = {
        "tests": str(len(record.findings)),
        "failures": str(failures),
        "errors": "0",
    }
    skipped = sum(finding.awaits_labels or not finding.is_clear for finding in record.findings) - failures
    # Jenkins' schema, junit-10.xsd, allows `skipped` on a suite and not on the root.
    root = Element("testsuites", totals, name="governance")
    timestamp = f"{in_utc(record.created):%Y-%m-%dT%H:%M:%S}"
    suite = SubElement(
        root, "testsuite", totals, skipped=str(skipped), name=printable(say.model), timestamp=timestamp
    )
    properties = SubElement(suite, "properties")
    result = {
        "decision": record.decision,
        "purpose": record.policy.purpose,
        "result": verdict.decision(record),
    }
    for name, value in (result | {"policy": say.policy, "record_sha256": sha256}).items():
        SubElement(properties, "property", name=name, value=printable(value))
    suite.extend([_case(finding, record.policy.name) for finding in record.findings])
    SubElement(suite, "system-out").text = printable("\n".join(map(verdict.with_id, record.caveats)))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _case(finding: Finding, policy: str) -> Element:
    case = Element("testcase", name=printable(finding.id), classname=printable(policy))
    explanation = printable(finding.explanation)
    if finding.blocks:
        SubElement(case, "failure", type=finding.status, message=explanation).text = explanation
    elif finding.awaits_labels:
        SubElement(case, "skipped", message=f"Awaiting labels: {explanation}")
    elif not finding.is_clear:
        kind = {"waived": "Waived", "pass": "Amber"}.get(finding.status, f"Advisory, {finding.status}")
        SubElement(case, "skipped", message=f"{kind}: {explanation}")
    checks = (f"{check.light.title()}: {check.explanation}" for check in finding.checks if finding.each)
    details = [f"{finding.shown_light.title()}: {explanation}", *map(printable, checks)]
    if finding.waiver:
        details.append(printable(f"Waiver by {finding.waiver.approver}: {finding.waiver.reason}"))
    SubElement(case, "system-out").text = "\n".join(details)
    return case
