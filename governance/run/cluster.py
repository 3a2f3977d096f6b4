"""Decide what a run's cluster reads, and what its workers must have or be sent."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from governance.engine.dask_executor import ClusterExecutor
from governance.engine.executor import Executor, Task, Total
from governance.engine.passes import Pass
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.models.parcel import Parcel
from governance.run.inputs import Inputs
from governance.tables import Part, Table


def cluster_executor(
    cluster: ClusterExecutor,
    local: Executor,
    inputs: Inputs,
    holdout: Table,
    scorers: Sequence[Scorer],
    libraries: Sequence[str],
) -> Executor:
    """Workers that read the holdout from a store are sent the models. Otherwise they share every file."""
    for role in ("model",) if holdout.workers else ("holdout", "model"):
        if role in inputs.by_role and role not in inputs.watched:
            raise InputError(f"{role}: a cluster cannot read a Python object. Save it to a file.")
    if not holdout.workers:
        cluster.require(inputs.hashes(), libraries)
        return cluster
    for scorer in scorers:
        if scorer.origin:
            scorer.origin = replace(scorer.origin, parcel=Parcel.of(scorer.spec, scorer.origin.base))
    cluster.require({}, [name for scorer in scorers if scorer.model for name in scorer.model.libraries])
    return _WhereTheRowsAre(cluster, local)


class _WhereTheRowsAre:
    """Reads a table in a store on the cluster, and any other on this machine."""

    def __init__(self, cluster: Executor, local: Executor) -> None:
        self._cluster, self._local = cluster, local
        self.workers = cluster.workers

    def run(self, task: Task[Total], parts: Sequence[Part], report: Callable[[int], None]) -> Total:
        is_ours = isinstance(task, Pass) and not task.job.reader.table.workers
        total = (self._local if is_ours else self._cluster).run(task, parts, report)
        self.workers = self._cluster.workers
        return total
