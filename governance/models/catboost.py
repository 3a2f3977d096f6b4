"""CatBoost models, from .cbm and .json files or from Python."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from governance.columns import Need
from governance.errors import missing_extra
from governance.models.base import Model, Scores
from governance.models.base_margin import BaseMargin
from governance.models.calibration import probability
from governance.models.categories import GAP_SPELLINGS, declared_categories
from governance.models.contributions import Contributions, Link, from_booster
from governance.models.doubts import Doubt, UnknownColumn
from governance.models.output import Output, OutputScale, scale_of
from governance.models.request import Request

_LOG_ODDS = ("Logloss", "CrossEntropy", "Focal")
_PROBABILITIES = (*_LOG_ODDS, "MultiClass")
_PREDICTIONS = dict.fromkeys(_PROBABILITIES, "Probability") | {"Poisson": "Exponent", "Tweedie": "Exponent"}
_LINKS: dict[str, Link] = {"Probability": "logit", "RawFormulaVal": "identity"}
_UNSTATED = ("RMSE", "MAE", "Huber", "Quantile", "PythonUserDefinedPerObject", "")
_BOOLEANS = (("true", "false"), ("True", "False"), ("TRUE", "FALSE"), ("1", "0"))
"""How training may have spelled them. CatBoost spells a boolean column as the last."""
_LIKE_MISSING = ("NA", "N/A", "n/a", "<NA>", "NaN", "NULL", "null", *GAP_SPELLINGS)
_UNKNOWN = "\x01 no such category"
_PROBE_ROWS = 32
_PROBED_AT_ONCE = 100
_SIGN_ROWS = 500


def load(path: Path, request: Request) -> Model:
    try:
        import catboost
    except ImportError as error:
        raise missing_extra(f"{request.name}: a CatBoost model", "catboost") from error
    with request.blaming("is not a CatBoost model", "Save it again with save_model('model.cbm')."):
        data, model = path.read_bytes(), catboost.CatBoost()
        if data.startswith(b"CBM1"):
            model.load_model(blob=data)
        else:
            model.load_model(str(path), format="json")
    return CatBoostModel(model, request)


def wrap(model: Any, request: Request) -> Model:
    if not model.is_fitted():
        raise request.refusal("is not a fitted model. Fit it first.")
    return CatBoostModel(model.copy(), request)


def _loss_function(model: Any) -> str:
    """Return the loss function's name.

    It is empty for a sum of models, which keeps no training parameters.
    """
    settings = json.loads(dict(model.get_metadata()).get("params", "{}"))
    return str(settings.get("loss_function", {}).get("type", ""))


class CatBoostModel(Model):
    """A CatBoost model. Its file holds only hashes of categories, so they are found by probing the model."""

    kind = "catboost"
    libraries = ("catboost", "pandas")

    def __init__(self, model: Any, request: Request) -> None:
        request.refuse_keys("a CatBoost model", "input", "missing_value", "rounds")
        if model.get_text_feature_indices() or model.get_embedding_feature_indices():
            raise request.refusal("takes text or embedding features. Score it in a function.")
        self._model, self._request, self._threads = model, request, -1
        names = list(model.feature_names_)
        named = any(names) and names != list(map(str, range(len(names))))
        columns = request.columns(names if named else None, len(names))
        self._places = list(model.get_cat_feature_indices())
        loss = _loss_function(model)
        own: OutputScale | None = (
            "probability" if loss in _PROBABILITIES else None if loss in _UNSTATED else "points"
        )
        self._prediction = _PREDICTIONS.get(loss, "RawFormulaVal")
        what = f"a model with the loss function '{loss}'" if loss else "a model that names no loss function"
        scale = scale_of(request, own, what)
        self._output = Output(request, scale, list(model.classes_) or (0, 1))
        if cut := dict(model.get_metadata()).get("binclass_probability_threshold"):
            self.own_threshold = self._output.event_threshold(float(cut))
        listed = declared_categories(request, columns)
        if numbers := sorted(set(listed) - {columns[place] for place in self._places}):
            raise request.refusal(
                f"takes {', '.join(numbers)} as numbers. Remove them from {request.key('categories')}."
            )
        self._respelled: dict[int, dict[str | None, str]] = {}
        self._probe = self._made_up(columns)
        self.hashed_categories = tuple(columns[at] for at in self._places if columns[at] not in listed)
        needs = tuple(
            self._category(place, listed) if place in self._places else request.need(column, "number")
            for place, column in enumerate(columns)
        )
        self._base_margin = BaseMargin(request, needs, gives_log_odds=loss in _LOG_ODDS)
        self.features = self._base_margin.features
        self.contribution_units = self._output.units_of_sum(_LINKS.get(self._prediction))

    def predict(self, rows: pl.DataFrame) -> Scores:
        from catboost import CatBoost

        rows, margins = self._base_margin.split(rows)
        data = self._one(rows) if rows.height == 1 else self._pool(self._as_in_training(rows))
        prediction = self._prediction if margins is None else "RawFormulaVal"
        values = CatBoost.predict(self._model, data, prediction, thread_count=self._threads)
        return self._output(values if margins is None else probability(values + margins), rows.height)

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        rows, margins = self._base_margin.split(rows)
        pool = self._pool(self._as_in_training(rows))
        table = self._model.get_feature_importance(pool, type="ShapValues", thread_count=self._threads)
        return self._base_margin.added_to(from_booster(table, rows.width), margins).times(self._output.sign)

    def signs(self, features: pl.DataFrame) -> list[Doubt]:
        rows, strange = self._as_in_training(self._base_margin.split(features)[0]), []
        for place in self._places:
            name = rows.columns[place]
            distinct = rows.filter(rows[name].is_first_distinct()).head(_SIGN_ROWS)
            if distinct.height > 1 and not self._recognised(distinct, name).any():
                strange.append(place)
        used = self._model.get_feature_importance(type="PredictionValuesChange") if strange else []
        return [UnknownColumn(rows.columns[place]) for place in strange if used[place] > 0]

    def recognises(self, column: str, values: pl.Series) -> pl.Series:
        marks = []
        for start in range(0, len(values), _PROBED_AT_ONCE):
            some = values.slice(start, _PROBED_AT_ONCE).rename(column)
            rows = pl.concat([self._probe] * len(some))
            rows = rows.with_columns(some.gather(np.arange(len(some)).repeat(_PROBE_ROWS)))
            marks.append(self._recognised(rows, column).to_numpy().reshape(len(some), -1).any(axis=1))
        return pl.Series(np.concatenate(marks))

    def set_threads(self, threads: int) -> None:
        self._threads = threads

    def _category(self, place: int, listed: Mapping[str, Sequence[str]]) -> Need:
        """Learn how training spelled the column's booleans and gaps."""
        name = self._probe.columns[place]
        tried = pl.Series(name, [*_LIKE_MISSING, *(word for pair in _BOOLEANS for word in pair)])
        known = {*tried.filter(self.recognises(name, tried)), *listed.get(name, ())}
        pair = next((pair for pair in _BOOLEANS if known.intersection(pair)), _BOOLEANS[0])
        blank = next((gap for gap in GAP_SPELLINGS if gap in known), None)
        self._respelled[place] = {"true": pair[0], "false": pair[1]} | (
            {} if blank is None else {None: blank}
        )
        need = self._request.need(name, "category", listed.get(name))
        # An empty text that is the only spelling of a gap is one: both score alike.
        kept = need.known or tuple(word for word in _LIKE_MISSING if word in known and (word or blank))
        return replace(need, known=kept, nullable=blank is not None)

    def _made_up(self, columns: Sequence[str]) -> pl.DataFrame:
        """Return rows that spread over the trees, with every category unknown."""
        borders, random = self._model.get_borders(), np.random.default_rng(0)
        return pl.DataFrame(
            pl.Series(column, [_UNKNOWN] * _PROBE_ROWS)
            if place in self._places
            else pl.Series(column, random.choice([*borders.get(place, ()), 1e30], _PROBE_ROWS))
            for place, column in enumerate(columns)
        )

    def _recognised(self, rows: pl.DataFrame, name: str) -> pl.Series:
        """Whether each row reaches other leaves than it would with an unknown category in this column."""
        blanked = rows.with_columns(pl.lit(_UNKNOWN).alias(name))
        own, other = (
            self._model.calc_leaf_indexes(self._pool(version), thread_count=1) for version in (rows, blanked)
        )
        return pl.Series((own != other).any(axis=1))

    def _as_in_training(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(rows.to_series(place).replace(new) for place, new in self._respelled.items())

    def _one(self, rows: pl.DataFrame) -> list[list[object]]:
        """Return one row as a service would send it. Making a frame of it takes longer than scoring it."""
        return [[self._respelled.get(at, {}).get(cell, cell) for at, cell in enumerate(rows.row(0))]]

    def _pool(self, rows: pl.DataFrame) -> Any:
        import pandas
        from catboost import Pool

        columns = {
            place: pandas.Categorical(column.to_numpy()) if place in self._places else column.to_numpy()
            for place, column in enumerate(rows)
        }
        names = list(self._model.feature_names_)
        return Pool(
            pandas.DataFrame(columns),
            cat_features=self._places,
            feature_names=names if any(names) else None,
            thread_count=self._threads,
        )
