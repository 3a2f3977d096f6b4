"""Load a bundle, check it against its reference rows, and score with it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import polars as pl
from safetensors import SafetensorError

from governance.errors import InputError
from governance.formatting import printable
from governance.models.base import Model, Scores, ViewName
from governance.models.bundle.documents import Ensemble, ReferenceRows, as_frame
from governance.models.bundle.encoding import Encoder
from governance.models.bundle.folder import ENSEMBLE, MANIFEST, REFERENCE, TRAINING_ROWS, damaged, read_files
from governance.models.bundle.members import MEMBERS, MemberName, MemberScorer
from governance.models.bundle.stack import Margins
from governance.models.bundle.training_rows import StoredRows, TrainingRows
from governance.models.bundle.trees import Trees
from governance.models.calibration import probability

T = TypeVar("T")

_MEMBER_TOLERANCE = 1e-4
"""Relative and absolute, on log-odds. It allows for sums of 32-bit floats that are taken in another order."""
_STACK_TOLERANCE = 1e-9
_UNREADABLE = (ValueError, TypeError, LookupError, SafetensorError, pl.exceptions.PolarsError)


class Bundle(Model):
    kind = "bundle"
    libraries = ("numpy", "safetensors", "xgboost")

    def __init__(
        self, ensemble: Ensemble, members: Mapping[MemberName, MemberScorer], *, refuse_unseen: bool
    ):
        self.features = tuple(feature.need(refuse_unseen=refuse_unseen) for feature in ensemble.features)
        self.threshold = ensemble.threshold
        self.training = ensemble.training
        self._encoder = Encoder(ensemble.features)
        self._closed = [feature for feature in ensemble.features if feature.salt and refuse_unseen]
        self._members = members
        self._stack = ensemble.stack
        if any(isinstance(member, Trees) for member in members.values()):
            self.one_row_path = "this tool's own code for trees, whereas XGBoost scored the holdout"

    def predict(self, rows: pl.DataFrame) -> Scores:
        return probability(self.log_odds(rows))

    def log_odds(self, rows: pl.DataFrame) -> Scores:
        return self._stack.margins(self.member_margins(rows))

    def predict_with_views(self, rows: pl.DataFrame) -> tuple[Scores, dict[ViewName, Scores]]:
        members = self.member_margins(rows)
        return probability(self._stack.margins(members)), self._stack.views(members)

    def set_threads(self, threads: int) -> None:
        for member in self._members.values():
            member.set_threads(threads)

    def member_margins(self, rows: pl.DataFrame) -> Margins:
        if rows.is_empty():
            return {name: np.empty(0) for name in self._members}
        self._refuse_unseen(rows)
        matrix = self._encoder.encode(rows)
        return {name: member.margins(matrix) for name, member in self._members.items()}

    def _refuse_unseen(self, rows: pl.DataFrame) -> None:
        """The table's rules do this for the other features, but they cannot read digests."""
        for feature in self._closed:
            values = feature.as_stored(rows.get_column(feature.name).alias("value")).drop_nulls()
            if not values.is_in(feature.categories + feature.pooled).all():
                raise InputError(
                    f"The column '{printable(feature.name)}' has categories that the bundle was not trained "
                    f"on. "
                    "Correct them, or set the model's unseen_categories to missing to score them as "
                    "missing values."
                )


def load_bundle(folder: Path, *, unseen_categories: Literal["refuse", "missing"] = "refuse") -> Model:
    """Return the bundle's model, or refuse if it is not as it was when it was trained."""
    return assemble(read_files(folder), folder, refuse_unseen=unseen_categories == "refuse")


def assemble(files: Mapping[str, bytes], folder: Path, *, refuse_unseen: bool = True) -> Bundle:
    """Build the model from its files' bytes, and check it. `folder` is only for messages."""

    def parse(name: str, reader: Callable[[bytes], T]) -> T:
        if name not in files:
            raise damaged(folder, f"{MANIFEST} does not list {name}")
        try:
            return reader(files[name])
        except _UNREADABLE as error:
            raise damaged(folder, f"{name} does not hold what it should") from error

    ensemble = parse(ENSEMBLE, Ensemble.model_validate_json)
    reference = parse(REFERENCE, ReferenceRows.model_validate_json)
    names = ensemble.stack.meta_model.weights
    members = {name: parse(MEMBERS[name].file, MEMBERS[name].load) for name in names}
    bundle = Bundle(ensemble, members, refuse_unseen=refuse_unseen)
    if TRAINING_ROWS in files:
        bundle.training_rows = parse(
            TRAINING_ROWS, lambda data: TrainingRows(StoredRows.model_validate_json(data), ensemble.features)
        )
    try:
        fault = _disagreement(bundle, ensemble, reference)
    except _UNREADABLE as error:
        raise damaged(folder, f"the reference rows in {REFERENCE} cannot be scored") from error
    if fault:
        raise damaged(folder, fault)
    return bundle


def _disagreement(bundle: Bundle, ensemble: Ensemble, reference: ReferenceRows) -> str | None:
    expected = {name: np.array(margins) for name, margins in reference.member_margins.items()}
    rows = as_frame(reference.rows, ensemble.features)
    # A single row takes another path through the code, so check that too.
    together, alone = bundle.member_margins(rows), bundle.member_margins(rows.head(1))
    for name in together:
        actual = np.append(together[name], alone[name])
        if not _close(actual, np.append(expected[name], expected[name][0]), _MEMBER_TOLERANCE):
            return (
                f"{MEMBERS[name].file} no longer reproduces the scores of the reference rows "
                f"({ENSEMBLE} lists the library versions that it was trained with)"
            )
    if not _close(ensemble.stack.margins(expected), np.array(reference.final_margins), _STACK_TOLERANCE):
        return f"the calibration in {ENSEMBLE} no longer reproduces the scores of the reference rows"
    if ensemble.threshold != reference.threshold:
        return f"the threshold in {ENSEMBLE} is not the one in {REFERENCE}"
    return None


def _close(actual: Scores, expected: Scores, tolerance: float) -> bool:
    return actual.shape == expected.shape and np.allclose(actual, expected, rtol=tolerance, atol=tolerance)
