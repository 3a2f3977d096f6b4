"""CatBoost models, from .cbm and .json files or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from governance.columns import Need
from governance.errors import missing_extra
from governance.models.base import Model, Scores
from governance.models.categories import GAP_SPELLINGS, declared_categories
from governance.models.output import Output, Scale, scale_of
from governance.models.request import Request

_PROBABILITIES = ("Logloss", "CrossEntropy", "Focal", "MultiClass")
_PREDICTIONS = dict.fromkeys(_PROBABILITIES, "Probability") | {"Poisson": "Exponent", "Tweedie": "Exponent"}
_UNSTATED = ("RMSE", "MAE", "Huber", "Quantile", "PythonUserDefinedPerObject", "")
_BOOLEANS = (("true", "false"), ("True", "False"), ("TRUE", "FALSE"), ("1", "0"))
"""How training may have spelled them. CatBoost spells a boolean column as the last."""
_LIKE_MISSING = ("NA", "N/A", "n/a", "<NA>", "NaN", "NULL", "null", *GAP_SPELLINGS)
_UNKNOWN = "\x01 no such category"
_PROBE_ROWS = 32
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


class CatBoostModel(Model):
    """The file holds only hashes of its categories, so what it knows is found by asking it."""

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
        loss = model.get_all_params().get("loss_function", "").partition(":")[0]
        own: Scale | None = (
            "probability" if loss in _PROBABILITIES else None if loss in _UNSTATED else "points"
        )
        self._prediction = _PREDICTIONS.get(loss, "RawFormulaVal")
        scale = scale_of(request, own, f"a model with the loss function '{loss}'")
        self._output = Output(request, scale, list(model.classes_) or (0, 1))
        if cut := dict(model.get_metadata()).get("binclass_probability_threshold"):
            self.own_threshold = self._output.event_threshold(float(cut))
        listed = declared_categories(request, columns)
        if numbers := sorted(set(listed) - {columns[place] for place in self._places}):
            raise request.refusal(
                f"takes {', '.join(numbers)} as numbers. Remove them from {request.key('categories')}."
            )
        self._respelled: dict[int, dict[str | None, str]] = {}
        made_up = self._made_up(columns)
        self.features = tuple(
            self._category(place, made_up, listed)
            if place in self._places
            else request.need(column, "number")
            for place, column in enumerate(columns)
        )

    def predict(self, rows: pl.DataFrame) -> Scores:
        from catboost import CatBoost

        data = self._one(rows) if rows.height == 1 else self._pool(self._as_in_training(rows))
        values = CatBoost.predict(self._model, data, self._prediction, thread_count=self._threads)
        return self._output(values, rows.height)

    def signs(self, features: pl.DataFrame) -> list[str]:
        rows, strange = self._as_in_training(features), []
        for place in self._places:
            name = rows.columns[place]
            distinct = rows.filter(rows[name].is_first_distinct()).head(_SIGN_ROWS)
            if distinct.height > 1 and not self._recognised(distinct, name).any():
                strange.append(place)
        used = self._model.get_feature_importance(type="PredictionValuesChange") if strange else []
        return [
            f"The {self._request.section} scores every value of '{rows.columns[place]}' as a category that "
            "it never saw. Spell them as in training, and list them under "
            f"{self._request.key('categories')}."
            for place in strange
            if used[place] > 0
        ]

    def set_threads(self, threads: int) -> None:
        self._threads = threads

    def _category(self, place: int, made_up: pl.DataFrame, listed: Mapping[str, Sequence[str]]) -> Need:
        """Learn how training spelled the column's booleans and gaps."""
        name = made_up.columns[place]
        tried = pl.Series(name, [*_LIKE_MISSING, *(word for pair in _BOOLEANS for word in pair)])
        values = tried.gather(np.arange(len(tried)).repeat(made_up.height))
        rows = pl.concat([made_up] * len(tried)).with_columns(values)
        known = {*values.filter(self._recognised(rows, name)), *listed.get(name, ())}
        pair = next((pair for pair in _BOOLEANS if known.intersection(pair)), _BOOLEANS[0])
        blank = next((gap for gap in GAP_SPELLINGS if gap in known), None)
        self._respelled[place] = {"true": pair[0], "false": pair[1]} | (
            {} if blank is None else {None: blank}
        )
        need = self._request.need(name, "category", listed.get(name))
        kept = need.known or tuple(word for word in _LIKE_MISSING if word and word in known)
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
            self._model.calc_leaf_indexes(self._pool(one), thread_count=1) for one in (rows, blanked)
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
