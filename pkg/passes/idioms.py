"""Recognizes what exporters spell out in many nodes, where one kernel does better than pointwise fusion can.

A node inside a pattern that something else reads stays in the graph, so no value is ever lost.
"""

from math import pi, sqrt

import numpy as np

from ..dtypes import float16, float32
from ..model.graph import Graph, Node
from ..ops.registry import INTERNAL, MICROSOFT
from .editing import Editor, rewrite
from .matching import Match, Named, Op, Pattern, matches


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


_SUMS = Op("MatMulInteger", Op("DynamicQuantizeLinear", label="quantize"), "weight", "zero_point", label="product")
_DEQUANTIZED = Op("Mul", Op("Cast", _SUMS, label="cast"), Op("Mul", "scale", "weight_scale"))


def _dynamic_product(editor: Editor, node: Node) -> str | None:
    """As one node, it can be joined with its siblings."""
    for found in matches(editor, node, _DEQUANTIZED):
        a, b, *zero_points = found.nodes["product"].inputs
        weight, scale = editor.tensor(b), editor.tensor(found["weight_scale"])
        if weight is None or scale is None:
            continue
        by_column = weight.ndim == 2 and scale.shape in ((), weight.shape[1:])
        fitted = found.nodes["quantize"].outputs[1:] == [found["scale"], found["zero_point"]]
        if by_column and fitted and found.nodes["cast"].attributes.get("to") == float32.code:
            scales = found["scale"], found["weight_scale"]
            return editor.add("MatMulIntegerToFloat", a, b, *scales, *zero_points, like=node, domain=MICROSOFT)
    return None


_SCORES = Op("MatMul", "q", "k")
_SCALED = [Op("Div", _SCORES, "divisor"), Op("Mul", _SCORES, "factor"), _SCORES]
_MASKED = [Op("Add", _SCALED, "mask"), *_SCALED]
_WEIGHTS = Named("weights", Op("Softmax", [Op("Cast", _MASKED, label="widen"), *_MASKED], label="softmax"))
# PyTorch gives zeros for a query that sees no key, and runs the softmax of a narrower model in float32.
_GUARDED = Op("Where", Op("IsNaN", _WEIGHTS), "unattended", "weights")
_ATTENTION = Op("MatMul", [_GUARDED, Op("Cast", _WEIGHTS, label="narrow"), _WEIGHTS], "v")


def _factors(editor: Editor, name: str) -> list[str]:
    product = editor.sole_producer(name, "Mul")
    return product.inputs if product else [name, ""]


def _only_weighs_values(editor: Editor, found: Match) -> bool:
    """Whether the softmax goes into the last product alone, changed by no more than rounding."""
    guard = editor.value(found["unattended"]) if "unattended" in found.values else np.zeros(())
    casts = {label: found.nodes[label].attributes.get("to") for label in ("widen", "narrow") if label in found.nodes}
    return (
        editor.readers(found["weights"]) == 1 + ("unattended" in found.values)
        and guard is not None
        and guard.shape in ((), (1,))
        and not guard.any()
        and casts.get("widen", float32.code) == float32.code
        and casts.get("narrow", float32.code) in (float32.code, float16.code)
    )


def _scale(editor: Editor, found: Match) -> float | None:
    """What the scores are multiplied by. An integer cannot be moved, since its Div truncates and its Mul wraps."""
    divisor, factor = (editor.value(found[it]) if it in found.values else np.ones(()) for it in ("divisor", "factor"))
    if divisor is None or factor is None or any(it.ndim or it.dtype.kind != "f" for it in (divisor, factor)):
        return None
    return float(factor) / float(divisor) if divisor else None


def _attention(editor: Editor, node: Node) -> str | None:
    for found in matches(editor, node, _ATTENTION):
        if (scale := _scale(editor, found)) is not None and _only_weighs_values(editor, found):
            softmax = found.nodes["softmax"]
            return editor.add(
                "SoftmaxProduct",
                *_factors(editor, found["q"]),
                *_factors(editor, found["k"]),
                found["v"],
                found.values.get("mask", ""),
                like=node,
                domain=INTERNAL,
                scale=scale,
                axis=softmax.attributes.get("axis", -1 if softmax.opset >= 13 else 1),
                flatten=softmax.opset < 13,
                guarded="unattended" in found.values,
            )
    return None


_SLOPE = Named("angle", Op("Atan", Op("Div", "y", "x")))
_TURNED = Op("Where", Op("Greater", "y", 0.0), Op("Add", _SLOPE, pi), Op("Sub", "angle", pi))


def _atan2(editor: Editor, node: Node) -> str | None:
    """ONNX has no atan2. PyTorch's spelling of it is wrong where y is 0: NaN at the origin, and -pi left of it.

    Vocoders take the phase of a spectrum so. An exact transform meets both cases, and one NaN spoils the whole sound.
    """
    for found in matches(editor, node, Op("Where", Op("Less", "x", 0.0), _TURNED, "angle")):
        return editor.add("Atan2", found["y"], found["x"], like=node, domain=INTERNAL)
    return None


_EXPANDED = Op("Expand", "mask", Op("Shape", "data", label="shape"))
_PLACES = Named("places", Op("Transpose", Op("NonZero", _EXPANDED), label="transpose"))
_COUNT = Op("Unsqueeze", Op("Gather", Op("Shape", "places", label="count"), 0.0))
_FIRST = Op("Slice", Named("source", Op("Reshape", "values", "flat")), "start", _COUNT, label="slice")


def _masked_scatter(editor: Editor, node: Node) -> str | None:
    """PyTorch's `data[mask] = values`. As it is exported, the host would have to wait for the number of places."""
    for found in matches(editor, node, Op("ScatterND", "data", _PLACES, _FIRST)):
        nodes = found.nodes
        stated = (editor.value(name) for name in (found["flat"], found["start"], *nodes["slice"].inputs[3:]))
        flat, start, *rest = (None if it is None else it.tolist() for it in stated)
        whole = not (nodes["shape"].attributes or nodes["count"].attributes)
        replaces = node.attributes.get("reduction", "none") == "none"
        transposed = nodes["transpose"].attributes.get("perm") == [1, 0]
        leading = (flat, start) == ([-1], [0]) and rest in ([], [[0]], [[0], [1]])
        if whole and replaces and transposed and leading:
            inputs = found["data"], found["mask"], found["source"]
            return editor.add("MaskedScatter", *inputs, like=node, domain=INTERNAL)
    return None


def recognize_idioms(graph: Graph) -> Graph:
    rules = {
        "Div": [_normalization],
        "Mul": [_normalization, _gelu, _silu, _gated_product, _dynamic_product],
        "MatMul": [_attention],
        "ScatterND": [_masked_scatter],
        "Where": [_atan2],
    }
    return rewrite(graph, rules)
