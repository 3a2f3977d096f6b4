"""XGBoost boosters, from .json and .ubj files or from Python."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xgboost

from governance.columns import spell
from governance.models.base import Model, Scores
from governance.models.base_margin import BaseMargin
from governance.models.categories import Categories, coded_matrix, coded_needs, declared_categories
from governance.models.contributions import Contributions, Link, from_booster
from governance.models.doubts import Doubt, LostMargin, UnusedRounds
from governance.models.output import Output, OutputScale, scale_of
from governance.models.request import Request
from governance.models.xgboost_signs import gap_codes, had_base_margin

_SCALES: dict[str, OutputScale] = {
    "binary:logistic": "probability",
    "reg:logistic": "probability",
    "multi:softprob": "probability",
    "multi:softmax": "probability",
    "binary:logitraw": "margin",
}
_EXPONENTIAL = ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft")


def load(path: Path, request: Request) -> Model:
    remedy = "Save it with save_model('model.json'); what dump_model writes cannot be loaded."
    with request.blaming("is not an XGBoost model", remedy):
        booster = xgboost.Booster(model_file=bytearray(path.read_bytes()))
    return wrap(booster, request)


def wrap(model: Any, request: Request) -> Model:
    if not isinstance(model, xgboost.Booster):
        return XGBoostModel(model.get_booster().copy(), request, model.missing)
    # XGBoost 1 saved an estimator's settings with its trees. Later ones neither save nor read them.
    saved = json.loads(model.attr("scikit_learn") or "{}")
    return XGBoostModel(model.copy(), request, saved.get("missing"), saved.get("classes_"))


def training_categories(estimator: Any) -> list[list[object] | None]:
    """Return each column's categories (None for a number), or nothing if they are in doubt."""
    booster = estimator.get_booster()
    kinds = booster.feature_types or ["q"] * booster.num_features()
    if "c" not in kinds:
        return [None] * len(kinds)
    held = booster.get_categories(export_to_arrow=True)
    if held.empty() or not all(b"".join(own or ()).isascii() for own in _stored(booster)):
        return []
    return [None if values is None else values.to_pylist() for _, values in held.to_arrow()]


class XGBoostModel(Model):
    kind = "xgboost"
    libraries = ("xgboost",)

    def __init__(
        self,
        booster: xgboost.Booster,
        request: Request,
        missing: float | None,
        names: Sequence[object] | None = None,
    ) -> None:
        """Wrap a booster. `missing` and the classes' `names` are the estimator's, where they are known."""
        request.refuse_keys("an XGBoost model", "input")
        learner = json.loads(booster.save_config())["learner"]
        objective = learner["objective"]["name"]
        columns = request.columns(booster.feature_names, booster.num_features())
        self._booster = booster
        self._linear = learner["gradient_booster"]["name"] == "gblinear"
        self._request = request
        self._missing = _missing(missing, request)
        if self._linear:
            request.refuse_keys("a linear booster", "rounds")
        self._rounds = (0, 0 if self._linear else _rounds(booster, request))
        if request.served_range and not self._linear:
            request.refuse_keys("a model whose signature sets its rounds", "rounds")
            self._rounds = request.served_range
        best, rounds = self._rounds[1], booster.num_boosted_rounds()
        if 0 < best < rounds and not (request.spec.rounds or request.served_rounds):
            by_estimator = missing is not None or booster.attr("scikit_learn") is not None
            with_all = partial(self._predict, rounds=(0, rounds))
            self.assumptions = (UnusedRounds(best, rounds, by_estimator, with_all),)
        has_trees = learner["gradient_booster"]["name"] == "gbtree" and booster.num_boosted_rounds()
        logistic = objective.endswith(":logistic") and learner["learner_model_param"]["num_target"] == "1"
        if has_trees and logistic and not request.states("base_margin") and had_base_margin(booster):
            self.assumptions += (LostMargin("base_margin"),)
        self._categories = _categories(booster, columns, request)
        # multi:softmax predicts a class; its probabilities are the softmax of its margins.
        self._margins = objective == "multi:softmax"
        scale = _scale(objective, learner["learner_model_param"], request)
        classes: Sequence[object] = range(max(int(learner["learner_model_param"]["num_class"]), 2))
        stated = request.spec.event_class
        if names and (stated is None or stated in map(spell, names)):
            classes = names
        self._output = Output(request, "margin" if self._margins else scale, classes)
        needs = coded_needs(request, columns, self._categories)
        self._base_margin = BaseMargin(
            request, needs, gives_log_odds=logistic or objective == "binary:logitraw"
        )
        self.features = self._base_margin.features
        self.thread_safe = not self._linear
        link: Link = "logit" if _SCALES.get(objective) == "probability" else "identity"
        # XGBoost explains only ranges of rounds that start with the first.
        if objective not in _EXPONENTIAL and self._rounds[0] == 0:
            self.contribution_units = self._output.units_of_sum(link)

    def predict(self, rows: pl.DataFrame) -> Scores:
        return self._predict(rows, self._rounds)

    def _predict(self, rows: pl.DataFrame, rounds: tuple[int, int], missing: float | None = None) -> Scores:
        missing = self._missing if missing is None else missing
        rows, margins = self._base_margin.split(rows)
        matrix = coded_matrix(rows, self._categories, pl.Float32)
        if self._linear:
            data = xgboost.DMatrix(matrix, missing=missing, base_margin=margins)
            values = self._booster.predict(data, output_margin=self._margins, validate_features=False)
        else:
            values = self._booster.inplace_predict(
                matrix,
                iteration_range=rounds,
                predict_type="margin" if self._margins else "value",
                missing=missing,
                validate_features=False,
                base_margin=margins,
            )
        return self._output(values, rows.height)

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        rows, margins = self._base_margin.split(rows)
        data = xgboost.DMatrix(
            coded_matrix(rows, self._categories, pl.Float32),
            missing=self._missing,
            # A margin takes the place of the model's own intercept.
            base_margin=None if margins is None else np.zeros(rows.height),
            nthread=1,
        )
        table = self._booster.predict(
            data, pred_contribs=True, iteration_range=self._rounds, validate_features=False
        )
        return self._base_margin.added_to(from_booster(table, rows.width), margins).times(self._output.sign)

    def signs(self, features: pl.DataFrame) -> list[Doubt]:
        if self._request.states("missing_value") or not np.isnan(self._missing):
            return []
        codes = gap_codes(self._booster, self._base_margin.split(features)[0])
        scores = self.predict(features) if codes else np.empty(0)
        return [code for code in codes if (self._predict(features, self._rounds, code.value) != scores).any()]

    def set_threads(self, threads: int) -> None:
        self._booster.set_param({"nthread": threads})


def _missing(own: float | None, request: Request) -> float:
    stated, key = request.spec.missing_value, request.key("missing_value")
    if own is None or np.isnan(own):
        return np.nan if stated is None else stated
    if stated not in (None, own):
        raise request.refusal(f"was trained with missing={own:g}, but {key} says {stated:g}. Remove {key}.")
    return own


def _rounds(booster: xgboost.Booster, request: Request) -> int:
    """Return how many rounds score: those up to the best iteration, unless the plan asks for all."""
    best, stated, key = booster.attr("best_iteration"), request.spec.rounds, request.key("rounds")
    if best is None and stated == "best":
        raise request.refusal(f"records no best iteration, but {key} says 'best'. Remove {key}.")
    if best is None or (stated or request.served_rounds) == "all":
        return booster.num_boosted_rounds()
    return int(best) + 1


def _scale(objective: str, shape: dict[str, str], request: Request) -> OutputScale:
    if int(shape["num_target"]) > 1:
        raise request.refusal("predicts several targets. Validate a model of one, or pick one in a function.")
    if objective == "binary:hinge":
        raise request.refusal(
            f"has the objective {objective}, which gives no probabilities. Train with binary:logistic."
        )
    own = _SCALES.get(objective, None if objective.startswith("reg:") else "points")
    return scale_of(request, own, f"a model with the objective {objective}")


def _categories(booster: xgboost.Booster, columns: Sequence[str], request: Request) -> Categories:
    """Return the categories in the order of their codes, from the plan where the file cannot be relied on."""
    categories = dict(declared_categories(request, columns))
    places = [place for place, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    stored = _stored(booster) if places else []
    for place in places:
        column, own = columns[place], stored[place] if stored else None
        key = f"{request.key('categories')}.{column}"
        if column in categories:
            listed = [value.encode() for value in categories[column]]
            if own and not (len(own) == len(listed) and b"".join(listed).startswith(b"".join(own))):
                raise request.refusal(
                    f"was trained on other categories than {key} lists, or in another order. Correct it."
                )
        # From a pandas frame, XGBoost cuts UTF-8 bytes at character counts, which garbles such names.
        elif not own or not b"".join(own).isascii():
            fault = "cannot be relied on to keep non-ASCII" if own else "does not hold the"
            raise request.refusal(
                f"{fault} categories of '{column}'. List them under {key} in their order in training, "
                "as the column's .cat.categories gives them.",
                "categories",
            )
        else:
            categories[column] = [value.decode() for value in own]
    return categories


def _stored(booster: xgboost.Booster) -> list[list[bytes] | None]:
    import pyarrow as pa

    def spelled(values: Any) -> list[bytes]:
        if pa.types.is_string(values.type):
            return list(values.cast(pa.binary()).to_pylist())
        return [spell(value).encode() for value in values.to_pylist()]

    held = booster.get_categories(export_to_arrow=True)
    if held.empty():
        return []
    return [None if values is None else spelled(values) for _, values in held.to_arrow()]
