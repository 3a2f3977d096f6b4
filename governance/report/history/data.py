"""The history as JSON, for programs."""

import json
from collections.abc import Mapping, Sequence

from governance.record import Finding
from governance.report import verdict
from governance.report.history.board import BoardRow
from governance.report.history.changes import changes
from governance.report.history.decisions import model_decision
from governance.report.history.reuse import HoldoutUse
from governance.report.history.runs import HEADLINES, RunSummary
from governance.report.wording import in_utc

_MEASURED = {"metric", "parameters", "segment", "value", "low", "high"}
_JUDGED = {"id", "status", "light", "severity", "metric", "at_least", "at_most", "warn"}


def history_json(
    board: Sequence[BoardRow], models: Mapping[str, Sequence[RunSummary]], holdouts: Sequence[HoldoutUse]
) -> bytes:
    counts = {run.name: len(holdout.models) for holdout in holdouts for run in holdout.runs}
    rows = {row.name: row for row in board}
    tree = {
        "format": 1,
        "as_of": board[0].as_of.isoformat(),
        "models": [
            {
                "name": name,
                **_standing(rows[name]),
                "runs": [
                    _run(run, before, counts[run.name])
                    for before, run in zip([None, *runs], runs, strict=False)
                ],
            }
            for name, runs in models.items()
        ],
        "holdouts": [
            {"models": holdout.models, "runs": [run.name for run in holdout.runs]} for holdout in holdouts
        ],
    }
    return json.dumps(tree, indent=1).encode() + b"\n"


def _standing(row: BoardRow) -> dict[str, object]:
    return {
        **row.inventory.model_dump(mode="json", include={"id", "risk_tier", "owner", "next_review"}),
        "peoples_decision": row.decision.code,
        "open_issues": [
            entry.issue.model_dump(mode="json", include={"id", "title", "severity", "owner", "due"})
            | {"overdue": entry.issue.is_overdue(row.as_of), "left_out_of": entry.left_out_of}
            for entry in row.issues
        ],
        "expiring_waivers": [waiver.model_dump(mode="json") for waiver in row.waivers],
        "gaps": row.gaps,
    }


def _run(run: RunSummary, before: RunSummary | None, models_on_holdout: int) -> dict[str, object]:
    record, holdout = run.record, run.record.input("holdout")
    return {
        "name": run.name,
        "period_start": run.period_start and run.period_start.isoformat(),
        "period_end": run.period_end.isoformat(),
        "created": in_utc(record.created).isoformat(),
        "decision": record.decision,
        "peoples_decision": model_decision([run]).code,
        "purpose": record.policy.purpose,
        "version": record.model.version,
        "policy": record.policy.name,
        "holdout_sha256": holdout and holdout.sha256,
        "models_on_holdout": models_on_holdout,
        "changes": list(changes(before, run)) if before else [],
        "findings": [_finding(finding) for finding in record.findings],
        "caveats": [caveat.model_dump() for caveat in record.caveats],
        "measurements": [
            measurement.model_dump(mode="json", include=_MEASURED)
            for measurement in record.measurements
            if measurement.metric in HEADLINES and not (measurement.segment or measurement.parameters)
        ],
    }


def _finding(finding: Finding) -> dict[str, object]:
    measurement = verdict.measured(finding)
    measured = measurement.model_dump(mode="json", include=_MEASURED) if measurement else {}
    return finding.model_dump(mode="json", include=_JUDGED) | measured
