"""Estimate how likely a new holdout is to pass the policy, before it is labelled."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from governance.analyses.late_labels.analysis import LateLabelsAnalysis
from governance.engine.executor import cores
from governance.errors import InputError
from governance.outputs import staged_file
from governance.power.forecast import Forecast, forecast
from governance.power.pool import Keeper
from governance.progress import Progress, silent
from governance.record import Look
from governance.run.analysing import observe
from governance.run.arguments import Where
from governance.run.named_files import named_files
from governance.run.recording import make_record, to_measure
from governance.run.setup import PlanArgument, Setup


def power(
    plan: PlanArgument,
    *,
    holdout: object = None,
    model: object = None,
    policy: Where | Mapping[str, Any] | None = None,
    events: int | None = None,
    rows: int | None = None,
    out: Path | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Forecast:
    if events and rows:
        raise InputError("--events and --rows both set the size, at the holdout's event rate. Give one.")
    with Setup(plan) as setup, ExitStack() as stack:
        rules, named = setup.policy(policy), named_files(setup, plan, holdout, model, policy)
        staged = out and stack.enter_context(staged_file(out, force=force, inputs=named))
        analysed = observe(
            setup,
            rules,
            holdout=holdout,
            model=model,
            scheduler=None,
            threads=threads or cores(),
            progress=progress,
            further=[Keeper],
        )
        # New holdouts are drawn from the mature rows, so their truth must not rest on the young ones.
        mature = {
            name: result for name, result in analysed.results.items() if name != LateLabelsAnalysis.name
        }
        measured, costs = to_measure(replace(analysed, results=mature)), setup.plan.costs
        tally = measured.subjects[None].tally
        if tally.event_clusters < 2 or not tally.other_rows:
            unit = "clusters with an event" if tally.clustered else "events"
            raise InputError(
                f"{analysed.observed.run.table.name}: needs at least two {unit}, and some non-events, to "
                "stand for the truth. Give labelled rows with --holdout, such as last period's or a pilot."
            )
        record = make_record(setup, rules, [], analysed, Look(), None)
        size = events / tally.event_rows if events else (rows or tally.rows) / tally.rows
        pool = measured.subjects[None].get(Keeper.name)
        chances = forecast(rules, measured, pool, size, (costs and costs.currency) or "", progress)
        chances.notes += [
            f"The chances leave out {finding.id}, which blocks this holdout: {finding.explanation}"
            for finding in record.findings
            if finding.built_in and finding.blocks
        ]
        if setup.plan.waivers:
            chances.notes.append("The chances leave out the plan's waivers.")
        if staged:
            staged.write_text(chances.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return chances
