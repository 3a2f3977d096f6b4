"""What an ONNX graph says about itself."""

from collections.abc import Iterator
from typing import Any

import onnx
from onnx import helper, numpy_helper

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


def has_external_data(message: Any) -> bool:
    """Whether any tensor, however deep in subgraphs and functions, is kept in another file."""
    if isinstance(message, onnx.TensorProto):
        return bool(message.data_location == onnx.TensorProto.EXTERNAL)
    return any(has_external_data(part) for part in _parts(message))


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


def input_categories(graph: onnx.GraphProto, name: str) -> list[str] | None:
    """Return the categories of the encoders that a one-column input reaches unchanged, if any."""
    reached, found = {name}, []
    for node in graph.node:
        if node.input and node.input[0] in reached:
            if node.op_type in _RESHAPING:
                reached.update(node.output)
            elif node.op_type == "OneHotEncoder":
                found += _attribute(node, "cats_strings") or _attribute(node, "cats_int64s")
            elif node.op_type == "LabelEncoder":
                found += _attribute(node, "keys_strings") or _attribute(node, "keys_int64s")
    return list(dict.fromkeys(map(str, found))) or None


def _attribute(node: onnx.NodeProto, name: str) -> list[object]:
    values: Any = next((helper.get_attribute_value(held) for held in node.attribute if held.name == name), [])
    return [value.decode() if isinstance(value, bytes) else value for value in values]
