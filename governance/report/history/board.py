"""The board's view: where each model stands on one day."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from governance.formatting import counted, listed
from governance.record.declared import Inventory, Waiver
from governance.report.conclusion import next_step
from governance.report.history.decisions import ModelDecision, is_same_model, model_decision
from governance.report.history.issues import OpenIssue, gaps, open_issues
from governance.report.history.runs import RunSummary
from governance.report.wording import in_utc

WAIVER_NOTICE_DAYS = 90
"""A board that meets each quarter must hear of a waiver before it lapses."""
_MOST_REASONS = 3


@dataclass(frozen=True)
class BoardRow:
    name: str
    latest: RunSummary
    inventory: Inventory
    decision: ModelDecision
    is_assessed: bool
    """Whether any run has a signed assessment. If none has, nobody has looked for issues."""
    issues: Sequence[OpenIssue]
    waivers: Sequence[Waiver]
    """Those that have expired or are about to, the earliest first."""
    gaps: Sequence[str]
    as_of: date

    @property
    def overdue_issues(self) -> int:
        return sum(entry.issue.is_overdue(self.as_of) for entry in self.issues)

    @property
    def high_issues(self) -> int:
        return sum(entry.issue.severity == "high" for entry in self.issues)

    @property
    def expired_waivers(self) -> int:
        return sum(waiver.expires < self.as_of for waiver in self.waivers)

    @property
    def reasons(self) -> list[str]:
        """Why the model was rejected, and the first few findings that make its latest run fail."""
        rejections = (each.signoff for each in self.decision.opinions if each.signoff.verdict == "reject")
        said = [
            f"The {signoff.role} rejected it" + (f": “{signoff.comment}”" if signoff.comment else ".")
            for signoff in rejections
        ]
        failing = [finding for finding in self.latest.record.findings if finding.blocks]
        return said + [f"{self.latest.say.headline(finding)}." for finding in failing[:_MOST_REASONS]]

    @property
    def next_step(self) -> str:
        if self.decision.code == "rejected":
            return "Do not rely on the model until its owner has answered the objections."
        return next_step(self.latest.record)

    @property
    def review_is_overdue(self) -> bool:
        return self.inventory.next_review is not None and self.inventory.next_review < self.as_of


def board_rows(models: Mapping[str, Sequence[RunSummary]], as_of: date) -> list[BoardRow]:
    """Return a row for each model, with the rejected ones first."""
    records = {run.sha256 for runs in models.values() for run in runs}
    rows = [
        BoardRow(
            name=name,
            latest=runs[-1],
            inventory=_inventory(runs),
            decision=model_decision(runs),
            is_assessed=any(run.judgements.assessments for run in runs),
            issues=open_issues(runs),
            waivers=_expiring_waivers(runs, as_of),
            gaps=list(gaps(runs, records)),
            as_of=as_of,
        )
        for name, runs in models.items()
    ]
    return sorted(rows, key=lambda row: row.decision.code != "rejected")


def needing_attention(rows: Sequence[BoardRow]) -> Iterator[str]:
    """Yield a sentence for each kind of trouble, naming the models that have it."""
    troubles = {
        "Rejected": [row.decision.code == "rejected" for row in rows],
        "Failing its policy on the latest data": [row.latest.record.decision == "no_go" for row in rows],
        "With overdue issues": [row.overdue_issues > 0 for row in rows],
        "With a waiver that has expired": [row.expired_waivers > 0 for row in rows],
        f"With a waiver that expires within {WAIVER_NOTICE_DAYS} days": [
            len(row.waivers) > row.expired_waivers for row in rows
        ],
        "Overdue for review": [row.review_is_overdue for row in rows],
        "Approved with no validator’s opinion": [row.decision.lacks_a_validator for row in rows],
        "Not yet decided": [row.decision.style == "undecided" for row in rows],
    }
    for trouble, marks in troubles.items():
        if names := [row.name for row, has_it in zip(rows, marks, strict=True) if has_it]:
            shown = names if len(names) <= 6 else [*names[:5], counted(len(names) - 5, "other model")]
            yield f"{trouble}: {listed(shown)}."


def _inventory(runs: Sequence[RunSummary]) -> Inventory:
    """Take each entry from the newest run that states it, because a weekly plan often states none."""
    stated: dict[str, object] = {}
    for run in sorted(runs, key=lambda run: in_utc(run.record.created)):
        stated |= run.record.inventory.model_dump(exclude_none=True)
    return Inventory().model_copy(update=stated)


def _expiring_waivers(runs: Sequence[RunSummary], as_of: date) -> list[Waiver]:
    """Return the waivers that the current model relies on. A weekly review does not end a release's."""
    own = (run for run in runs if is_same_model(run.record, runs[-1].record))
    latest = {run.record.policy.purpose: run for run in own}
    applied = {use.waiver for run in latest.values() for use in run.record.waivers if use.applied}
    due = (waiver for waiver in applied if (waiver.expires - as_of).days <= WAIVER_NOTICE_DAYS)
    return sorted(due, key=lambda waiver: (waiver.expires, waiver.requirement, waiver.reason))
