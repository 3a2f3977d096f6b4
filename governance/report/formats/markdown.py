"""A summary for a pull request."""

import re
from collections.abc import Sequence

from governance.formatting import printable
from governance.record import CheckedSignoff, Finding, Record, Signoff
from governance.record.vocabulary import verbatim
from governance.report import verdict
from governance.report.conclusion import next_step, peoples_decision
from governance.report.lookup import Lookup
from governance.report.sections.assessment import Review
from governance.report.sections.findings import FindingsPresenter
from governance.report.wording import Wording, moment
from governance.report.words import reworded

_MOST_FINDINGS = 100
_EVIDENCE = {"interval": ", whole interval", "not_rejected": ", fails only if clearly missed"}
_LIGHTS = {
    "green": "🟢 Green",
    "amber": "🟠 Amber",
    "red": "🔴 Red",
    "grey": "⚪ Grey",
    "unclear": "⚪ Unclear",
}


def draw_markdown(
    record: Record,
    sha256: str,
    signoffs: Sequence[CheckedSignoff],
    review: Review | None = None,
    earlier_rejections: Sequence[Signoff] = (),
) -> bytes:
    record = reworded(record)
    say, ranked = Wording(record), verdict.worst_first(record.findings)
    shown, rest = ranked[:_MOST_FINDINGS], ranked[_MOST_FINDINGS:]
    facts = (
        say.words(f"Holdout: {verbatim(say.holdout)}. Threshold: ")
        + f"{say.threshold}. Policy: {say.policy}."
    )
    people = peoples_decision(record, signoffs, earlier_rejections)
    lead = f"{people.grounds} Policy result: {verdict.decision(record)}. " if people else ""
    lines = [
        f"## {people.word if people else verdict.decision(record)}: {_plain(say.model)}",
        "",
        f"{lead}{verdict.grounds(record)} {_plain(verdict.changes(record))}".rstrip(),
        "",
        f"**Next:** {next_step(record, people)}",
        "",
        _plain(facts),
        "",
        f"| Status | Id | Requirement | Value | {say.confidence} interval | Limit | Light |",
        "|---|---|---|--:|--:|---|---|",
        *(_row(finding, say) for finding in shown),
    ]
    if rest:
        lines += ["", f"{len(rest)} more are in the record: {verdict.status_counts(rest)}."]
    unmet = [finding for finding in shown if not finding.is_clear]
    presenter = FindingsPresenter(record, say, Lookup(record))
    blocking, conditions = verdict.headings(record)
    lines += _list(blocking, [_reason(f, presenter) for f in unmet if verdict.blocks(f)])
    lines += _list(conditions, [_reason(f, presenter) for f in unmet if not verdict.blocks(f)])
    changed = [f"**{_plain(name)}**: {_plain(text)}" for name, text in verdict.changed_checks(record)]
    lines += _list(verdict.CHANGED_CHECKS, changed)
    lines += _list("Waivers", [_waiver(finding) for finding in shown if finding.status == "waived"])
    lines += _list("Caveats", [_plain(verdict.with_id(caveat)) for caveat in verdict.other_caveats(record)])
    written = review.summary_lines() if review else []
    lines += _list("Assessment", [f"**{_plain(name)}**: {_plain(text)}" for name, text in written])
    lines += _list("Sign-off", [_signoff(checked) for checked in signoffs])
    lines += ["", f"Record `{sha256}`, made {moment(record.created)}.", ""]
    return "\n".join(lines).encode()


def _row(finding: Finding, say: Wording) -> str:
    measurement = verdict.measured(finding)
    status = finding.status.capitalize() + (" (advisory)" if finding.severity == "advisory" else "")
    if finding.awaits_labels:
        status = "Awaiting labels"
    limit = say.limit(finding) + _EVIDENCE.get(finding.evidence, "")
    limit += f"; {say.warning(finding)}" if finding.warn else ""
    cells = (
        finding.id,
        f"{say.requirement(finding)}: {say.subject(finding)}" if finding.checks else say.requirement(finding),
        say.value(measurement) if measurement else "",
        say.judged(finding),
        limit,
    )
    light = _LIGHTS[finding.shown_light]
    row = [f"**{status}**" if finding.blocks else status, *map(_plain, cells), light]
    return f"| {' | '.join(row)} |"


def _reason(finding: Finding, presenter: FindingsPresenter) -> str:
    text = f"{verdict.state(finding)} {finding.explanation} {presenter.lights_text(finding)}"
    return f"**{_plain(finding.id)}**: {_plain(text)}"


def _waiver(finding: Finding) -> str:
    waiver = finding.waiver
    terms = f"accepted by {waiver.approver} until {waiver.expires}. {waiver.reason}" if waiver else ""
    return f"**{_plain(finding.id)}**: {_plain(terms)}"


def _signoff(checked: CheckedSignoff) -> str:
    role = checked.signoff.role.capitalize()
    return _plain(f"{role}: {verdict.judgement(checked)}, {verdict.signature(checked)}.")


def _list(title: str, items: Sequence[str]) -> list[str]:
    return ["", f"### {title}", "", *(f"- {item}" for item in items)] if items else []


def _plain(text: str) -> str:
    """Keep text on its line, and stop it from becoming markup, maths, an emoji, a link or a mention."""
    text = " ".join(printable(text).split())
    text = re.sub(r"[\\`*_\[\]<>|&$~#{}]|:(?=\S)|(?<=www)\.|^[-+]", r"\\\g<0>", text)
    text = re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
    # Forges find mentions after they have undone the escapes; a word joiner is invisible and stops them.
    return text.replace("@", "@\u2060")
