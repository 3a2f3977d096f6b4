"""Open a plan's tables and models, and take its analyses through the passes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from governance.analyses import analyses_for
from governance.analyses.base import Analysis, Observed, Result, Run
from governance.analyses.data.unnamed_columns import ClusterFoundError, FoundCluster
from governance.engine.aliases import CLUSTER
from governance.engine.executor import Executor
from governance.engine.job import Job
from governance.engine.tallying import Tallied, tally_table
from governance.engine.threads import local_executor
from governance.errors import InputError
from governance.models import Model
from governance.policy import Policy
from governance.progress import Progress
from governance.run import columns_to_read
from governance.run.samples import tally_samples
from governance.run.scorers import adopt_training, open_scorer
from governance.run.setup import Setup
from governance.run.spellings import learn_spellings
from governance.stats.grid import grid_edges
from governance.stats.sums import Floats
from governance.tables import Table

SAMPLE_ROWS, SAMPLE_CELLS = 100_000, 5_000_000
"""The most of the reference that is held in memory."""


@dataclass(frozen=True)
class Analysed:
    observed: Observed
    analyses: Sequence[Analysis]
    results: dict[str, Result]
    libraries: tuple[str, ...]
    workers: int | None

    def with_set_aside(self) -> "Analysed | None":
        """Return the results as they would be with the rows that were set aside put back."""
        if self.observed.holdout.with_set_aside is None:
            return None
        observed = replace(self.observed, holdout=self.observed.holdout.with_set_aside)
        again = _finish([analysis for analysis in self.analyses if analysis.sees_set_aside], observed)
        return replace(self, observed=observed, results=self.results | again)


def observe(
    setup: Setup,
    policy: Policy,
    *,
    holdout: object,
    model: object,
    scheduler: str | None,
    threads: int,
    progress: Progress,
    further: Sequence[type[Analysis]] = (),
) -> Analysed:
    if scheduler:
        setup.connect(scheduler)
    run = open_run(setup, policy, holdout=holdout, model=model, threads=threads, progress=progress)
    return analyse(setup, run, [*analyses_for(run), *further])


def open_run(
    setup: Setup, policy: Policy, *, holdout: object, model: object, threads: int, progress: Progress
) -> Run:
    progress("Opening the model and the data", 0, None)
    table = setup.table("holdout", holdout)
    scorer = open_scorer(setup, "model", table, model)
    adopt_training(setup, scorer)
    plan = setup.plan
    rival = None
    if plan.challenger or plan.baseline:
        rival = open_scorer(setup, "baseline" if plan.baseline else "challenger", table)
    reference = setup.table("reference") if plan.reference else None
    samples = {name: setup.sample(name) for name in plan.samples}
    for other in filter(None, (reference, *samples.values())):
        learn_spellings(scorer, other)
    compared = columns_to_read.compared_features(plan, scorer, table, reference) if reference else None
    inputs = setup.inputs.by_role
    return Run(
        plan,
        policy,
        setup.registry,
        inputs,
        table,
        scorer,
        rival,
        reference,
        compared,
        threads,
        progress,
        samples,
    )


def analyse(setup: Setup, run: Run, kinds: Sequence[type[Analysis]]) -> Analysed:
    """Take these analyses through the passes, and start again if the first finds a cluster."""
    plan, scorer, table, reference = run.plan, run.scorer, run.table, run.reference
    try:
        return _analyse(setup, run, kinds)
    except ClusterFoundError as found:
        clustered = plan.holdout.model_copy(update={"cluster": found.column})
        setup.plan = plan.model_copy(update={"holdout": clustered})
        compared = (
            columns_to_read.compared_features(setup.plan, scorer, table, reference) if reference else None
        )
        analysed = _analyse(setup, replace(run, plan=setup.plan, comparing=compared), kinds)
        found_cluster = Result(inputs={"found_cluster": FoundCluster(found.column)})
        return replace(analysed, results=analysed.results | {"found_cluster": found_cluster})


def _analyse(setup: Setup, run: Run, kinds: Sequence[type[Analysis]]) -> Analysed:
    table, scorer, reference, policy, progress = (
        run.table,
        run.scorer,
        run.reference,
        run.policy,
        run.progress,
    )
    analyses = [analysis for kind in kinds if (analysis := kind.planned(run))]
    scorers = [scorer, run.rival] if run.rival else [scorer]
    columns = {alias: need for analysis in analyses for alias, need in analysis.columns().items()}
    reader = columns_to_read.holdout_reader(setup, table, scorers, columns)
    asked = (
        edge
        for requirement in policy.requirements
        for edge in requirement.definition.edges(requirement.parameters)
    )
    edges = grid_edges((cut for scorer in scorers for cut in scorer.risk_thresholds.values()), asked)
    models = [scorer.model for scorer in scorers if scorer.model]
    users: list[Model | Table] = [*models, table, *filter(None, [reference]), *run.samples.values()]
    libraries = tuple(dict.fromkeys(name for user in users for name in user.libraries))

    with local_executor(models, run.threads) as local:
        executor: Executor = local
        if setup.cluster:
            from governance.run.cluster import cluster_executor

            executor = cluster_executor(setup.cluster, local, setup.inputs, table, scorers, libraries)
        known, unread = _tally_reference(run, analyses, edges, executor, reader.mature_until)
        if known:
            analyses = [analysis.with_reference(known) for analysis in analyses]
        samples = {}
        if any(analysis.name == "samples" for analysis in analyses):
            samples = tally_samples(run, analyses, known, edges, executor, reader.mature_until)
        tallied = tally_table(Job(reader, scorer, tuple(analyses), edges), executor, progress)
        analyses = [collector for collector in tallied.job.collectors if isinstance(collector, Analysis)]
        observed = Observed(run, tallied, known, local, unread, samples)
        return Analysed(observed, analyses, _finish(analyses, observed), libraries, executor.workers)


def _finish(analyses: Sequence[Analysis], observed: Observed) -> dict[str, Result]:
    return {
        analysis.name: analysis.finish(observed.holdout.collected.get(analysis.name), observed)
        for analysis in analyses
    }


def _tally_reference(
    run: Run, analyses: Sequence[Analysis], edges: Floats, executor: Executor, mature_until: date | None
) -> tuple[Tallied | None, str | None]:
    """Return the reference's tallies and, if its labels could not be read, why."""
    if (table := run.reference) is None:
        return None, None
    collectors = tuple(filter(None, (analysis.for_reference() for analysis in analyses)))
    wanted = dict(run.compared) | {
        alias: need for collector in collectors for alias, need in collector.columns().items()
    }
    roles = columns_to_read.reference_roles(run.plan, table).keys() - {CLUSTER}
    most = min(SAMPLE_ROWS, SAMPLE_CELLS // (len({*roles, *run.compared, *run.scorer.needs}) + 1))

    def tally(label: str | None) -> Tallied:
        reader = columns_to_read.reference_reader(run.plan, table, run.scorer, wanted, label, mature_until)
        job = Job(reader, run.scorer, collectors, edges, most, run.plan.seed)
        return tally_table(job, executor, run.progress, " the reference")

    label = columns_to_read.reference_label(run.plan, table, run.scorer)
    try:
        return tally(label), None
    except InputError as error:
        if label is None:
            raise
        why = " ".join(str(error.problems[0]).split())
    return tally(None), f"The reference's labels could not be read. {why}"
