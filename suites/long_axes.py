"""Past WebGPU's limits on workgroups and bindings, and past the 65,535 turns after which Mesa 22 stops looping.

Values are small whole numbers, so that sums are exact in any order and a loop that is cut short shows.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from onnx_wgsl.dtypes import Array
from onnx_wgsl.fixtures import EXACT, Draft, Tolerance
from onnx_wgsl.fixtures.build import Const, Example, graph_case, node, node_case, onnxruntime_reference

from ._layouts import noise

LONG = 280_004  # more than 65,535 loads of four
ANTIALIASED = {"mode": "linear", "antialias": 1}


def whole(*shape: int, dtype: str = "float32") -> Array:
    return noise(*shape, dtype="int8", low=-2, high=4).astype(dtype)


def ints(*values: int) -> Const:
    return Const(np.int64(values))


def exact(name: str, operator: str, inputs: list[Any], expected: Any, **attributes: Any) -> Draft:
    return node_case(name, operator, inputs, attributes, expected=expected, tolerance=EXACT)


def close(name: str, operator: str, inputs: list[Any], outputs: int = 1, opset: int = 21, **attributes: Any) -> Draft:
    version = None if "." in operator else opset
    return node_case(
        name,
        operator,
        inputs,
        attributes,
        outputs=outputs,
        opset=version,
        tolerance=Tolerance(2e-5, 1e-3),
        reference=onnxruntime_reference,
    )


def reductions() -> Iterator[Draft]:
    row, columns = whole(1, LONG), whole(LONG // 4, 3)
    yield exact("sum of a row", "ReduceSum", [row, ints(1)], lambda x, _: x.sum(1, keepdims=True))
    yield exact("sums of columns", "ReduceSum", [columns, ints(0)], lambda x, _: x.sum(0, keepdims=True))
    rising = np.arange(LONG, dtype=np.float32)
    yield exact("last is greatest", "ArgMax", [rising], np.int64([LONG - 1]))
    yield exact("running total", "CumSum", [row, Const(np.int64(1))], lambda x, _: x.cumsum(1))
    yield exact("running totals of columns", "CumSum", [columns, Const(np.int64(0))], lambda x, _: x.cumsum(0))
    yield close("softmax", "LogSoftmax", [row])
    yield close("normalization", "LayerNormalization", [row, Const(whole(LONG))])
    yield close("range of values", "DynamicQuantizeLinear", [np.minimum(rising - LONG + 256, 255).clip(0)], 3)
    for dtype in ("float32", "int64"):
        best = np.arange(LONG - 1, LONG - 17, -1)
        yield exact(f"top 16 of {dtype}", "TopK", [rising.astype(dtype), ints(16)], (best.astype(dtype), best))
    yield exact("nonzero", "NonZero", [row], lambda x: np.int64(np.nonzero(x)))
    yield exact("distinct", "Unique", [rising[::4] // 1000], lambda x: np.unique(x))
    yield close("transform", "DFT", [noise(1, 1 << 17, 1) / 256])


def products() -> Iterator[Draft]:
    for name, (m, n) in {"dot": (1, 1), "tiles": (9, 8)}.items():
        yield exact(name, "MatMul", [whole(m, LONG), whole(LONG, n)], np.matmul)
    a, b = whole(2, LONG, dtype="int8"), whole(LONG, 4, dtype="int8")
    yield exact("bytes", "MatMulInteger", [a, b], lambda a, b: a.astype(np.int32) @ b)
    a, b = whole(2, 70_000, dtype="int64"), whole(70_000, 4, dtype="int64")
    nodes = [node("MatMul", "a b", "t"), node("Equal", "t want", "y")]
    yield graph_case("int64 into bool", nodes, Example({"a": a, "b": b, "want": a @ b}, {"y": np.ones((2, 4), bool)}))
    yield close("many taps", "Conv", [whole(1, 1, 70_003), whole(2, 1, 70_000)])
    yield close("many taps and channels", "Conv", [whole(1, 2, 70_001, 1), whole(2, 2, 70_000, 1)])
    codes, scales = noise(4, 8752, 16, dtype="uint8"), np.full((4, 8752), 2**-10, np.float32)
    attributes = {"K": 8752 * 32, "N": 4, "bits": 4, "block_size": 32}
    yield close("4-bit", "com.microsoft.MatMulNBits", [whole(1, 8752 * 32), Const(codes), Const(scales)], **attributes)


def windows() -> Iterator[Draft]:
    image = np.arange(300 * 301, dtype=np.float32).reshape(1, 1, 300, 301)
    yield close("wide pool", "AveragePool", [whole(1, 1, 300, 301)], kernel_shape=[300, 300])
    yield close("place of a maximum", "MaxPool", [image[..., :100, :101]], 2, kernel_shape=[100, 100])
    yield close("long filter", "Resize", [image[0, 0, :40].reshape(1, -1), None, None, ints(1, 4)], **ANTIALIASED)
    boxes, bins = np.float32([[0, 0, 200, 200]]), {"output_height": 1, "output_width": 1, "mode": "max"}
    yield close("large bin", "RoiAlign", [image, boxes, np.int64([0])], **bins)
    targets = np.zeros((70_000, 4), np.int64)
    updates, zeros = whole(70_000, 4), np.zeros((1, 4), np.float32)
    yield exact("collisions", "ScatterElements", [zeros, targets, updates], updates.sum(0)[None], reduction="add")


def sequences() -> Iterator[Draft]:
    keys = noise(1, 1, 70_000, 4)
    values = np.linspace(0, 1, keys.size, dtype=np.float32).reshape(keys.shape)
    for queries in (1, 64):
        yield close(f"keys for {queries} queries", "Attention", [noise(1, 1, queries, 4), keys, values], opset=23)
    steps = whole(9_000, 1, 1) / 8192
    weights = [Const(np.ones((1, 1, 1), np.float32))] * 2
    yield close("steps", "RNN", [np.abs(steps), *weights], 2, hidden_size=1, activations=["Relu"])
    corners = np.arange(3000, dtype=np.float32)[None, :, None] * 2 + np.float32([0, 0, 1, 1])
    yield close("boxes", "NonMaxSuppression", [corners, noise(1, 1, 3000), ints(3000), Const(np.float32([0.5]))])


def fused_loops() -> Iterator[Draft]:
    """A formula that loops, such as 64-bit division, after a kernel with long loops of its own or after its like."""
    x, three = whole(64, 4096, dtype="int64") + (1 << 45), np.int64(3)
    nodes = [node("CumSum", "x axis", "t"), node("Div", "t three", "y")]
    example = Example({"x": x}, {"y": x.cumsum(1) // 3})
    yield graph_case("scan and division", nodes, example, constants={"axis": np.int64(1), "three": three})
    names, x = ["x", *(f"t{at}" for at in range(24))], x[0] << 16
    nodes = [node("Div", [a, "one"], b) for a, b in pairwise(names)]
    yield graph_case("divisions", nodes, Example({"x": x, "one": np.int64([1])}, {names[-1]: x}))


def workgroups() -> Iterator[Draft]:
    """Each takes more than 65,535 on one schedule or both."""
    many = 66_000
    yield exact("products", "MatMul", [whole(many, 1, 2), whole(many, 2, 1)], np.matmul)
    yield close("heads", "Attention", [noise(many, 1, 1, 2), noise(many, 1, 2, 2), whole(many, 1, 2, 2)], opset=23)
    yield exact("rows", "ReduceMax", [whole(17 * many, 2, dtype="int8"), ints(1)], lambda x, _: x.max(1, keepdims=True))
    table, picks = whole(3), noise(64 * many + 1, dtype="int32", low=0, high=3)
    yield exact("gather", "Gather", [table, picks], np.take)
    weights = [Const(np.ones((1, 1, 1), np.float32))] * 2
    yield close("batch of a recurrent layer", "RNN", [noise(1, many, 1), *weights], hidden_size=1)


def bindings() -> Iterator[Draft]:
    """More tensors than any adapter here can bind at once."""
    parts = [whole(at + 1, 5)[-1:] for at in range(70)]
    yield exact("concatenation", "Concat", parts, np.concatenate(parts), axis=0)
    yield exact("sum", "Sum", parts, sum(parts))
    yield exact("split", "Split", [np.concatenate(parts)], tuple(parts), num_outputs=70)
    feeds = {f"x{at}": part for at, part in enumerate(parts)}
    totals = ["x0", *(f"t{at}" for at in range(1, 70))]
    nodes = [node("Sub", [a, name], b) for (a, b), name in zip(pairwise(totals), [*feeds][1:], strict=True)]
    yield graph_case("chain", nodes, feeds, tolerance=EXACT)
    yield graph_case("chain with every link wanted", nodes, feeds, outputs=totals[1:], tolerance=EXACT)


def cases() -> Iterator[Draft]:
    for family in (reductions, products, windows, sequences, fused_loops, workgroups, bindings):
        yield from (draft.renamed(f"{family.__name__}/{draft.name}") for draft in family())
