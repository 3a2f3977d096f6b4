"""Choose the thresholds that a policy allows, and confirm them with a whole run."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from governance.analyses import analyses_for
from governance.analyses.base import Run
from governance.analyses.challenger.analysis import ChallengerAnalysis
from governance.analyses.cut_offs.fingerprint import fingerprint
from governance.analyses.data.unnamed_columns import UnnamedColumnsAnalysis
from governance.analyses.late_labels.analysis import LateLabelsAnalysis
from governance.analyses.operations.daily_alerts import require_time
from governance.analyses.segments.analysis import SegmentsAnalysis
from governance.engine.executor import cores
from governance.errors import InputError
from governance.formatting import counted
from governance.outputs import staged_file
from governance.policy import Policy
from governance.progress import Progress, silent
from governance.record import Look, Record
from governance.record.vocabulary import reword, verbatim
from governance.run.analysing import analyse, open_run
from governance.run.arguments import Where
from governance.run.named_files import named_files
from governance.run.recording import make_record, to_measure, words_of
from governance.run.setup import PlanArgument, Setup
from governance.stats.tally import Tally
from governance.threshold_search import choosing
from governance.threshold_search.cells import CellsAnalysis
from governance.threshold_search.choice import ThresholdChoice
from governance.threshold_search.choosing import Chosen, Cuts
from governance.threshold_search.holdout import MovableHoldout
from governance.threshold_search.limits import can_be_searched

_OTHER_ROWS = (
    "These rows chose the thresholds, so their figures flatter them. The release needs other rows: "
    "validate on a holdout that played no part in this choice. The best thresholds often only just pass, so "
    "they may be inconclusive there. To leave room, choose under stricter limits than the release's."
)


def thresholds(
    plan: PlanArgument,
    *,
    holdout: object = None,
    model: object = None,
    policy: Where | Mapping[str, Any] | None = None,
    out: Path | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> ThresholdChoice:
    if threads is not None and threads < 1:
        raise InputError(f"threads: should be at least 1, but is {threads}.")
    with Setup(plan) as setup, ExitStack() as stack:
        rules, named = _on_thresholds(setup.policy(policy)), named_files(setup, plan, holdout, model, policy)
        staged = out and stack.enter_context(staged_file(out, force=force, inputs=named))
        run = open_run(
            setup, rules, holdout=holdout, model=model, threads=threads or cores(), progress=progress
        )
        choice = _choose(setup, run)
        setup.inputs.confirm()
        if staged:
            staged.write_text(choice.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return choice


def _on_thresholds(policy: Policy) -> Policy:
    """Keep the requirements that depend on a threshold."""
    kept = tuple(requirement for requirement in policy.requirements if requirement.definition.needs_threshold)
    if not any(map(can_be_searched, kept)):
        unsearched = ", ".join(dict.fromkeys(requirement.metric for requirement in kept))
        raise InputError(
            f"The policy '{policy.name}' has no requirement that depends on a threshold"
            + (f", but for {unsearched}, which cannot be searched on." if kept else "."),
            "Add the limits that it must meet, such as {id: catches, metric: recall, at_least: 0.7} and "
            "{id: noise, metric: false_alert_rate, at_most: 0.002}.",
        )
    return policy.model_copy(update={"requirements": kept})


def _choose(setup: Setup, run: Run) -> ThresholdChoice:
    policy, in_plan, costs = run.policy, run.scorer.thresholds, run.plan.costs
    require_time(run)
    searched = choosing.searched_names(policy, list(in_plan), costs)
    if len(searched) > choosing.MOST_SEARCHED:
        raise InputError(
            f"The policy and the costs are about {len(searched)} thresholds, and at most "
            f"{choosing.MOST_SEARCHED} can be chosen together.",
            "Choose some at a time, with a policy that has only their requirements.",
        )
    unplaced = [name for name in searched if name not in in_plan]
    run = _with_cuts(setup, run, {**in_plan, **dict.fromkeys(unplaced, 0.5)})
    compares = any("challenger" in requirement.definition.needs for requirement in policy.requirements)
    kinds = [
        UnnamedColumnsAnalysis,
        SegmentsAnalysis,
        *([ChallengerAnalysis] if compares else []),
        CellsAnalysis,
    ]
    analysed = analyse(
        setup, replace(run, reference=None, comparing=None, rival=run.rival if compares else None), kinds
    )
    observed, cells = analysed.observed, analysed.observed.holdout.collector(CellsAnalysis)
    holdout = MovableHoldout.of(to_measure(analysed), observed.holdout, cells)
    tally, words = holdout.subject.tally, words_of(setup.plan, policy)
    if not tally.other_rows or cells.ladder is None:
        raise InputError(f"{run.table.name}: has no non-events, so no threshold can be chosen on it.")
    run.progress("Searching", 0, None)
    chosen = choosing.choose(holdout, cells.ladder, policy, run.scorer.thresholds, unplaced)
    search = chosen.search
    choice = ThresholdChoice(
        findings=[],
        objective="net_utility" if search.costs else "recall",
        trade_off=list(choosing.trade_off(holdout, chosen)),
        policy=policy.name or "",
        rows=observed.holdout.facts.rows_used,
        events=tally.event_rows,
        currency=(costs and costs.currency) or "",
        words=words,
    )
    if chosen.setting is None:
        return _conflict(choice, chosen)
    # The search has the mature rows alone, so the run that confirms it must judge the same rows.
    run = _with_cuts(setup, run, chosen.cuts)
    confirming = analyse(setup, run, [kind for kind in analyses_for(run) if kind is not LateLabelsAnalysis])
    record = make_record(setup, policy, [], confirming, Look(), None)
    if blocking := [finding for finding in record.findings if finding.blocks]:
        reasons = [
            f"{finding.id} blocks the thresholds that were found: {finding.explanation}"
            for finding in blocking
        ]
        conflicts = [finding.id for finding in blocking]
        return choice.model_copy(
            update={"findings": record.findings, "conflicts": conflicts, "reasons": reasons}
        )
    found_cluster = setup.plan.holdout.cluster if "found_cluster" in analysed.results else None
    notes = [reword(note, words) for note in _notes(chosen, record, tally, found_cluster)]
    return choice.model_copy(
        update={
            "threshold": chosen.cuts.get(None),
            "thresholds": {name: cut for name, cut in chosen.cuts.items() if name is not None},
            "findings": record.findings,
            "ranges": list(choosing.ranges(search, chosen.setting)),
            "chosen_on": fingerprint(observed),
            "notes": notes,
        }
    )


def _with_cuts(setup: Setup, run: Run, cuts: Cuts) -> Run:
    """Return the run with these thresholds, which also become the plan's."""
    named = {name: cut for name, cut in cuts.items() if name is not None}
    keys = {"threshold": cuts.get(None), "thresholds": named, "chosen_on": None}
    setup.plan = setup.plan.model_copy(update={"model": setup.plan.model.model_copy(update=keys)})
    scorer = replace(run.scorer, spec=run.scorer.spec.model_copy(update=keys), thresholds=dict(cuts))
    return replace(run, plan=setup.plan, scorer=scorer)


def _conflict(choice: ThresholdChoice, chosen: Chosen) -> ThresholdChoice:
    findings, reasons = zip(
        *(choosing.account_of(chosen.search, limit) for limit in chosen.conflict), strict=True
    )
    conflicts = list(dict.fromkeys(finding.id for finding in findings))
    notes = ["Relax a limit, improve the model, or give more rows, which narrow the intervals."]
    if len(chosen.search.start) > 1:
        names = ", ".join(f"'{name}'" if name else "the main one" for name in chosen.search.start)
        notes.insert(0, f"The thresholds keep the plan's order, from the most alerts to the fewest: {names}.")
    if len(conflicts) > 1:
        reasons = (f"These limits conflict: {verbatim(', '.join(conflicts))}.", *reasons)
    texts = {"reasons": reasons, "notes": notes}
    worded = {key: [reword(text, choice.words) for text in sentences] for key, sentences in texts.items()}
    return choice.model_copy(update={"findings": list(findings), "conflicts": conflicts} | worded)


def _notes(chosen: Chosen, record: Record, tally: Tally, found_cluster: str | None) -> Iterator[str]:
    search = chosen.search
    markets = ((name, market) for name in search.searched for market in range(len(search.start[name])))
    if all(search.is_unbounded(*market) for market in markets):
        yield "No limit or cost counts against an alert, so the choice is the one with the fewest alerts."
    else:
        yield f"The choice is the one with the most {'net utility' if search.costs else 'recall'}."
    if search.looks > 1:
        yield f"The confidence was shared among {search.looks} separate choices, which widens each margin."
    if tally.unknown_rows:
        yield (
            f"{counted(tally.unknown_rows, 'declined row')} had no chance of being let through. The limits "
            f"hold "
            "whatever their outcomes were, but the best was taken among the other rows."
        )
    if young := record.holdout.immature_rows:
        yield f"Limits on outcomes leave out {counted(young, 'row')} whose labels may yet come."
    if found_cluster:
        yield f"Rows that share a value of '{found_cluster}' were taken together, as one cluster."
    met = {limit.requirement.id for limit in search.limits}
    for finding in record.findings:
        if finding.id not in met and not finding.built_in and finding.status != "pass":
            yield f"The advisory requirement '{finding.id}' cannot be met together with the others."
    if unproven := [limit.requirement.id for limit in search.limits if not limit.is_proof]:
        names = ", ".join(f"'{name}'" for name in dict.fromkeys(unproven))
        yield f"These are not judged on their intervals, so other rows may well miss them: {names}."
    yield _OTHER_ROWS
