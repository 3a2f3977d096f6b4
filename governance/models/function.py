"""Any Python function from rows to scores."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from governance.columns import Kind
from governance.errors import InputError
from governance.models.base import Model, Scores
from governance.models.contributions import Contributions
from governance.models.doubts import Doubt
from governance.models.libraries import libraries_of
from governance.models.output import Output, scale_of
from governance.models.request import Request
from governance.models.source import Imports, WorkingFolder

_DESCRIBED = {"polars": "a polars DataFrame", "pandas": "a pandas DataFrame", "numpy": "a numpy array"}


class FunctionModel(Model):
    kind = "function"
    thread_safe = False

    def __init__(self, function: Callable[[Any], object], request: Request) -> None:
        request.refuse_keys(
            "a function", "unseen_categories", "missing_value", "categories", "rounds", "base_margin"
        )
        self._function = function
        self._request = request
        self._folder = WorkingFolder()
        self._input = request.spec.input or _annotated_input(function)
        scale = request.spec.output or "probability"
        self._output = Output(
            request, scale if request.spec.is_probability else scale_of(request, None, "a function")
        )
        self.libraries = (*libraries_of(function), self._input)
        if self._input == "pandas":
            try:
                import pandas  # noqa: F401
            except ImportError as error:
                raise InputError(f"{request.name}: takes a pandas frame. Run: pip install pandas") from error
        kind: Kind = "number" if self._input == "numpy" else "any"
        self.features = tuple(
            replace(request.need(column, kind), integer_gaps=self._input == "polars")
            for column in request.columns(None, None)
        )

    def predict(self, rows: pl.DataFrame) -> Scores:
        remedy = (
            f"It was given {_DESCRIBED[self._input]}. Correct the function or, if it expects something else, "
            f"set {self._request.key('input')} to polars, pandas or numpy."
        )
        table = self._table(rows)
        with self._request.blaming("failed while scoring", remedy), self._folder.kept():
            returned: Any = self._function(table)
        # A tensor that tracks gradients refuses to become an array.
        return self._output(returned.detach().cpu() if hasattr(returned, "detach") else returned, rows.height)

    def _table(self, rows: pl.DataFrame) -> object:
        """Return a copy, which the function is free to change."""
        if self._input == "pandas":
            return rows.to_pandas().copy()
        if self._input == "numpy":
            return np.array(rows.to_numpy(), dtype=np.float64, order="C")
        return rows.clone()


class ImportedModel(Model):
    """A model that a Python file provides, run among that file's own modules."""

    kind = "function"
    thread_safe = False

    def __init__(self, model: Model, imports: Imports) -> None:
        self._model = model
        self._imports = imports
        self.features = model.features
        self.libraries = (*model.libraries, *libraries_of(sources=imports.files()))
        self.assumptions = model.assumptions
        self.own_threshold = model.own_threshold
        self.hashed_categories = model.hashed_categories
        self.contribution_units = model.contribution_units

    def predict(self, rows: pl.DataFrame) -> Scores:
        with self._imports.active():
            return self._model.predict(rows)

    def log_odds(self, rows: pl.DataFrame) -> Scores:
        with self._imports.active():
            return self._model.log_odds(rows)

    def contributions(self, rows: pl.DataFrame) -> Contributions:
        return self._model.contributions(rows)

    def signs(self, features: pl.DataFrame) -> list[Doubt]:
        return self._model.signs(features)

    def recognises(self, column: str, values: pl.Series) -> pl.Series:
        return self._model.recognises(column, values)

    def set_threads(self, threads: int) -> None:
        self._model.set_threads(threads)


def _annotated_input(function: Callable[[Any], object]) -> str:
    with suppress(ValueError, TypeError, StopIteration):  # Not every callable has a signature.
        annotation = str(next(iter(inspect.signature(function).parameters.values())).annotation)
        if "pandas" in annotation or annotation.startswith("pd."):
            return "pandas"
        if "ndarray" in annotation.casefold():
            return "numpy"
    return "polars"
