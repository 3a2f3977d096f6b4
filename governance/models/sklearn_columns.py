"""Follow each column into a fitted scikit-learn estimator, to learn what it was in training."""

import importlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from governance.columns import spell
from governance.models.libraries import packages_of
from governance.models.sklearn_wrappers import unwrapped

Columns = Sequence[str | None]
"""The input column that each of a step's columns still is, or None where it has been transformed."""


@dataclass
class Uses:
    numbers: set[str] = field(default_factory=set)
    """Columns that are numbers, unless they are among `categories`."""
    categories: dict[str, dict[str, object]] = field(default_factory=dict)
    """Each category as it was in training, by the reader's spelling."""
    closed: set[str] = field(default_factory=set)
    """Columns whose encoder has no rule for an unseen category."""
    coded: set[str] = field(default_factory=set)
    """Columns that a booster takes with pandas's category type."""
    blanks: dict[str, object] = field(default_factory=dict)
    """What a gap was in training, where it was not NaN."""
    markers: dict[str, object] = field(default_factory=dict)
    """The value that an imputer replaces, where that is an ordinary one such as '?' or -1."""


def trace(estimator: Any, columns: Sequence[str]) -> Uses:
    uses = Uses()
    _follow(estimator, columns, uses)
    for column, marker in uses.markers.items():
        if column in uses.categories:
            uses.categories[column][spell(marker)] = marker
    return uses


def _follow(step: Any, columns: Columns, uses: Uses) -> Columns:
    """Note what a step does with its columns, and return those that it hands on. Empty means unknown."""
    step = unwrapped(step)
    if step is None or step == "passthrough" or (isinstance(step, FunctionTransformer) and step.func is None):
        return columns
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            columns = _follow(inner, columns, uses)
        return columns
    if len(columns) != getattr(step, "n_features_in_", None):
        return []
    if isinstance(step, ColumnTransformer):
        return _follow_branches(step, columns, uses)
    if isinstance(step, SimpleImputer):
        return _note_imputer(step, columns, uses)
    if isinstance(step, OneHotEncoder | OrdinalEncoder | TargetEncoder):
        _note_encoder(step, columns, uses)
    elif library := packages_of(type(step)) & {"xgboost", "lightgbm"}:
        _note_booster(step, library.pop(), columns, uses)
    elif inner_steps := list(_inner(step)):
        for inner in inner_steps:
            _follow(inner, columns, uses)
        if hasattr(step, "is_categorical_"):
            uses.numbers.update(filter(None, columns))
    elif type(step).__module__.startswith("sklearn.") and (
        isinstance(step, OneToOneFeatureMixin | KNNImputer) or is_classifier(step) or is_regressor(step)
    ):
        uses.numbers.update(filter(None, columns))
    return []


def _inner(step: Any) -> Iterator[Any]:
    """Yield the fitted estimators that a wrapper hands its columns to."""
    if isinstance(step, FeatureUnion):
        yield from (inner for _, inner in step.transformer_list)
    elif hasattr(step, "calibrated_classifiers_"):
        yield from (fold.estimator for fold in step.calibrated_classifiers_)
    elif hasattr(step, "named_estimators_"):
        yield from step.estimators_
    else:
        # _preprocessor is where histogram boosting encodes its categories.
        held = (vars(step).get(name) for name in ("_preprocessor", "estimator_", "estimator"))
        yield from [inner for inner in held if hasattr(inner, "n_features_in_")][:1]


def _follow_branches(step: ColumnTransformer, columns: Columns, uses: Uses) -> Columns:
    handed_on: list[str | None] = [None] * max(place.stop for place in step.output_indices_.values())
    for name, branch, _ in step.transformers_:
        if branch != "drop":
            chosen = [columns[place] for place in step._transformer_to_input_indices[name]]
            kept, place = _follow(branch, chosen, uses), step.output_indices_[name]
            if len(kept) == place.stop - place.start:
                handed_on[place] = kept
    return handed_on


def _note_imputer(step: SimpleImputer, columns: Columns, uses: Uses) -> Columns:
    for column in filter(None, columns):
        if step.strategy in ("mean", "median"):
            uses.numbers.add(column)
        if step.missing_values is None:
            uses.blanks[column] = None
        elif not _is_gap(step.missing_values):
            uses.markers[column] = step.missing_values
    kept = [
        column
        for column, fill in zip(columns, step.statistics_, strict=True)
        if step.keep_empty_features or not _is_gap(fill)
    ]
    return kept + [None] * (len(step.indicator_.features_) if step.add_indicator else 0)


def _note_encoder(step: Any, columns: Columns, uses: Uses) -> None:
    for column, values in zip(columns, step.categories_, strict=True):
        if column is None:
            continue
        known = {spell(value): value for value in values if not _is_gap(value)}
        uses.categories.setdefault(column, {}).update(known)
        if getattr(step, "handle_unknown", None) == "error":
            uses.closed.add(column)
        if any(value is None for value in values):
            uses.blanks[column] = None


def _note_booster(step: Any, name: str, columns: Columns, uses: Uses) -> None:
    library = importlib.import_module(f"governance.models.{name}")
    for column, values in zip(columns, library.training_categories(step), strict=False):
        if column is not None and values is None:
            uses.numbers.add(column)
        elif column is not None:
            uses.categories[column] = {spell(value): value for value in values}
            uses.closed.add(column)
            uses.coded.add(column)


def _is_gap(value: object) -> bool:
    return not isinstance(value, str) and (
        value is None
        or type(value).__name__ == "NAType"
        or (isinstance(value, float | np.floating) and value != value)
    )
