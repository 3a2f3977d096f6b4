"""Fitted scikit-learn estimators and pipelines, from skops files or from Python."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from governance.columns import Need
from governance.errors import missing_extra
from governance.models.base import Model, Scores
from governance.models.calibration import probability
from governance.models.doubts import MarginCut
from governance.models.libraries import libraries_of
from governance.models.lightgbm import columns_named
from governance.models.nulls import probe_nulls
from governance.models.output import Output, OutputScale, scale_of
from governance.models.request import Request
from governance.models.sklearn_columns import trace
from governance.models.sklearn_wrappers import cut_of, unwrapped


class ScikitLearnModel(Model):
    kind = "scikit-learn"

    def __init__(self, estimator: Any, request: Request) -> None:
        request.refuse_keys(
            "a scikit-learn model", "input", "missing_value", "categories", "rounds", "base_margin"
        )
        self.libraries = libraries_of(estimator)
        wrapper, estimator = estimator, unwrapped(estimator)
        if hasattr(estimator, "__sklearn_tags__"):
            with request.blaming("is not a fitted model", "Fit it first."):
                check_is_fitted(estimator)
        names = getattr(estimator, "feature_names_in_", None)
        if names is not None and "lightgbm" in self.libraries:
            columns = columns_named(list(names), request)
        else:
            columns = request.columns(names, getattr(estimator, "n_features_in_", None))
        self._names = columns if names is None else tuple(names)
        self._named = names is not None
        if self._named:
            try:
                import pandas  # noqa: F401
            except ImportError as error:
                raise missing_extra(f"{request.name}: a scikit-learn model", "skops") from error
            self.libraries += ("pandas",)
        self._estimator = estimator
        self._method, scale = _method(estimator, request)
        self._output = Output(request, scale, _classes(estimator, request))
        if (cut := cut_of(wrapper)) and cut.is_probability:
            self.own_threshold = self._output.event_threshold(cut.threshold, cut.label)
        elif cut and self._method == "decision_function" and request.spec.is_probability:
            self.own_threshold = self._output.event_threshold(
                float(probability(np.array(cut.threshold))), cut.label
            )
        elif cut:
            self.assumptions = (MarginCut(cut.threshold),)
        self._uses = trace(estimator, columns)
        self.features = tuple(self._need(column, request) for column in columns)
        examples = {column: next(iter(known), "") for column, known in self._uses.categories.items()}
        self.features = probe_nulls(self, examples)

    def predict(self, rows: pl.DataFrame) -> Scores:
        return self._output(getattr(self._estimator, self._method)(self._table(rows)), rows.height)

    def log_odds(self, rows: pl.DataFrame) -> Scores:
        """A logistic regression's own are exact where its probabilities round to 0 or 1."""
        last = self._estimator[-1] if isinstance(self._estimator, Pipeline) else self._estimator
        if type(last) not in (LogisticRegression, LogisticRegressionCV) or len(last.classes_) > 2:
            return super().log_odds(rows)
        margins = self._estimator.decision_function(self._table(rows))
        return self._output.sign * np.asarray(margins, np.float64)

    def _table(self, rows: pl.DataFrame) -> Any:
        # By position: a worker that loaded this model without the header may spell the names otherwise.
        rows = pl.DataFrame({need.column: column for need, column in zip(self.features, rows, strict=True)})
        columns = {column.name: self._as_in_training(column) for column in rows}
        if self._named:
            import pandas

            # An explicit dtype keeps pandas from turning None into NaN.
            table = pandas.DataFrame(
                {name: pandas.Series(values, dtype=values.dtype) for name, values in columns.items()}
            )
            for name in self._uses.coded:
                known = pandas.Index(list(self._uses.categories[name].values()))
                codes = (
                    rows[name].cast(pl.Enum(list(self._uses.categories[name])), strict=False).to_physical()
                )
                table[name] = pandas.Categorical.from_codes(
                    codes.cast(pl.Int64).fill_null(-1).to_numpy(), known
                )
            table.columns = list(self._names)
        else:
            table = np.column_stack(list(columns.values()))
        return table

    def _need(self, column: str, request: Request) -> Need:
        if column in self._uses.categories:
            return request.need(column, "category", list(self._uses.categories[column]))
        return request.need(column, "number" if column in self._uses.numbers else "any")

    def _as_in_training(self, column: pl.Series) -> NDArray[Any]:
        blank = self._uses.blanks.get(column.name, np.nan)
        known = self._uses.categories.get(column.name)
        if known is None:
            values = column.to_numpy()
            return (
                np.where(column.is_null().to_numpy(), np.array(blank), values)
                if values.dtype == object
                else values
            )
        numeric = blank is not None and all(
            isinstance(value, int | float | np.number | np.bool_) for value in known.values()
        )
        texts = column.drop_nulls().unique()
        unseen = texts.cast(pl.Float64, strict=False).fill_null(np.nan) if numeric else texts
        closed = column.name in self._uses.closed
        choices = [
            known.get(text, blank if closed else other) for text, other in zip(texts, unseen, strict=True)
        ]
        places = column.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(len(choices))
        return np.array([*choices, blank], dtype=np.float64 if numeric else object).take(places.to_numpy())


def _method(estimator: Any, request: Request) -> tuple[str, OutputScale]:
    name = type(estimator).__name__
    if hasattr(estimator, "predict_proba"):
        return "predict_proba", scale_of(request, "probability", f"a classifier ({name})")
    if is_classifier(estimator) and hasattr(estimator, "decision_function"):
        return "decision_function", scale_of(
            request, "margin", f"a classifier without predict_proba ({name})"
        )
    if is_regressor(estimator):
        return "predict", scale_of(request, None, f"a regressor ({name})")
    if hasattr(estimator, "decision_function"):
        return "decision_function", scale_of(request, "points", f"an outlier detector ({name})")
    raise request.refusal(
        f"gives no probabilities ({name} has no predict_proba). Calibrate it with CalibratedClassifierCV."
    )


def _classes(estimator: Any, request: Request) -> list[object] | None:
    classes = getattr(estimator, "classes_", None)
    if classes is not None and np.ndim(classes[0]):
        raise request.refusal("predicts several targets. Validate a model of one, or pick one in a function.")
    return None if classes is None else list(classes)
