"""LightGBM boosters, from text files or from Python."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from governance.columns import spell
from governance.errors import missing_extra
from governance.models.base import Model, Scores
from governance.models.base_margin import BaseMargin
from governance.models.calibration import probability
from governance.models.categories import Categories, coded_matrix, coded_needs, declared_categories
from governance.models.contributions import Contributions, Link, from_booster
from governance.models.doubts import LostMargin
from governance.models.lightgbm_lists import is_certain
from governance.models.output import Output, OutputScale, scale_of
from governance.models.request import Request

_PROBABILITIES = ("binary", "cross_entropy", "multiclass")
_UNSTATED = ("custom", "regression", "regression_l1", "huber", "fair", "quantile", "mape")


def load(path: Path, request: Request) -> Model:
    with request.blaming("is not a LightGBM model", "Save it again with save_model('model.txt')."):
        text = path.read_text(encoding="utf-8-sig")
    if not re.search(r"^end of parameters$", text, re.MULTILINE):
        raise request.refusal("is cut short. Copy it again, or save it again with save_model('model.txt').")
    return LightGBMModel(text, request)


def wrap(model: Any, request: Request) -> Model:
    booster = model if hasattr(model, "model_to_string") else model.booster_
    # The text stops at the best iteration.
    return LightGBMModel(booster.model_to_string(), request, getattr(model, "classes_", None))


def training_categories(estimator: Any) -> list[list[object] | None]:
    """Return each column's categories (None for a number), or nothing if they are in doubt."""
    booster = estimator.booster_
    lists, text = booster.pandas_categorical or [], booster.model_to_string(1)
    places = _categorical_places(text)
    stored = [[spell(value) for value in values] for values in lists]
    if lists and not is_certain(text, stored, places, {}):
        return []
    paired = dict(zip(places, lists, strict=False))
    return [paired.get(place) for place in range(booster.num_feature())]


class LightGBMModel(Model):
    kind = "lightgbm"
    libraries = ("lightgbm",)

    def __init__(self, text: str, request: Request, classes: Sequence[object] | None = None) -> None:
        request.refuse_keys("a LightGBM model", "input", "missing_value", "rounds")
        try:
            import lightgbm
        except ImportError as error:
            raise missing_extra(f"{request.name}: a LightGBM model", "lightgbm") from error
        # With tree_sizes, trees are parsed on threads, where a damaged one aborts the process.
        self._booster = lightgbm.Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", text, count=1))
        self._threads = 0
        columns = columns_named(self._booster.feature_name(), request)
        self._categories = _categories(text, self._booster.pandas_categorical or [], columns, request)
        if classes is None:
            classes = range(max(self._booster.num_model_per_iteration(), 2))
        self._output = Output(request, _scale(text, request), classes)
        self._sigmoid = _sigmoid(text)
        needs = coded_needs(request, columns, self._categories)
        self._base_margin = BaseMargin(request, needs, gives_log_odds=self._sigmoid is not None)
        self.features = self._base_margin.features
        start, end = request.served_range or (0, 0)
        self._rounds = start, end - start if end else -1
        self.contribution_units = self._output.units_of_sum(_link(text))
        if _had_offset(text) and not request.states("base_margin"):
            self.assumptions = (LostMargin("init_score"),)

    def predict(self, rows: pl.DataFrame) -> Scores:
        named, margins = self._split(rows)
        values = self._call(named, raw_score=margins is not None)
        if margins is not None and self._sigmoid:
            values = probability(self._sigmoid * (values + margins))
        return self._output(values, rows.height)

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        named, margins = self._split(rows)
        trees = from_booster(self._call(named, pred_contrib=True), named.width)
        return self._base_margin.added_to(trees, margins).times(self._output.sign * (self._sigmoid or 1))

    def _split(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, Scores | None]:
        # By position: a worker that loaded this model without the header spells the names with underscores.
        named = pl.DataFrame({need.column: column for need, column in zip(self.features, rows, strict=True)})
        return self._base_margin.split(named)

    def _call(self, named: pl.DataFrame, **output: Any) -> Any:
        return self._booster.predict(
            coded_matrix(named, self._categories, pl.Float64),
            num_threads=self._threads,
            start_iteration=self._rounds[0],
            num_iteration=self._rounds[1],
            **output,
        )

    def set_threads(self, threads: int) -> None:
        self._threads = threads


def _sigmoid(text: str) -> float | None:
    """Return the factor that takes a raw score to log-odds, or None if there is none."""
    if re.search(r"^average_output$", text, re.MULTILINE):
        return None
    match = re.search(r"^objective=(?:binary sigmoid:(\S+)|cross_entropy)$", text, re.MULTILINE)
    return float(match[1] or 1) if match else None


def _link(text: str) -> Link | None:
    """Return None where TreeSHAP does not add up to the output: in a forest, or with linear leaves."""
    if re.search(r"^(average_output|is_linear=1)$", text, re.MULTILINE):
        return None
    objective = re.search(r"^objective=(.*)", text, re.MULTILINE)
    if objective is None or objective[1] in (*_UNSTATED, "lambdarank", "rank_xendcg"):
        return "identity"
    return "logit" if objective[1].split()[0] in _PROBABILITIES else None


def _had_offset(text: str) -> bool:
    """Whether the first tree lacks the base rate, which LightGBM adds to it unless it is given init_score.

    Adding it sets the tree's shrinkage to 1. Evenly balanced classes have none to add: there each row's
    hessian is a quarter.
    """
    keys = ("shrinkage", "internal_weight", "internal_count")
    matches = [re.search(rf"^{key}=(\S+)", text, re.MULTILINE) for key in keys]
    if not all(matches) or _sigmoid(text) is None or "[boost_from_average: 1]" not in text:
        return False
    shrinkage, hessian, rows = (float(match[1]) for match in matches if match)
    hessian /= (_sigmoid(text) or 1) ** 2
    return shrinkage != 1 and "[boosting: dart]" not in text and abs(4 * hessian - rows) > 0.05 * rows


def _scale(text: str, request: Request) -> OutputScale:
    match = re.search(r"^objective=(\w+)", text, re.MULTILINE)
    objective = match[1] if match else "custom"
    own: OutputScale | None = (
        "probability" if objective in _PROBABILITIES else None if objective in _UNSTATED else "points"
    )
    return scale_of(request, own, f"a model with the objective '{objective}'")


def columns_named(names: list[str], request: Request) -> tuple[str, ...]:
    """Return the table's columns for the names that LightGBM stored."""
    if names == [f"Column_{place}" for place in range(len(names))]:
        return request.columns(None, len(names))
    # LightGBM stores each space in a name as an underscore.
    listed = request.spec.features
    if listed and [column.replace(" ", "_") for column in listed] == names:
        return listed
    return tuple(_spelling(name, request) for name in request.columns(names, len(names)))


def _spelling(name: str, request: Request) -> str:
    """Return the table's spelling of a name whose underscores may have been spaces."""
    matches = [
        column
        for column in request.header
        if column.replace(" ", "_") == name or _stored_as(column) == name.casefold()
    ]
    if len({" ".join(column.split()).casefold() for column in matches}) > 1:
        raise request.refusal(
            f"takes '{name}', which could be the column {' or '.join(map(repr, matches))}, because LightGBM "
            f"stores spaces as underscores. List its columns under {request.key('features')}.",
            "features",
        )
    exact = (column for column in matches if column.replace(" ", "_") == name)
    return next(exact, matches[0] if len(matches) == 1 else name)


def _stored_as(column: str) -> str:
    return "_".join(column.split()).casefold()


def _categorical_places(text: str) -> list[int]:
    match = re.search(r"^\[categorical_feature: ([\d,]+)\]$", text, re.MULTILINE)
    return sorted(map(int, match[1].split(","))) if match else []


def _categories(text: str, lists: list[list[object]], columns: Sequence[str], request: Request) -> Categories:
    """Pair the stored lists of categories, which carry no names, with their columns."""
    declared = declared_categories(request, columns)
    stored = [[spell(value) for value in values] for values in lists]
    marked = {columns[place] for place in _categorical_places(text)}
    if not stored:
        # Python always writes this last line. Without it, category values could pass for their codes.
        if "\npandas_categorical:" not in text and (unlisted := sorted(marked - set(declared))):
            raise request.refusal(
                f"does not hold the categories of {', '.join(unlisted)}. If the file is whole, list them "
                f"under {request.key('categories')} in the order of their codes.",
                "categories",
            )
        return declared
    stated = {columns.index(column): values for column, values in declared.items()}
    owners = sorted(stated if len(stated) == len(stored) else {*stated, *_categorical_places(text)})
    if is_certain(text, stored, owners, stated):
        return {columns[place]: values for place, values in zip(owners, stored, strict=True)}
    lists_text = "; ".join(f"[{', '.join(values[:20])}]" for values in stored)
    raise request.refusal(
        f"does not say which column each of its lists of categories belongs to: {lists_text}. "
        f"Give each list, in that order, under its column's name in {request.key('categories')}.",
        "categories",
    )
