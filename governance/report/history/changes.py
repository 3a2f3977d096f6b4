"""What differs between one run of a model and the next."""

from collections.abc import Iterator

from governance.record import Finding, Role
from governance.report import verdict
from governance.report.history.runs import RunSummary
from governance.report.sections.scores import ScoresPresenter
from governance.report.wording import Wording

_FILES: dict[Role, str] = {
    "master_scale": "The master scale changed.",
    "reference": "The reference changed.",
    "metrics": "The code of your own metrics changed.",
    "waivers": "The waivers changed.",
}


def changes(earlier: RunSummary, later: RunSummary) -> Iterator[str]:
    before, after, old, new = earlier.record, later.record, earlier.say, later.say

    def file_changed(role: Role) -> bool:
        first, second = (
            [(source.sha256, source.where) for source in record.inputs if source.role == role]
            for record in (before, after)
        )
        return first != second

    if before.decision != after.decision:
        yield f"Result: from {verdict.decision(before)} to {verdict.decision(after)}."
    if old.model != new.model:
        yield f"Model: was {old.model}."
    elif file_changed("model"):
        yield "Model: another file under the same name and version."
    elif before.model.score_column != after.model.score_column:
        yield "Model: another column of scores under the same name and version."
    elif (model := after.input("model")) and model.sha256 is None:
        yield "Model: a Python object, which cannot be compared with the one before."
    yield from _scoring(earlier, later)
    if old.policy != new.policy:
        yield f"Policy: was {old.policy}."
    elif file_changed("policy"):
        yield "Policy: other text under the same name and version."
    # The same policy reads differently in other words, or where an inconclusive finding became advisory.
    revised = file_changed("policy") or _limits(earlier) != _limits(later)
    was, now = (_terms(run) if revised else {} for run in (earlier, later))
    for name in was | now:
        if was.get(name) != now.get(name):
            yield f"Requirement {name}: was {was.get(name, 'absent')}; is {now.get(name, 'absent')}."
    yield from (text for role, text in _FILES.items() if file_changed(role))
    if not file_changed("holdout"):
        yield "The holdout is the same as before" + (
            ", with other labels." if file_changed("labels") else "."
        )


def _scoring(earlier: RunSummary, later: RunSummary) -> Iterator[str]:
    before, after = earlier.record.model, later.record.model
    was, now = (
        {"Threshold": run.say.scores.main}
        | {f"Threshold {name}": cut for name, cut in run.record.model.thresholds.items()}
        for run in (earlier, later)
    )
    for name in was | now:
        if was.get(name) != now.get(name):
            old, new = (
                "none" if cut is None else ScoresPresenter.full(cut) for cut in (was.get(name), now.get(name))
            )
            yield f"{name}: from {old} to {new}."
    if before.scale != after.scale:
        yield f"Scale: was “{earlier.say.scores.meaning()}”."
    rates = [model.negative_sampling_rate or 1 for model in (before, after)]
    if rates[0] != rates[1]:
        yield f"Correction: from a sampling rate of {rates[0]} to {rates[1]}."


def _limits(run: RunSummary) -> dict[str, object]:
    return {
        finding.id: (finding.at_least, finding.at_most)
        for finding in run.record.findings
        if not finding.built_in
    }


def _terms(run: RunSummary) -> dict[str, str]:
    say = run.say
    return {
        finding.id: f"{title(finding, say)} {say.limit(finding)} "
        f"({'; '.join(filter(None, [say.terms(finding).lower(), say.warning(finding)]))})"
        for finding in run.record.findings
        if not finding.built_in
    }


def title(finding: Finding, say: Wording) -> str:
    measurement = verdict.measured(finding)
    if measurement and finding.each:
        return f"{say.title(measurement)}, worst by {say.each(finding)}"
    return say.subject(finding)
