"""What an ONNX graph says about itself."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from governance.columns import spell

_KEYS = ("cats_strings", "cats_int64s", "keys_strings", "keys_int64s", "keys_floats")
_RESHAPING = frozenset(
    {
        "Identity",
        "Cast",
        "Reshape",
        "Squeeze",
        "Unsqueeze",
        "Flatten",
        "Gather",
        "Slice",
        "ArrayFeatureExtractor",
    }
)


def external_files(message: Any) -> set[str]:
    """Return the other files that hold any tensor, however deep in subgraphs and functions."""
    if not isinstance(message, onnx.TensorProto):
        return {name for part in _parts(message) for name in external_files(part)}
    places = {entry.value for entry in message.external_data if entry.key == "location"}
    return places or {""} if message.data_location == onnx.TensorProto.EXTERNAL else set()


def _parts(message: Any) -> Iterator[Any]:
    for field, value in message.ListFields():
        if field.message_type is not None:
            yield from [value] if hasattr(value, "ListFields") else value


def class_labels(graph: onnx.GraphProto) -> list[object] | None:
    """Return the classes of the last node that names any: an earlier one belongs to a member."""
    tables = {tensor.name: tensor for tensor in graph.initializer}
    for node in reversed(graph.node):
        if node.op_type == "ArrayFeatureExtractor" and "classes" in node.input[0] and node.input[0] in tables:
            return list(numpy_helper.to_array(tables[node.input[0]]).ravel())
        for name in ("classlabels_strings", "classlabels_int64s", "classlabels_ints"):
            if labels := _attribute(node, name):
                return labels
    return None


def ends_in_probability(graph: onnx.GraphProto, output: str) -> bool:
    makers = {name: node for node in graph.node for name in node.output}
    while output in makers and makers[output].op_type in _RESHAPING:
        output = makers.pop(output).input[0]
    return output in makers and makers[output].op_type in ("Sigmoid", "Softmax")


def encodings(
    graph: onnx.GraphProto, inputs: Mapping[str, Sequence[str]]
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Follow each input's columns to the encoders that they reach unchanged, but for their gaps.

    Return each column's categories, and the text that an imputer takes for a gap in it.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    conditions = _conditions(graph)
    holds: dict[str, Sequence[str]] = dict(inputs)
    known: dict[str, list[str]] = {}
    blanks: dict[str, str] = {}
    for node in graph.node:
        keys = [key for name in _KEYS for key in _attribute(node, name)]
        for column in holds.get(node.input[0], ()) if keys else ():
            if node.output[0] in conditions:
                blanks[column] = str(keys[0])
            else:
                known[column] = list(dict.fromkeys([*known.get(column, ()), *map(spell, keys)]))
        if handed_on := _handed_on(node, holds, constants):
            holds[node.output[0]] = handed_on
    for column in known.keys() & blanks.keys():
        known[column].append(blanks[column])
    return known, blanks


def _conditions(graph: onnx.GraphProto) -> set[str]:
    """Return the values that are cast to booleans. An imputer of text finds its gaps with such an encoder."""
    casts = (node for node in graph.node if node.op_type == "Cast")
    return {node.input[0] for node in casts if node.attribute[0].i == onnx.TensorProto.BOOL}


def _handed_on(
    node: onnx.NodeProto, holds: Mapping[str, Sequence[str]], constants: Mapping[str, Any]
) -> Sequence[str]:
    """Return the input column that each column of a node's output still is. Empty means unknown."""
    given = [holds.get(name, ()) for name in node.input]
    if not any(given):
        return ()
    across = any(held.name == "axis" and held.i in (1, -1) for held in node.attribute)
    match node.op_type:
        case "Where":
            return given[2]
        case "Concat" if across and all(given):
            return [column for part in given for column in part]
        case "ArrayFeatureExtractor" | "Gather" if given[0] and node.input[1] in constants:
            places = numpy_helper.to_array(constants[node.input[1]]).ravel()
            return [given[0][place] for place in places] if across or node.op_type != "Gather" else ()
        case "Slice" if len(given) == 4 and all(name in constants for name in node.input[1:]):
            start, end, axes = (numpy_helper.to_array(constants[name]).tolist() for name in node.input[1:])
            return given[0][start[0] : end[0]] if axes in ([1], [-1]) else ()
        case "Identity" | "Cast" | "Imputer":
            return given[0]
    return given[0] if len(given[0]) == 1 and node.op_type in _RESHAPING else ()


def _attribute(node: onnx.NodeProto, name: str) -> list[object]:
    values: Any = next((helper.get_attribute_value(held) for held in node.attribute if held.name == name), [])
    if name == "keys_floats":
        return list(np.array(values, np.float32))  # So that 0.1 is spelled as it was typed.
    return [value.decode() if isinstance(value, bytes) else value for value in values]
