"""Forms that exporters write and that passes rewrite, with near misses, against a reference that runs node by node."""

import numpy as np

from onnx_wgsl.fixtures import Tolerance
from onnx_wgsl.fixtures.build import graph_case, node

TOLERANCE = Tolerance(1e-4, 1e-4)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def attention(name, q_factor, k_factor, between=(), outputs=("y",), hidden=-np.inf, **constants):
    """PyTorch's scaled_dot_product_attention. `between` turns `softmax` into `weights`."""
    nodes = [
        node("Mul", "q q_factor", "scaled_q"),
        node("Mul", "k_factor k", "scaled_k"),
        node("MatMul", "scaled_q scaled_k", "scores"),
        node("Add", "scores mask", "masked"),
        node("Softmax", "masked", "softmax"),
        *(between or [node("Identity", "softmax", "weights")]),
        node("MatMul", "weights v", "y"),
    ]
    mask = np.where(np.tri(7, 9, -1), 0, hidden).astype(np.float32)  # The first query sees no key.
    feeds = {"q": normal(2, 3, 7, 8), "k": normal(2, 3, 8, 9), "v": normal(2, 3, 9, 8), "mask": mask}
    constants |= {"q_factor": np.float32(q_factor), "k_factor": np.float32(k_factor)}
    return graph_case(f"attention/{name}", nodes, feeds, constants=constants, outputs=outputs, tolerance=TOLERANCE)


def attentions():
    guard = [node("IsNaN", "softmax", "blind"), node("Where", "blind filling softmax", "weights")]
    yield attention("scalar factors", 0.5, [0.7], hidden=-30)
    yield attention("factors for each head", normal(3, 1, 1), normal(8, 1), hidden=-30)
    yield attention("a factor that raises the rank", [[[[[0.5]]]]], 0.7, hidden=-30)
    yield attention("guarded", 0.5, 0.5, guard, filling=np.float32([0]))
    yield attention("guarded, of rank 5", [[[[[0.5]]]]], 0.5, guard, filling=np.float32(0))
    yield attention("guarded with another value", 0.5, 0.5, guard, filling=np.float32(0.25))
    yield attention("weights as an output", 0.5, 0.5, guard, ("y", "weights"), filling=np.float32(0))
    yield attention("cast", 0.5, 0.5, [node("Cast", "softmax", "weights", to=1)], hidden=-30)


def integer_scores(cast):
    """Their division truncates, so it is not the scale of an attention."""
    nodes = [
        node("MatMul", "q k", "scores"),
        node("Div", "scores divisor", "scaled"),
        node("Cast", cast, "floats", to=1),
        node("Softmax", "floats", "weights"),
        node("MatMul", "weights v", "y"),
    ]
    q, k = (np.int32(3 * abs(normal(*shape))) for shape in ((3, 4), (4, 5)))
    feeds, constants = {"q": q, "k": k, "v": normal(5, 4)}, {"divisor": np.int32(8)}
    return graph_case(f"attention/integer {cast}", nodes, feeds, constants=constants, tolerance=TOLERANCE)


def siblings(name, operator, x, weights, biases, extra_outputs=(), **attributes):
    nodes, constants = [], {"shape": np.array([0, -1])}
    for at, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        constants |= {f"w{at}": normal(*weight, seed=at)} | ({f"b{at}": normal(*bias, seed=at)} if bias else {})
        if operator == "MatMul" and bias:
            nodes += [node("MatMul", f"x w{at}", f"m{at}"), node("Add", f"b{at} m{at}", f"p{at}")]
        else:
            nodes.append(node(operator, f"x w{at} b{at}" if bias else f"x w{at}", f"p{at}", **attributes))
        nodes.append(node("Reshape", f"p{at} shape", f"y{at}"))
    outputs = [*(f"y{at}" for at in range(len(weights))), *extra_outputs]
    feeds = {"x": normal(*x)}
    return graph_case(f"siblings/{name}", nodes, feeds, constants=constants, outputs=outputs, tolerance=TOLERANCE)


def families():
    matrices, vectors = [(130, 132), (130, 5), (130, 140)], [(132,), None, (140,)]
    yield siblings("MatMul", "MatMul", (2, 9, 130), matrices, vectors)
    yield siblings("MatMul of a vector", "MatMul", (130,), matrices, vectors)
    yield siblings("biases that broadcast", "MatMul", (2, 9, 130), matrices, [(1,), (9, 5), (140,)])
    yield siblings("products as outputs", "MatMul", (2, 9, 130), matrices, vectors, ("m0", "p1"))
    yield siblings("Gemm", "Gemm", (130, 3), matrices, vectors, transA=1, alpha=0.5, beta=2.0)
    yield siblings("many transposed", "Gemm", (1, 12), [(n, 12) for n in range(1, 21)], [None] * 20, transB=1)
    kernels = [(8, 6, 3), (5, 6, 3), (4, 6, 2), (7, 6, 3)]
    yield siblings("Conv", "Conv", (2, 6, 11), kernels, [(8,), None, (4,), (7,)], pads=[1, 1])
    yield siblings("grouped Conv", "Conv", (2, 6, 11), [(4, 3, 3)] * 2, [(4,)] * 2, group=2)


def quantized_siblings():
    """As ONNX Runtime's dynamic quantizer writes them, with parameters for a whole weight or for each column."""
    rng = np.random.default_rng(0)
    nodes, constants = [node("DynamicQuantizeLinear", "x", "a scale zero")], {"shape": np.array([0, -1])}
    for at, (columns, parameters) in enumerate([(12, ()), (7, (7,)), (20, ())]):
        constants[f"w{at}"] = rng.integers(-128, 128, (36, columns), np.int8)
        constants[f"w_zero{at}"] = rng.integers(-9, 9, parameters, np.int8)
        constants[f"w_scale{at}"] = rng.uniform(0.01, 0.02, parameters).astype(np.float32)
        constants[f"b{at}"] = normal(columns)
        nodes += [
            node("MatMulInteger", f"a w{at} zero w_zero{at}", f"sums{at}"),
            node("Cast", f"sums{at}", f"floats{at}", to=1),
            node("Mul", f"scale w_scale{at}", f"factor{at}"),
            node("Mul", f"floats{at} factor{at}", f"scaled{at}"),
            node("Add", f"b{at} scaled{at}", f"p{at}"),
            node("Reshape", f"p{at} shape", f"y{at}"),
        ]
    feeds, outputs = {"x": normal(2, 5, 36)}, ["y0", "y1", "y2"]
    return graph_case("siblings/int8", nodes, feeds, constants=constants, outputs=outputs, tolerance=TOLERANCE)


def quantized_vector():
    """Its scales lie along the axis that is summed over, so they cannot be applied after an integer product."""
    nodes = [
        node("DequantizeLinear", "x scale zero", "a"),
        node("DequantizeLinear", "w w_scale", "b", axis=0),
        node("MatMul", "a b", "product"),
        node("QuantizeLinear", "product scale zero", "y"),
    ]
    constants = {"scale": np.float32(0.25), "zero": np.uint8(0)}
    constants |= {"w": np.int8([1, 2, 3, 4]), "w_scale": np.float32([1, 0.5, 2, 0.25])}
    feeds = {"x": np.arange(16, dtype=np.uint8).reshape(4, 4)}
    return graph_case("quantized/a vector with a scale for each element", nodes, feeds, constants=constants)


def small_steps():
    """Arithmetic on a small tensor that is then broadcast, as it is or through a view."""
    views = {
        "whole": node("Identity", "sum", "gain"),
        "transposed": node("Transpose", "sum", "gain", perm=[2, 1, 0]),
        "flattened": node("Reshape", "sum shape", "gain"),
        "a part": node("Gather", "sum one", "gain"),
    }
    constants = {"shape": np.array([25, 1, 1, 1, 1]), "one": np.array(1)}
    for name, view in views.items():
        nodes = [node("Transpose", "a", "t"), node("Sub", "t b", "sum"), view, node("Mul", "x gain", "y")]
        feeds = {"a": normal(5, 1, 5), "b": normal(5), "x": normal(2, 5, 3, 5)}
        yield graph_case(f"broadcast step/{name}", nodes, feeds, constants=constants, outputs=["y"])


def masked_scatters():
    """PyTorch's `data[mask] = values`."""
    counting = [
        node("Shape", "data", "shape"),
        node("Expand", "mask shape", "expanded"),
        node("NonZero", "expanded", "found"),
        node("Transpose", "found", "places", perm=[1, 0]),
        node("Shape", "places", "sizes"),
        node("Gather", "sizes zero", "count"),
        node("Unsqueeze", "count first", "end"),
        node("Reshape", "values flat", "source"),
        node("Slice", "source first end first", "updates"),
    ]
    constants = {"zero": np.array(0), "first": np.array([0]), "flat": np.array([-1])}
    runs = [
        {"data": normal(3, 50), "mask": normal(3, 50, seed=1) > 0, "values": normal(2, 75)},
        {"data": normal(3, 4), "mask": np.array([[True, False, True, True]]), "values": normal(3, 3)},
        {"data": normal(3, 4), "mask": np.zeros((3, 1), bool), "values": normal(2, 0)},
    ]
    for reduction in ("none", "add"):
        nodes = [*counting, node("ScatterND", "data places updates", "y", reduction=reduction)]
        yield graph_case(f"masked scatter/reduction {reduction}", nodes, *runs, constants=constants, outputs=["y"])


def padded(name, added, x=(2, 3, 7, 6), w=(5, 3, 3, 3), fill=0, axes=None, mode="constant", outputs="y", **geometry):
    constants = {"pads": np.array(added), "fill": np.float32(fill), "w": normal(*w), "b": normal(w[0])}
    constants |= {"axes": np.array(axes)} if axes else {}
    pad = node("Pad", "x pads fill axes" if axes else "x pads fill", "padded", mode=mode)
    nodes, feeds = [pad, node("Conv", "padded w b", "y", **geometry)], {"x": normal(*x)}
    return graph_case(f"padded/{name}", nodes, feeds, constants=constants, outputs=outputs.split(), tolerance=TOLERANCE)


def padded_convolutions():
    same = [0, 0, 0, 0, 0, 0, 1, 1]
    yield padded("at the end", same, strides=[2, 2])
    yield padded("depthwise", [0, 0, 1, 2, 0, 0, 2, 1], w=(3, 1, 5, 5), group=3)
    yield padded("beside its own pads", [0, 0, 1, 2, 0, 0, 3, 4], pads=[2, 0, 1, 0], dilations=[2, 1])
    yield padded("wider than the window", [0, 0, 4, 0, 0, 0, 0, 5], w=(5, 3, 1, 1))
    yield padded("causal", [0, 0, 3, 0, 0, 0], (2, 3, 9), (4, 3, 4), auto_pad="VALID")
    yield padded("by axes", [1, 2, 3, 0], axes=[-1, 2])
    yield padded("nothing but pads", [0, 0, 2, 0, 0, 0, 2, 0], (2, 3, 0, 6))
    yield padded("also an output", same, outputs="y padded")
    yield padded("and then padded to the same size", same, auto_pad="SAME_UPPER", strides=[2, 2])
    yield padded("with ones", same, fill=1)
    yield padded("by reflection", same, mode="reflect")
    yield padded("channels", [0, 1, 1, 1, 0, 0, 1, 1], w=(5, 4, 3, 3))
    yield padded("images", [1, 0], axes=[-4])
    for value in (0.0, 2.0):
        nodes = [node("Pad", "x", "padded", pads=same, value=value), node("Conv", "padded w", "y")]
        feeds, constants = {"x": normal(2, 3, 7, 6)}, {"w": normal(5, 3, 3, 3)}
        name = f"padded/{value} in opset 9"
        yield graph_case(name, nodes, feeds, constants=constants, opsets={"": 9}, tolerance=TOLERANCE)


def cases():
    yield from padded_convolutions()
    yield from masked_scatters()
    yield from attentions()
    yield from map(integer_scores, ["scores", "scaled"])
    yield from families()
    yield quantized_siblings()
    yield quantized_vector()
    yield from small_steps()
