"""Tally the plan's further samples, and the second model on them and on the reference."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from governance.analyses.base import Analysis, ModelRole, Run
from governance.engine.aliases import LABEL
from governance.engine.collector import Collector
from governance.engine.executor import Executor
from governance.engine.job import Job
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied, tally_table
from governance.errors import InputError
from governance.plan import Plan
from governance.run.columns_to_read import reference_label, reference_reader
from governance.stats.sums import Floats
from governance.tables import Table


def tally_samples(
    run: Run,
    analyses: Sequence[Analysis],
    reference: Tallied | None,
    edges: Floats,
    executor: Executor,
    mature_until: date | None,
) -> dict[tuple[str, ModelRole], Tallied]:
    """A sample is read as the reference is. The second model is left out where it cannot score the rows."""
    tallies: dict[tuple[str, ModelRole], Tallied] = {}

    def tally(name: str, plan: Plan, table: Table, scorer: Scorer, collectors: Sequence[Collector]) -> None:
        if (label := reference_label(plan, table, run.scorer)) is None:
            raise InputError(
                "has no labels, so nothing can be compared.",
                f"Name their column under samples.{name}.label.",
                place=table.name,
            )
        wanted = {alias: need for collector in collectors for alias, need in collector.columns().items()}
        reader = reference_reader(plan, table, scorer, wanted, label, mature_until)
        job = Job(reader, scorer, tuple(collectors), edges)
        tallies[name, scorer.role] = tally_table(job, executor, run.progress, f" the sample {name}")

    def tally_rival(name: str, plan: Plan, table: Table) -> None:
        if run.rival and all(table.find(need.column) for need in run.rival.columns.values()):
            with suppress(InputError):
                tally(name, plan, table, run.rival, ())

    if run.reference and reference and LABEL in reference.job.reader.needs:
        tally_rival("reference", run.plan, run.reference)
    for name, table in run.samples.items():
        plan = run.plan.model_copy(update={"reference": run.plan.samples[name]})
        tally(
            name, plan, table, run.scorer, [*filter(None, (analysis.for_samples() for analysis in analyses))]
        )
        tally_rival(name, plan, table)
    return tallies
