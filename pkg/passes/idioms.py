"""Recognizes what exporters spell out in many nodes, where one kernel does better than pointwise fusion can.

A node inside a pattern that something else reads stays in the graph, so no value is ever lost.
"""

from math import sqrt

from ..dtypes import float32
from ..model.graph import Graph, Node
from ..ops.registry import INTERNAL
from ..tensor import constant
from .editing import Editor, rewrite
from .matching import Named, Op, Pattern, matches


def _normalizations(value: Pattern) -> list[Op]:
    """value / sqrt(mean(value ** 2) + epsilon)."""
    square = [Op("Pow", "value", 2.0), Op("Mul", "value", "value")]
    root = Op("Sqrt", Op("Add", Op("ReduceMean", square, label="variance"), "epsilon"))
    return [Op("Div", value, root), Op("Mul", value, [Op("Reciprocal", root), Op("Div", 1.0, root)])]


_LAYER_NORM = _normalizations(Named("value", Op("Sub", "x", Op("ReduceMean", "x", label="mean"))))
_RMS_NORM = _normalizations(Named("value", "x"))


def _kept_axes(editor: Editor, mean: Node) -> list[int] | None:
    """The axes of a mean that keeps its rank."""
    stated = editor.value(mean.inputs[1]) if mean.inputs[1:] else None
    axes = mean.attributes.get("axes") if stated is None else stated.reshape(-1).tolist()
    return axes if axes and mean.attributes.get("keepdims", 1) else None


def _normalization(editor: Editor, node: Node) -> str | None:
    for found in matches(editor, node, *_LAYER_NORM, *_RMS_NORM):
        axes, epsilon = _kept_axes(editor, found.nodes["variance"]), editor.number(found["epsilon"])
        centred = "mean" in found.nodes
        if axes and epsilon is not None and (not centred or _kept_axes(editor, found.nodes["mean"]) == axes):
            return editor.add(
                "Normalize", found["x"], like=node, domain=INTERNAL, axes=axes, epsilon=epsilon, centred=centred
            )
    return None


def _gelus(curve: Op) -> list[Op]:
    """x * (1 + curve) / 2, in each order."""
    lifted = Op("Add", curve, 1.0)
    return [
        Op("Mul", Op("Mul", "x", lifted), 0.5),
        Op("Mul", Op("Mul", "x", 0.5), lifted),
        Op("Mul", Op("Mul", lifted, 0.5), "x"),
    ]


_CUBE = [Op("Pow", "x", 3.0), Op("Mul", "x", Op("Mul", "x", "x"))]
_GELUS = {
    "none": _gelus(Op("Erf", [Op("Div", "x", sqrt(2)), Op("Mul", "x", sqrt(0.5))])),
    "tanh": _gelus(Op("Tanh", Op("Mul", Op("Add", "x", Op("Mul", _CUBE, 0.044715)), 0.7978845608))),
}


def _gelu(editor: Editor, node: Node) -> str | None:
    for approximate, patterns in _GELUS.items():
        for found in matches(editor, node, *patterns):
            return editor.add("Gelu", found["x"], like=node, approximate=approximate)
    return None


def _silu(editor: Editor, node: Node) -> str | None:
    for found in matches(editor, node, Op("Mul", "x", Op("Sigmoid", "x"))):
        return editor.add("Swish", found["x"], like=node)
    return None


_GATED = Op("Mul", Op("Swish", Op("MatMulNBits", "x", label="gate"), label="swish"), Op("MatMulNBits", "x", label="up"))


def _gated_product(editor: Editor, node: Node) -> str | None:
    """The first half of a language model's feed-forward block."""
    for found in matches(editor, node, _GATED):
        gate, up = found.nodes["gate"], found.nodes["up"]
        plain = found.nodes["swish"].attributes.get("alpha", 1) == 1 and not any(gate.inputs[4:] + up.inputs[4:])
        if plain and gate.attributes == up.attributes and not gate.attributes.get("weight_prepacked"):
            weights = [name for product in (gate, up) for name in [*product.inputs, "", ""][1:4]]
            sizes = {name: value for name, value in gate.attributes.items() if name in ("K", "N", "bits", "block_size")}
            return editor.add("GatedMatMulNBits", found["x"], *weights, like=node, domain=INTERNAL, **sizes)
    return None


_SCORES = Op("MatMul", "q", "k")
_SCALED = [Op("Div", _SCORES, "divisor"), Op("Mul", _SCORES, "factor"), _SCORES]
_WEIGHTS = Named("weights", Op("Softmax", [Op("Add", _SCALED, "mask"), *_SCALED], label="softmax"))
_ATTENTION = Op("MatMul", _WEIGHTS, "v")


def _attention(editor: Editor, node: Node) -> str | None:
    for found in matches(editor, node, _ATTENTION):
        divisor, factor = (editor.number(found[it]) if it in found.values else 1.0 for it in ("divisor", "factor"))
        if divisor and factor is not None and editor.sole_producer(found["weights"], "Softmax"):
            softmax = found.nodes["softmax"]
            return editor.add(
                "SoftmaxProduct",
                *(found.values.get(name, "") for name in ("q", "k", "v", "mask")),
                like=node,
                domain=INTERNAL,
                scale=factor / divisor,
                axis=softmax.attributes.get("axis", -1 if softmax.opset >= 13 else 1),
                flatten=softmax.opset < 13,
            )
    return None


def _batch_normalization(editor: Editor, node: Node) -> str | None:
    """After a convolution with constant weights, it becomes part of those."""
    conv = editor.sole_producer(node.inputs[0], "Conv") if len(node.inputs) == 5 else None
    if conv is None or node.attributes.get("training_mode") or not node.attributes.get("spatial", 1):
        return None
    w, *vectors = (editor.tensor(name) for name in (*filter(None, conv.inputs[1:]), *node.inputs[1:]))
    if w is None or w.dtype is not float32 or w.ndim < 3:
        return None
    values = [it.known for it in vectors if it is not None and it.shape == w.shape[:1] and it.known is not None]
    if len(values) != len(vectors):
        return None
    *bias, scale, shift, mean, variance = (value.astype(float) for value in values if value is not None)
    gain = scale / (variance + node.attributes.get("epsilon", 1e-5)) ** 0.5
    gains = constant(gain.reshape(-1, *[1] * (w.ndim - 1)), float32)
    weights = editor.add("Mul", conv.inputs[1], editor.add_constant(gains), like=node)
    offset = editor.add_constant(constant((sum(bias) - mean) * gain + shift, float32))
    return editor.add("Conv", conv.inputs[0], weights, offset, like=conv, **conv.attributes)


def recognize_idioms(graph: Graph) -> Graph:
    rules = {
        "Div": [_normalization],
        "Mul": [_normalization, _gelu, _silu, _gated_product],
        "MatMul": [_attention],
        "BatchNormalization": [_batch_normalization],
    }
    return rewrite(graph, rules)
