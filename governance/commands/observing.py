"""Read, check, score and tally: everything in a run that touches the data or the model."""

from contextlib import ExitStack
from dataclasses import dataclass

from governance.commands import needs
from governance.commands.scorers import adopt_training, open_scorer
from governance.commands.setup import Setup
from governance.engine import probes
from governance.engine.aliases import LABEL
from governance.engine.baseline import read_baseline
from governance.engine.divisions import dividers
from governance.engine.executor import Executor, LocalExecutor
from governance.engine.job import Job
from governance.engine.scorer import Scorer
from governance.engine.tallying import Tallied, tally_holdout
from governance.engine.threads import local_executor
from governance.engine.timing import time_model
from governance.errors import InputError
from governance.metrics.counting import grid_edges
from governance.metrics.subject import Probes, Timing
from governance.metrics.tally import Tally
from governance.plan import Explain
from governance.policy import Policy
from governance.progress import Progress
from governance.record import Sample


@dataclass(frozen=True)
class Observed:
    job: Job
    tallied: Tallied
    timing: Timing | None
    probes: Probes | None
    single_features: dict[str, Tally] | None
    sample: Sample | None
    threads: int
    workers: int | None
    libraries: tuple[str, ...]


def observe(
    setup: Setup,
    policy: Policy,
    *,
    holdout: object,
    model: object,
    scheduler: str | None,
    threads: int,
    progress: Progress,
) -> Observed:
    progress("Opening the model and the data", 0, None)
    table = setup.table("holdout", holdout)
    scorer = open_scorer(setup, "model", table, model)
    adopt_training(setup, scorer)
    plan = setup.plan
    challenger = open_scorer(setup, "challenger", table) if plan.challenger else None
    scorers = [scorer, challenger] if challenger else [scorer]
    models = [one.model for one in scorers if one.model]
    libraries = tuple(dict.fromkeys(name for one in models for name in one.libraries))
    reference = setup.table("reference") if plan.reference else None
    compared = needs.compared_features(plan, scorer, table, reference) if reference else {}
    reader = needs.holdout_reader(setup, table, scorers, dividers(plan), compared)
    features = {need.column: alias for alias, need in compared.items()}
    sampled = (
        {need.column: alias for alias, need in scorer.needs.items()} if plan.explain else {}
    ) | features
    ece_bins = [int(one.parameters.get("bins") or 1) for one in policy.requirements if one.metric == "ece"]
    edges = grid_edges([one.threshold for one in scorers], ece_bins)

    with ExitStack() as stack:
        local = stack.enter_context(local_executor(models, threads))
        executor = _cluster(stack, scheduler, setup, libraries) if scheduler else local
        baseline = None
        if reference:
            reference_reader = needs.reference_reader(plan, reference, scorer, compared)
            baseline = read_baseline(reference_reader, features, scorer, plan.seed, executor, progress)
        sample_rows = (plan.explain or Explain()).rows
        job = Job(
            reader, scorer, challenger, dividers(plan), edges, baseline, sampled, sample_rows, plan.seed
        )
        tallied = tally_holdout(job, executor, progress)
        probed, sample = _probe(scorer, tallied, plan.explain, plan.seed, local, progress)

    timing = None
    if scorer.model:
        progress("Timing the model", 0, None)
        timing = time_model(scorer, scorer.model, reader, threads)
    alone = probes.single_features(tallied.sample, sampled, plan.seed) if tallied.sample else None
    return Observed(job, tallied, timing, probed, alone, sample, threads, executor.workers, libraries)


def _cluster(stack: ExitStack, address: str, setup: Setup, libraries: tuple[str, ...]) -> Executor:
    from governance.engine.cluster import connect

    sources = setup.inputs
    for role in ("holdout", "model"):
        if role in sources.by_role and role not in sources.watched:
            raise InputError(
                f"{role}: a cluster cannot read a Python object. Save it to a file that workers share."
            )
    return stack.enter_context(connect(address, sources.hashes(), libraries))


def _probe(
    scorer: Scorer,
    tallied: Tallied,
    explain: Explain | None,
    seed: int,
    executor: LocalExecutor,
    progress: Progress,
) -> tuple[Probes | None, Sample | None]:
    if tallied.sample is None:
        return None, None
    rows, events = tallied.sample.rows.height, int(tallied.sample.rows[LABEL].sum())
    if explain is None:
        return None, Sample(rows=rows, events=events)
    found, noisy = probes.probe(scorer, tallied.sample, explain.noise, seed, executor, progress)
    return found, Sample(rows=rows, events=events, noise=explain.noise, noisy_features=noisy)
