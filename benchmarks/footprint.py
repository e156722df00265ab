"""The memory that a model needs if its nodes run one at a time, as it is written."""

from collections.abc import Mapping
from itertools import accumulate

import onnx
from onnx import numpy_helper

from .trial import Array


def weight_bytes(model: onnx.ModelProto) -> int:
    stated = (attribute.t for node in model.graph.node for attribute in node.attribute if attribute.HasField("t"))
    return sum(numpy_helper.to_array(tensor).nbytes for tensor in (*model.graph.initializer, *stated))


def live_bytes(model: onnx.ModelProto, values: Mapping[str, Array]) -> int:
    """The most that inputs and the values computed from them take at once."""
    nodes = model.graph.node
    first = {it.name: 0 for it in model.graph.input if it.name in values}
    for at, node in enumerate(nodes):
        if any(name in first for name in node.input):
            first |= dict.fromkeys(filter(None, node.output), at)
    last = {name: at for at, node in enumerate(nodes) for name in node.input}
    last |= {it.name: len(nodes) - 1 for it in model.graph.output}
    changes = [0] * (len(nodes) + 1)
    for name, at in first.items():
        changes[at] += values[name].nbytes
        changes[last.get(name, at) + 1] -= values[name].nbytes
    return max(accumulate(changes))
