"""ONNX models, run by ONNX Runtime on the CPU."""

import os
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from governance.columns import Need
from governance.digests import members
from governance.errors import missing_extra
from governance.models.base import Model, Scores
from governance.models.categories import GAP_SPELLINGS
from governance.models.nulls import probe_nulls
from governance.models.output import Output, scale_of
from governance.models.request import Request

_FLOATS = {"tensor(float)": "float32", "tensor(double)": "float64", "tensor(float16)": "float16"}
_DTYPES = _FLOATS | {f"tensor({name})": name for name in ("int64", "int32", "int16", "int8", "uint8", "bool")}
_DTYPES["tensor(string)"] = "object"
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"


@dataclass(frozen=True)
class _Input:
    name: str
    dtype: np.dtype[Any]
    flat: bool
    columns: tuple[str, ...]


def load(path: Path, request: Request) -> Model:
    request.refuse_keys("an ONNX model", "input", "missing_value", "categories", "rounds", "base_margin")
    before = os.environ.pop(_NO_TELEMETRY, None)
    os.environ[_NO_TELEMETRY] = "1"  # Read once, when the library is imported.
    try:
        import onnx  # noqa: F401
        import onnxruntime
    except ImportError as error:
        raise missing_extra(f"{request.name}: an ONNX model", "onnx") from error
    finally:
        del os.environ[_NO_TELEMETRY]
        os.environ.update({} if before is None else {_NO_TELEMETRY: before})
    onnxruntime.disable_telemetry_events()  # In case it was imported earlier.
    with request.blaming("cannot be opened as an ONNX model", "Export it again."):
        return OnnxModel(path, request)


class OnnxModel(Model):
    kind = "onnx"
    libraries = ("onnx", "onnxruntime")

    def __init__(self, path: Path, request: Request) -> None:
        import onnx

        from governance.models import onnx_graph

        proto = onnx.load_model_from_string(path.read_bytes())
        outside = {path.parent / name for name in onnx_graph.external_files(proto)}
        if outside and request.folder and outside <= set(members(request.folder)):
            onnx.load_external_data_for_model(proto, str(path.parent))
        elif outside:
            raise request.refusal(
                "keeps weights in another file, which its hash would not cover. "
                "Make it one file: onnx.save(onnx.load('model.onnx'), 'whole.onnx')."
            )
        self._data, self._request = proto.SerializeToString(), request
        self.set_threads(0)
        nodes = self._session.get_inputs()
        self._row_by_row = _takes_one_row(nodes, request)
        self._inputs = [
            _Input(node.name, np.dtype(_DTYPES[node.type]), len(node.shape) == 1, columns)
            for node, columns in zip(nodes, _columns(nodes, request), strict=True)
        ]
        self._known, self._blanks = onnx_graph.encodings(
            proto.graph, {feed.name: feed.columns for feed in self._inputs}
        )
        self._result = _result(self._session.get_outputs(), request)
        self._classes = classes = onnx_graph.class_labels(proto.graph)
        self._raw = len(classes or ()) == 2 and request.spec.output == "margin"
        if self._raw:
            scale = scale_of(request, "margin", "a classifier with raw scores")
        elif classes or onnx_graph.ends_in_probability(proto.graph, self._result):
            scale = scale_of(request, "probability", "a classifier")
        else:
            scale = scale_of(request, None, "a graph that does not end in a classifier, sigmoid or softmax")
        self._output = Output(request, scale, classes)
        self.features = tuple(self._need(feed, column) for feed in self._inputs for column in feed.columns)
        texts = (need for need in self.features if need.kind == "category")
        examples = {need.column: next(iter(need.known), "") for need in texts}
        self.features = probe_nulls(self, examples)

    def predict(self, rows: pl.DataFrame) -> Scores:
        batches = rows.iter_slices(1) if self._row_by_row else [rows]
        values = np.concatenate([self._run(batch) for batch in batches])
        if self._raw:  # The columns are −z and z, which a softmax would make twice the log-odds.
            if values.shape[1:] != (2,) or not np.allclose(values[:, 0], -values[:, 1], atol=1e-5):
                scale_of(self._request, "probability", "a classifier")
            values = values / 2
        return self._output(values, rows.height)

    def set_threads(self, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Its errors reach the user as exceptions.
        self._session = onnxruntime.InferenceSession(self._data, options, providers=["CPUExecutionProvider"])

    def _need(self, feed: _Input, column: str) -> Need:
        known = self._known.get(column)
        need = self._request.need(column, "category" if known or feed.dtype == object else "number", known)
        return replace(need, nullable=feed.dtype.kind in "fO")

    def _run(self, rows: pl.DataFrame) -> NDArray[Any]:
        feeds = {feed.name: self._tensor(feed, rows) for feed in self._inputs}
        (values,) = self._session.run([self._result], feeds)
        if isinstance(values, list):  # A ZipMap: for each row, a dictionary by class.
            return np.array([[row[name] for name in self._classes or ()] for row in values])
        return np.atleast_1d(values)

    def _blank(self, column: str) -> str:
        """Return the text that an imputer replaces, or else the encoder's own category for a gap."""
        known = self._known.get(column, ())
        return self._blanks.get(column, next((gap for gap in GAP_SPELLINGS if gap in known), ""))

    def _tensor(self, feed: _Input, rows: pl.DataFrame) -> NDArray[Any]:
        columns = [rows[column] for column in feed.columns]
        if feed.dtype == object:
            columns = [column.fill_null(self._blank(column.name)) for column in columns]
        else:
            columns = [
                column.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
                if column.dtype == pl.String
                else column
                for column in columns
            ]
        values = np.column_stack([column.to_numpy() for column in columns])
        with np.errstate(invalid="ignore"):
            tensor = values.astype(feed.dtype)
        if feed.dtype.kind in "iub" and (tensor != values).any():
            raise self._request.refusal(
                f"takes {', '.join(feed.columns)} as {feed.dtype}, which cannot hold every value there. "
                "Correct the holdout, or export the model with a float input."
            )
        return tensor[:, 0] if feed.flat else tensor


def _takes_one_row(nodes: list[Any], request: Request) -> bool:
    for node in nodes:
        rows = node.shape[0] if node.shape else None
        if node.type not in _DTYPES or len(node.shape) not in (1, 2) or (isinstance(rows, int) and rows != 1):
            raise request.refusal(
                f"takes '{node.name}' as {node.type} of shape {node.shape}. "
                "Export it with inputs of shape [rows, columns], leaving the number of rows open."
            )
    return any(node.shape[0] == 1 for node in nodes)


def _columns(nodes: list[Any], request: Request) -> list[tuple[str, ...]]:
    """Return the columns that make up each input."""
    widths = [1 if len(node.shape) == 1 else node.shape[1] for node in nodes]
    if not all(isinstance(width, int) for width in widths):
        if len(nodes) > 1:
            raise request.refusal("has several inputs of no fixed width. Export it with their widths.")
        return [request.columns(None, None)]
    names = [node.name for node in nodes]
    listed = request.spec.features
    # Converters rewrite names, so the plan may rename the inputs, but not shuffle them.
    renamed = listed and all(new == old or new not in names for new, old in zip(listed, names, strict=False))
    named = set(widths) == {1} and not renamed
    columns = iter(request.columns(names if named else None, sum(widths)))
    return [tuple(islice(columns, width)) for width in widths]


def _result(nodes: list[Any], request: Request) -> str:
    """Return the name of the output that holds the scores."""
    scores = [node.name for node in nodes if node.type in _FLOATS or node.type.startswith("seq(map(")]
    if len(scores) > 1:
        scores = [name for name in scores if "prob" in name.casefold()]
    if len(scores) != 1:
        raise request.refusal(
            f"has no single output of probabilities (it has {', '.join(node.name for node in nodes)}). "
            "Export it with one, named 'probabilities'."
        )
    return str(scores[0])
