"""Fit every member on each fold's complement, and on all rows."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, starmap

import numpy as np
from threadpoolctl import threadpool_limits

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix
from governance.models.bundle.members import MEMBERS, MemberName
from governance.progress import Progress, silent
from governance.training.fitted import Fitted, LabelArray
from governance.training.folds import Indices, downsample
from governance.training.parameters import MemberParameters, NetworkParameters, XGBoostParameters

_STEP = "Training the members"


@dataclass(frozen=True)
class Experiment:
    matrix: Matrix
    labels: LabelArray
    fold: Indices
    negative_sampling_rate: float
    seed: int
    weights: Scores | None = None

    def fit(
        self, name: MemberName, parameters: MemberParameters, *, without: int | None = None, threads: int = 1
    ) -> Fitted:
        """Fit one member. Each fit draws its own non-events, so that together they see more of them."""
        stream = [self.seed, list(MEMBERS).index(name), 0 if without is None else without + 1]
        random = np.random.default_rng(stream)
        rows = np.arange(len(self.fold)) if without is None else np.flatnonzero(self.fold != without)
        rows = downsample(rows, self.labels, self.negative_sampling_rate, random)
        weights, seed = None if self.weights is None else self.weights[rows], int(random.integers(2**31))
        return _fit(parameters, self.matrix[rows], self.labels[rows], weights, seed, threads)


@dataclass(frozen=True)
class Trained:
    members: dict[MemberName, Fitted]
    out_of_fold: dict[MemberName, Scores]


def train_members(
    experiment: Experiment,
    members: Mapping[MemberName, MemberParameters],
    threads: int | None = None,
    progress: Progress = silent,
) -> Trained:
    """Run the fits so that the number of threads alters no result.

    XGBoost and the network use one thread for each fit, side by side. Forests go one at a time and share out
    their trees, because two at once would race on the warning filters, which scikit-learn rewrites.
    """
    cores = threads or os.cpu_count() or 1
    whole: dict[MemberName, Fitted] = {}
    out_of_fold = {name: np.empty(len(experiment.fold)) for name in members}

    def fit(name: MemberName, fold: int | None) -> None:
        fitted = experiment.fit(name, members[name], without=fold, threads=cores)
        if fold is None:
            whole[name] = fitted
        else:
            rows = experiment.fold == fold
            out_of_fold[name][rows] = fitted.margins(experiment.matrix[rows])

    jobs = [(name, fold) for fold in [None, *np.unique(experiment.fold).tolist()] for name in members]
    progress(_STEP, 0, len(jobs))
    pool = ThreadPoolExecutor(cores)
    try:
        started = [pool.submit(fit, *job) for job in jobs if job[0] != "random_forest"]
        side_by_side = (future.result() for future in as_completed(started))
        in_turn = starmap(fit, (job for job in jobs if job[0] == "random_forest"))
        for done, _ in enumerate(chain(side_by_side, in_turn), 1):
            progress(_STEP, done, len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return Trained({name: whole[name] for name in members}, out_of_fold)


@contextmanager
def single_threaded(*, with_torch: bool) -> Iterator[None]:
    """Load the libraries, which is not safe on several threads at once, and hold each to one thread."""
    import sklearn.ensemble  # noqa: F401
    import xgboost  # noqa: F401

    with ExitStack() as stack:
        if with_torch:
            import torch

            torch.optim.AdamW([torch.zeros(1)])  # The first optimiser imports much more of torch.
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield


def _fit(
    parameters: MemberParameters,
    matrix: Matrix,
    labels: LabelArray,
    weights: Scores | None,
    seed: int,
    threads: int,
) -> Fitted:
    if isinstance(parameters, XGBoostParameters):
        from governance.training.boosting import FittedBoosting

        return FittedBoosting(parameters, matrix, labels, weights, seed)
    if isinstance(parameters, NetworkParameters):
        from governance.training.network import FittedNetwork

        return FittedNetwork(parameters, matrix, labels, weights, seed)
    from governance.training.forest import FittedForest

    return FittedForest(parameters, matrix, labels, weights, seed, threads)
