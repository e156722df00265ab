"""Each operator in the other float types that it allows, on ONNX's own example for float32."""

import numpy as np
import onnx
import pytest
from onnx import helper

import onnx_wgsl as ow
from onnx_wgsl.dtypes import dtype_of
from onnx_wgsl.fixtures.reference import onnx_reference
from onnx_wgsl.model.signatures import signature_at
from scripts.describe_operators import WITHOUT_FLOAT64
from suites.onnx_nodes import node_tests

TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float64": 1e-4}  # the reference computes in float32


def examples():
    """For each operator, the first test whose first input is float32, and the values that share that input's type."""
    found = {}
    for test in node_tests():
        graph, first = test.model.graph, next(iter(test.data_sets[0][0]), None)
        node = graph.node[0]
        if (
            len(graph.node) > 1
            or getattr(first, "dtype", None) != np.float32
            or not first.size
            or node.op_type in found
        ):
            continue
        signature = signature_at("", node.op_type, test.model.opset_import[0].version)
        variable, types = signature.inputs[0][2:]
        inputs = [name for at, name in enumerate(node.input) if signature.input(at).variable == variable]
        formals = signature.outputs + signature.outputs[-1:] * len(node.output)
        outputs = [name for name, formal in zip(node.output, formals, strict=False) if formal.variable == variable]
        # BitCast's target has the width of float32, and the reference has no Scatter, which is ScatterElements.
        if variable and node.op_type not in ("BitCast", "Scatter"):
            found[node.op_type] = test, {*inputs, *outputs}, types
    return [
        pytest.param(test, names, dtype, id=f"{name}/{dtype}")
        for name, (test, names, types) in found.items()
        for dtype in TOLERANCES
        if f"tensor({dtype_of(dtype).onnx_name})" in types
    ]


@pytest.mark.parametrize(("test", "names", "dtype"), examples())
def test_other_float_types(test, names, dtype):
    model, code = onnx.ModelProto.FromString(test.model.SerializeToString()), dtype_of(dtype).code
    for value in (*model.graph.input, *model.graph.output):
        if value.name in names:
            value.type.tensor_type.elem_type = code
    stated = {value.name: np.asarray(data) for value, data in zip(model.graph.input, test.data_sets[0][0], strict=True)}
    feeds = {
        name: x.astype(helper.tensor_dtype_to_np_dtype(code)) if name in names else x for name, x in stated.items()
    }
    if dtype == "float64" and model.graph.node[0].op_type in WITHOUT_FLOAT64:
        with pytest.raises(ow.UnsupportedError, match="float64"):
            ow.InferenceSession(model).run(None, feeds)
        return
    results = ow.InferenceSession(model).run(None, feeds)
    expected = onnx_reference(test.model, {name: x.astype(stated[name].dtype) for name, x in feeds.items()})
    for output, got, want in zip(model.graph.output, results, expected, strict=True):
        for got_item, want_item in zip(*((got, want) if isinstance(got, list) else ([got], [want])), strict=True):
            assert output.name not in names or got_item.dtype == dtype_of(dtype).numpy
            np.testing.assert_allclose(got_item, want_item, TOLERANCES[dtype], TOLERANCES[dtype])
