"""The board's view as plain tables, for the workbook."""

from collections.abc import Mapping, Sequence

from governance.report import verdict
from governance.report.formats.sheets import Row
from governance.report.history.board import BoardRow
from governance.report.history.decisions import model_decision
from governance.report.history.runs import RunSummary
from governance.report.wording import in_utc


def history_sheets(
    board: Sequence[BoardRow], models: Mapping[str, Sequence[RunSummary]]
) -> dict[str, list[Row]]:
    runs = [(name, run) for name, own in models.items() for run in own]
    return {
        "Models": [_model(row) for row in board],
        "Open issues": [issue for row in board for issue in _issues(row)],
        "Expiring waivers": [waiver for row in board for waiver in _waivers(row)],
        "Runs": [_run(name, run) for name, run in runs],
        "Sign-offs": [signoff for name, run in runs for signoff in _signoffs(name, run)],
    }


def _model(row: BoardRow) -> Row:
    return {
        "Model": row.name,
        "Version": row.latest.record.model.version,
        "Id": row.inventory.id or "not stated",
        "Tier": row.inventory.risk_tier or "not stated",
        "Owner": row.inventory.owner or "not stated",
        "People's decision": row.decision.label,
        "Who decided": row.decision.grounds,
        "Policy result": verdict.decision(row.latest.record),
        "Open issues": len(row.issues) if row.is_assessed else "not assessed",
        "Overdue issues": row.overdue_issues if row.is_assessed else "not assessed",
        "Waivers about to expire": len(row.waivers) - row.expired_waivers,
        "Expired waivers": row.expired_waivers,
        "Next review": row.inventory.next_review or "not stated",
        "Review overdue": row.review_is_overdue,
        "Latest run": row.latest.name,
        "Gaps in the trail": row.gaps,
        "As of": row.as_of,
    }


def _issues(row: BoardRow) -> list[Row]:
    return [
        {
            "Model": row.name,
            "Issue": entry.issue.id,
            "Title": entry.issue.title,
            "Severity": entry.issue.severity or "not rated",
            "Owner": entry.issue.owner,
            "Due": entry.issue.due,
            "Overdue": entry.issue.is_overdue(row.as_of),
            "Missed an earlier date": entry.issue.overdue_since,
            "Run": entry.run.name,
            "Left out of": entry.left_out_of,
        }
        for entry in row.issues
    ]


def _waivers(row: BoardRow) -> list[Row]:
    return [
        {
            "Model": row.name,
            "Requirement": waiver.requirement,
            "Reason": waiver.reason,
            "Approver": waiver.approver,
            "Last day": waiver.expires,
            "Expired": waiver.expires < row.as_of,
        }
        for waiver in row.waivers
    ]


def _run(name: str, run: RunSummary) -> Row:
    return {
        "Model": name,
        "Version": run.record.model.version,
        "Run": run.name,
        "Data from": run.period_start,
        "Data to": run.last_row,
        "Ran (UTC)": in_utc(run.record.created),
        "People's decision": model_decision([run]).label,
        "Policy": run.record.policy.name,
        "Policy result": verdict.decision(run.record),
        "Findings": verdict.status_counts(run.record.findings),
        "Record SHA-256": run.sha256,
    }


def _signoffs(name: str, run: RunSummary) -> list[Row]:
    return [
        {
            "Model": name,
            "Run": run.name,
            "Role": checked.signoff.role,
            "Name": checked.signoff.name,
            "Verdict": checked.signoff.verdict.replace("_", " "),
            "Dated (UTC)": in_utc(checked.signoff.dated),
            "Comment": checked.signoff.comment,
            "Key": checked.key_id or "unsigned",
        }
        for checked in run.judgements.signoffs
    ]
