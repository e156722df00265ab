"""Saves one node of a model as a fixture, in ONNX's test layout. This needs the `check` extra."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..errors import require
from ..fixtures.formats.onnx_folder import MODEL
from ..fixtures.models import tensor_type


def save_node(model: onnx.ModelProto, output: str, values: Mapping[str, Any], tolerance: float, folder: Path) -> None:
    """The node that gives `output`, with its weights, and with its inputs and that output from `values`.

    `tolerance` is a share of the output's largest value.
    """
    node = next(it for it in model.graph.node if output in it.output)
    read = dict.fromkeys(_reads(node))
    inputs = [name for name in read if name in values]
    weights = [it for it in model.graph.initializer if it.name in read and it.name not in values]
    sparse = [it for it in model.graph.sparse_initializer if it.values.name in read]
    declared = [[_declared(name, values[name]) for name in names] for names in (inputs, [output])]
    graph = helper.make_graph([node], node.op_type, declared[0], declared[1], weights, sparse_initializer=sparse)
    version = max(model.ir_version, 4)  # Before that, weights had to be inputs too.
    excerpt = helper.make_model(graph, opset_imports=model.opset_import, ir_version=version, functions=model.functions)

    (data := folder / "test_data_set_0").mkdir(parents=True, exist_ok=True)
    onnx.save(excerpt, folder / MODEL)
    for role, names in (("input", inputs), ("output", [output])):
        for place, name in enumerate(names):
            encode: Any = numpy_helper.from_list if isinstance(values[name], list) else numpy_helper.from_array
            (data / f"{role}_{place}.pb").write_bytes(encode(values[name], name).SerializeToString())
    items = values[output] if isinstance(values[output], list) else [values[output]]
    largest = max(np.abs(item[np.isfinite(item)].astype(float)).max(initial=0) for item in items)
    (folder / "data.json").write_text(json.dumps({"atol": tolerance * largest, "rtol": 0}), encoding="utf-8")


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """With all that its subgraphs read, of which only some comes from outside."""
    yield from node.input
    for attribute in node.attribute:
        yield from (it.name for it in attribute.g.output)
        for inner in attribute.g.node:
            yield from _reads(inner)


def _declared(name: str, value: Any) -> onnx.ValueInfoProto:
    if isinstance(value, list) and value:
        return helper.make_value_info(name, helper.make_sequence_type_proto(tensor_type(value[0].dtype)))
    require(isinstance(value, np.ndarray), f"{name!r} is absent or an empty sequence, which this fixture cannot hold")
    return helper.make_value_info(name, tensor_type(value.dtype, value.shape))
