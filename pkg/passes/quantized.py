"""Turns DequantizeLinear, a float operator and QuantizeLinear into one integer operator.

Add and other pointwise operators need no rule: their three steps fuse into one kernel as they are.
"""

from typing import NamedTuple

import numpy as np

from ..dtypes import Array, float32, int8, int32, int64, uint8
from ..model.graph import Graph, Node
from ..ops.registry import MICROSOFT
from ..tensor import constant
from .editing import Editor, rewrite

# These give the same on integers as on the floats that the integers stand for.
_ORDER_ONLY = ("MaxPool", "Reshape", "Flatten", "Transpose", "Squeeze", "Unsqueeze", "DepthToSpace")


class Quantized(NamedTuple):
    """The inputs of a QuantizeLinear or DequantizeLinear node with constant 8-bit parameters."""

    data: str
    scale: str
    zero_point: str


def _parameters(editor: Editor, node: Node | None, channel_axis: int | None = None) -> Quantized | None:
    """Scales must be positive normal numbers: one for the tensor, or one for each index of `channel_axis`."""
    if node is None or node.attributes.get("block_size") or node.attributes.get("precision"):
        return None
    data, scale_name, zero_name = [*node.inputs, ""][:3]
    scale, weight = editor.value(scale_name), editor.tensor(data)
    if scale is None or scale.dtype != np.float32 or not np.all((scale > 1e-30) & (scale < 1e30)):
        return None
    if not zero_name and weight is not None and weight.dtype in (int8, uint8):
        zero_name = editor.add_constant(constant(0, weight.dtype))
    zero = editor.tensor(zero_name)
    if zero is None or zero.dtype not in (int8, uint8) or zero.known is None:
        return None
    if node.attributes.get("output_dtype", 0) not in (0, float32.code, zero.dtype.code):
        return None
    if scale.size > 1:
        if channel_axis is None or weight is None or weight.ndim < 2:  # a vector's only axis is summed over
            return None
        if (node.attributes.get("axis", 1) - channel_axis) % weight.ndim:
            return None
    return Quantized(data, scale_name, zero_name)


def _dequantized(editor: Editor, name: str, channel_axis: int | None = None) -> Quantized | None:
    return _parameters(editor, editor.producer(name, "DequantizeLinear"), channel_axis)


def _values(editor: Editor, *names: str) -> list[Array]:
    return [np.ravel(value) for name in names if (value := editor.value(name)) is not None]


def _integer_bias(editor: Editor, node: Node, x: Quantized, w: Quantized) -> str | None:
    """The node's bias as int32 in the scale of its sums, "" if it has none, or None if it has another."""
    if not any(node.inputs[2:]):
        return ""
    source = editor.producer(node.inputs[2], "DequantizeLinear")
    bias = editor.tensor(source.inputs[0]) if source else None
    if source is None or bias is None or bias.dtype is not int32 or bias.ndim != 1:
        return None
    names = [*filter(None, source.inputs[1:])]
    x_scale, w_scale, *stated = _values(editor, x.scale, w.scale, *names)
    if len(stated) != len(names) or any(zero.any() for zero in stated[1:]):
        return None
    comparable = {stated[0].size, w_scale.size} <= {1, bias.size}
    return source.inputs[0] if comparable and np.allclose(stated[0], x_scale * w_scale, rtol=1e-6, atol=0) else None


def _integer_product(editor: Editor, node: Node, y: Quantized) -> str | None:
    attributes = node.attributes
    channel_axis = {"Conv": 0, "MatMul": -1, "Gemm": 0 if attributes.get("transB") else 1}[node.op_type]
    x, w = _dequantized(editor, node.inputs[0]), _dequantized(editor, node.inputs[1], channel_axis)
    if x is None or w is None or (bias := _integer_bias(editor, node, x, w)) is None:
        return None
    if node.op_type == "Conv":
        return editor.add("QLinearConv", *x, *w, *y[1:], bias, like=node, **attributes)
    if node.op_type == "MatMul":
        return editor.add("QLinearMatMul", *x, *w, *y[1:], like=node)
    if attributes.get("alpha", 1) != 1 or attributes.get("beta", 1) != 1:
        return None
    transposes = {name: attributes[name] for name in ("transA", "transB") if name in attributes}
    return editor.add("QGemm", *x, *w, bias, *y[1:], like=node, domain=MICROSOFT, **transposes)


def _quantize(editor: Editor, name: str, y: Quantized) -> str | None:
    """Integer nodes that give `name` quantized with the parameters of `y`."""
    if x := _dequantized(editor, name):
        ours, theirs = _values(editor, *x[1:]), _values(editor, *y[1:])
        same = all(a.dtype == b.dtype and np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))
        return x.data if same else None
    node = editor.sole_producer(name, "Conv", "Gemm", "MatMul", "GlobalAveragePool", "Relu", "Clip", *_ORDER_ONLY)
    if node is None or any(node.outputs[1:]):
        return None
    if node.op_type in ("Conv", "Gemm", "MatMul"):
        return _integer_product(editor, node, y)
    if node.op_type == "GlobalAveragePool":
        x = _dequantized(editor, node.inputs[0])
        if x is None or _values(editor, x.zero_point)[0].dtype != _values(editor, y.zero_point)[0].dtype:
            return None
        return editor.add("QLinearGlobalAveragePool", *x, *y[1:], like=node, domain=MICROSOFT)
    if (inner := _quantize(editor, node.inputs[0], y)) is None:
        return None
    if node.op_type in _ORDER_ONLY:
        # In the newest opsets, these all take 8-bit types, and take their axes as an input.
        attributes = dict(node.attributes)
        axes = [editor.add_constant(constant(attributes.pop("axes"), int64))] if "axes" in attributes else []
        return editor.add(node.op_type, inner, *node.inputs[1:], *axes, like=node, **attributes)
    # Quantization is monotonic, so a clamp before it equals a clamp after it at the quantized bounds.
    if node.op_type == "Relu":
        return editor.add("Clip", inner, y.zero_point, like=node)
    stated = (node.attributes.get(end) for end in ("min", "max"))
    bounds = node.inputs[1:] or ["" if it is None else editor.add_constant(constant(it, float32)) for it in stated]
    bounds = [bound and editor.add("QuantizeLinear", bound, *y[1:], like=node) for bound in bounds]
    return editor.add("Clip", inner, *bounds, like=node)


def use_integer_kernels(graph: Graph) -> Graph:
    def rule(editor: Editor, node: Node) -> str | None:
        y = _parameters(editor, node)
        return y and _quantize(editor, y.data, y)

    return rewrite(graph, {"QuantizeLinear": [rule]})
