"""From a config to a bundle."""

from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from governance import outputs
from governance.errors import InputError, missing_extra
from governance.formatting import counted
from governance.models.base import Scores
from governance.models.bundle.documents import Ensemble, ReferenceRows, as_frame
from governance.models.bundle.encoding import Encoder
from governance.models.bundle.folder import ENSEMBLE, FILE_NAMES, REFERENCE, TRAINING_ROWS, with_manifest
from governance.models.bundle.members import MEMBERS, MemberName
from governance.models.bundle.model import assemble
from governance.models.calibration import probability
from governance.progress import Progress, silent
from governance.record import Training
from governance.training import threshold
from governance.training.config import TrainingConfig, load_config
from governance.training.figures import out_of_fold_figures
from governance.training.fitted import Fitted
from governance.training.folds import assign_folds, kept_count
from governance.training.members import Experiment, single_threaded, train_members
from governance.training.reference import synthetic_rows
from governance.training.remembering import remember
from governance.training.stacking import fit_stack
from governance.training.table import TrainingTable, read_table
from governance.version import __version__

LEAST_PER_FOLD = 2
"""Of events, and of non-events."""


def train(
    config: Path, out: Path, *, force: bool = False, threads: int | None = None, progress: Progress = silent
) -> Training:
    """Train the ensemble that `config` describes, write its bundle to `out`, and say how it was trained."""
    document = load_config(config)
    settings = document.content
    with_torch = settings.members.focal_network is not None
    if with_torch and find_spec("torch") is None:
        remedy = missing_extra("Training the member focal_network", "train")
        raise InputError(f"{remedy}\nOr train without it: members: [xgboost, random_forest]")
    path = config.parent / settings.data.path
    outputs.check_folder(out, FILE_NAMES, force=force, inputs=[config, path])

    progress("Reading the table", 0, None)
    table = read_table(path, settings.data, document.file)
    experiment = _experiment(table, settings, path)
    with single_threaded(with_torch=with_torch):
        trained = train_members(experiment, settings.members.chosen(), threads, progress)
        _check_finite(trained.out_of_fold, config)
        progress("Stacking and calibrating", 0, None)
        ensemble = _ensemble(trained.out_of_fold, experiment, table, settings)
        files = _files(ensemble, trained.members, table)
        assemble(files, out)  # Write no bundle that would be refused on load.
    outputs.write_folder(out, with_manifest(files), force=force, supersedes=FILE_NAMES)
    return ensemble.training


def _experiment(table: TrainingTable, settings: TrainingConfig, path: Path) -> Experiment:
    matrix, labels = Encoder(table.features).encode(table.frame), table.labels
    rate, folds = settings.negative_sampling_rate, settings.folds
    fold = assign_folds(matrix, labels, folds, settings.seed, table.clusters)
    shared = "features" if table.clusters is None else "cluster"
    for noun, rows in (("event", labels), ("non-event", ~labels)):
        if np.bincount(fold[rows], minlength=folds).min() < LEAST_PER_FOLD:
            raise InputError(
                f"{path}: has {counted(int(rows.sum()), noun)}, which is too few for {folds} folds: "
                f"each needs {LEAST_PER_FOLD}, and rows with the same {shared} share a fold. "
                "Check data.label and data.positive, add rows, or lower 'folds'."
            )
    if (kept := kept_count(int((~labels).sum()), rate)) < LEAST_PER_FOLD * folds:
        raise InputError(
            f"{path}: a negative_sampling_rate of {rate:g} keeps only {counted(kept, 'non-event')}. Raise it."
        )
    return Experiment(matrix, labels, fold, rate, settings.seed, table.weights)


def _check_finite(out_of_fold: Mapping[MemberName, Scores], config: Path) -> None:
    for name, margins in out_of_fold.items():
        if not np.isfinite(margins).all():
            raise InputError(f"{config}: the member {name} diverged in training. Lower its learning_rate.")


def _ensemble(
    out_of_fold: Mapping[MemberName, Scores],
    experiment: Experiment,
    table: TrainingTable,
    settings: TrainingConfig,
) -> Ensemble:
    labels, amounts = table.labels, table.amounts
    non_events = int((~labels).sum())
    rate = kept_count(non_events, settings.negative_sampling_rate) / non_events
    stack, margins = fit_stack(out_of_fold, labels, experiment.fold, rate, table.weights)
    scores = probability(margins)
    if settings.costs and amounts is not None:
        cut = threshold.best_utility(scores, labels, amounts, settings.costs, settings.seed, table.weights)
        rule = threshold.UTILITY_RULE
    else:
        cut, rule = threshold.best_f1(scores, labels, table.weights), threshold.F1_RULE
    training = Training(
        data_sha256=table.sha256,
        rows=len(labels),
        events=len(labels) - non_events,
        label=settings.data.label,
        positive=table.event_label,
        amount=settings.data.amount,
        members={name: chosen.model_dump(mode="json") for name, chosen in settings.members.chosen().items()},
        negative_sampling_rate=rate,
        folds=settings.folds,
        seed=settings.seed,
        threshold_rule=rule,
        costs=settings.costs.model_dump(mode="json") if settings.costs else None,
        out_of_fold=out_of_fold_figures(scores, labels, cut, amounts, settings.costs, table.weights),
        libraries=_libraries(settings),
        sample=table.sample,
    )
    return Ensemble(features=table.features, stack=stack, threshold=cut, training=training)


def _libraries(settings: TrainingConfig) -> dict[str, str]:
    modules = {"numpy": "numpy", "scikit-learn": "sklearn", "scipy": "scipy", "xgboost": "xgboost"}
    if settings.members.focal_network:
        modules["torch"] = "torch"
    versions = {name: str(import_module(module).__version__) for name, module in modules.items()}
    return {"model-governance": __version__} | versions


def _files(
    ensemble: Ensemble, members: Mapping[MemberName, Fitted], table: TrainingTable
) -> dict[str, bytes]:
    rows = synthetic_rows(table.frame, table.labels, ensemble.features, ensemble.training.seed)
    matrix = Encoder(ensemble.features).encode(as_frame(rows, ensemble.features))
    margins = {name: member.margins(matrix) for name, member in members.items()}
    reference = ReferenceRows(
        rows=rows,
        member_margins={name: values.tolist() for name, values in margins.items()},
        final_margins=ensemble.stack.margins(margins).tolist(),
        threshold=ensemble.threshold,
    )
    return {
        ENSEMBLE: f"{ensemble.model_dump_json(indent=2)}\n".encode(),
        REFERENCE: f"{reference.model_dump_json()}\n".encode(),
        TRAINING_ROWS: f"{remember(table, ensemble.training.seed).model_dump_json()}\n".encode(),
        **{MEMBERS[name].file: member.stored() for name, member in members.items()},
    }
