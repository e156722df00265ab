"""Pointwise, casting, quantizing and generating operators, on odd shapes, every type, and edge values."""

import math
from functools import partial

import ml_dtypes
import numpy as np
from onnx import helper

from onnx_wgsl.fixtures import EXACT, Tolerance
from onnx_wgsl.fixtures.build import Const, Example, graph_case, node, node_case, onnxruntime_reference

FEW_ULP = Tolerance(1.4e-38, 6e-7)  # a subnormal argument or result may be flushed
CLOSE = Tolerance(1e-6, 1e-5)
HALF = Tolerance(1e-4, 1e-3)
EDGES = np.float32([0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-40, -1e-40, 88.7, 89.4, -87.3, 3.4e38, np.inf, -np.inf, np.nan])

FUNCTIONS = {
    "Exp": np.exp, "Expm1": np.expm1, "Log": np.log, "Log1p": np.log1p, "Sqrt": np.sqrt,
    "Sin": np.sin, "Cos": np.cos, "Tan": np.tan, "Asin": np.arcsin, "Acos": np.arccos, "Atan": np.arctan,
    "Sinh": np.sinh, "Cosh": np.cosh, "Tanh": np.tanh, "Asinh": np.arcsinh, "Acosh": np.arccosh, "Atanh": np.arctanh,
    "Erf": np.vectorize(math.erf), "Sigmoid": lambda x: 1 / (1 + np.exp(-x)), "Softplus": lambda x: np.logaddexp(x, 0),
}  # fmt: skip
ROUNDINGS = {"Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Sign": np.sign, "Abs": np.abs, "Neg": np.negative}


def rng(*seed):
    return np.random.default_rng([*map(int, seed)])


def normal(*shape, dtype=np.float32, scale=1.0):
    return np.asarray(rng(1, *shape).normal(0, scale, shape)).astype(dtype)


def integers(*shape, dtype, seed=0):
    """Of every magnitude, with the type's extremes among them."""
    random, info = rng(seed, *shape), np.iinfo(dtype)
    values = random.integers(info.min, info.max, shape, dtype, endpoint=True)
    values >>= random.integers(0, info.bits, shape, dtype)
    extremes = random.choice(np.array([info.min, info.max], dtype), shape)
    return np.where(random.random(shape) < 0.05, extremes, values)


def every_float(seed=0):
    """Random bit patterns, ordinary numbers and edges."""
    bits = rng(seed).integers(0, 2**32, 4001, np.uint32).view(np.float32)
    return np.concatenate([bits, *(rng(seed).normal(0, scale, 3000).astype(np.float32) for scale in (1, 30)), EDGES])


def code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def in_float64(function):
    def expected(*inputs):
        with np.errstate(all="ignore"):
            return function(*(value.astype(np.float64) for value in inputs)).astype(inputs[0].dtype)

    return expected


def side_by_side(name, operators, inputs, **options):
    """One model that gives the same inputs to several operators. Each is a name, or a name and attributes."""
    feeds = {f"x{at}": value for at, value in enumerate(inputs)}
    pairs = [(it, {}) if isinstance(it, str) else it for it in operators]
    outputs = [f"{operator}_{at}" for at, (operator, _) in enumerate(pairs)]
    nodes = [
        node(operator, [*feeds], y, **attributes) for (operator, attributes), y in zip(pairs, outputs, strict=True)
    ]
    return graph_case(name, nodes, feeds, outputs=outputs, **options)


def functions():
    x = every_float()
    for name, function in FUNCTIONS.items():
        yield node_case(f"{name}/whole_range", name, [x], expected=in_float64(function), tolerance=FEW_ULP)
    for name, function in ROUNDINGS.items():
        yield node_case(f"{name}/whole_range", name, [x], expected=in_float64(function), tolerance=EXACT)
    yield side_by_side("tests/float32", ["IsNaN", "IsInf", ("IsInf", {"detect_positive": 0})], [x])
    for dtype, tolerance in ((np.float16, HALF), (np.float64, Tolerance(0, 1e-12))):
        operators = ["Exp", "Log", "Sqrt", "Tanh", "Sin", "Reciprocal", "Round", "Sign"]
        yield side_by_side(f"unary/{dtype.__name__}", operators, [normal(3, 5, 67, dtype=dtype)], tolerance=tolerance)
    yield node_case("Exp/empty", "Exp", [normal(3, 0, 2)])
    yield node_case("Exp/rank_0", "Exp", [normal()], tolerance=CLOSE)


def powers():
    power = partial(node_case, operator="Pow", expected=in_float64(np.power), tolerance=Tolerance(1.2e-38, 1e-6))
    x = every_float()
    with np.errstate(all="ignore"):
        spanning = (rng(2).uniform(-87, 88, x.shape) / np.log(np.abs(x))).astype(np.float32)
    yield power("Pow/every_result", inputs=[np.abs(x), spanning])
    yield power("Pow/edges", inputs=[EDGES[:, None], EDGES[np.float32(88.7) != EDGES]])
    yield power("Pow/int8_exponents", inputs=[normal(37, 1, scale=3), np.arange(-9, 10, dtype=np.int8)])
    yield power(
        "Pow/large_odd_exponents", inputs=[np.float32([[-1], [1], [-0.5]]), np.int64([2**40 + 1, 2**24 + 1, 2**40])]
    )
    yield power("Pow/roots_of_integers", inputs=[np.arange(900, dtype=np.int32) ** 2, np.float32(0.5)])
    yield power("Pow/constant_square", inputs=[normal(7, 9, dtype=np.float16), Const(np.float32(2))])
    for dtype in (np.int32, np.int64):
        inputs = [integers(41, 1, dtype=dtype), np.arange(70, dtype=dtype)]
        yield node_case(f"Pow/{dtype.__name__}_wraps", "Pow", inputs, expected=np.power)
    inputs = [np.int32([[-2], [-1], [1], [2]]), np.int32([-1, -2])]
    yield node_case("Pow/negative_exponents", "Pow", inputs, expected=np.int32([[0, 0], [-1, 1], [1, 1], [0, 0]]))


def binary():
    comparisons = ["Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
    arithmetic = ["Add", "Sub", "Mul", "Max", "Min", "Mod", ("Mod", {"fmod": 1})]
    bitwise = ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]
    shifts = [("BitShift", {"direction": direction}) for direction in ("LEFT", "RIGHT")]
    for dtype in (np.int8, np.uint16, np.int32, np.uint32, np.int64, np.uint64):
        name = dtype.__name__
        a, b = integers(3, 1, 67, dtype=dtype), integers(29, 67, dtype=dtype, seed=1)
        yield side_by_side(f"binary/{name}", [*arithmetic, *comparisons, *bitwise], [a, b])
        yield node_case(
            f"Div/{name}", "Div", [a, np.where((b == 0) | (b == -1), dtype(3), b)], reference=onnxruntime_reference
        )
        yield side_by_side(f"BitShift/{name}", shifts, [a[0].T, np.arange(-2, 70).astype(dtype)])
    for dtype in (np.int16, np.int64):
        yield side_by_side(
            f"unary/{dtype.__name__}", ["Abs", "Neg", "Sign", "BitwiseNot", "Relu"], [integers(5, 67, dtype=dtype)]
        )
    pairs = np.concatenate([[every_float(), every_float(1)], np.reshape(np.meshgrid(EDGES, EDGES), (2, -1))], axis=1)
    yield side_by_side("binary/float32_edges", ["Div", ("Mod", {"fmod": 1}), *comparisons], pairs, tolerance=EXACT)
    yield node_case("Mod/float32_floored", "Mod", pairs, expected=in_float64(np.mod), tolerance=Tolerance(1.2e-38))
    for dtype in (np.float16, np.float64):
        inputs = [normal(2, 1, 5, 1, 33, dtype=dtype), normal(7, 1, 3, 33, dtype=dtype)]
        yield side_by_side(f"binary/{dtype.__name__}", [*arithmetic, "Div", "Less"], inputs, tolerance=EXACT)
    yield side_by_side("logic", ["And", "Or", "Xor", "Equal"], [normal(5, 1, 7) > 0, normal(9, 1) > 0])
    many = [
        normal(*shape) for shape in [(3, 5, 7), (7,), (5, 1), (), (3, 1, 1), *((1,) * n + (7,) for n in range(1, 8))]
    ]
    yield side_by_side("variadic/more_than_bindings", ["Sum", "Max", "Min"], many, tolerance=CLOSE)
    yield node_case("Mean/float16_overflow", "Mean", [np.float16([6e4, 1])] * 3, expected=np.float16([6e4, 1]))
    yield side_by_side("variadic/one_input", ["Sum", "Mean", "Max", "Min"], [normal(5)], opsets={"": 7})
    for dtype in (np.bool_, np.float16, np.int64, np.float64):
        inputs = [normal(5, 1, 3) > 0, normal(7, 1, dtype=dtype, scale=9), normal(3, dtype=dtype, scale=9)]
        yield node_case(f"Where/{dtype.__name__}", "Where", inputs, expected=np.where, tolerance=EXACT)
    nodes = [
        node("Transpose", "x", "t", perm=[2, 0, 1]),
        node("Slice", "x from to axes steps", "s"),
        node("Sub", "t s", "y"),
    ]
    slicing = {"from": np.int64([-1]), "to": np.int64([-99]), "axes": np.int64([2]), "steps": np.int64([-1])}
    yield graph_case("Sub/views", nodes, {"x": integers(13, 13, 13, dtype=np.int8)}, constants=slicing)
    yield node_case(
        "Add/beyond_one_grid_row", "Add", [integers(4099, 1, dtype=np.uint8), integers(4099, dtype=np.uint8)]
    )


def activations():
    operators = [
        "Relu", "Softsign", "Mish", "HardSwish", "Gelu", ("Gelu", {"approximate": "tanh"}), ("Swish", {"alpha": 0.7}),
        ("LeakyRelu", {"alpha": -2.0}), ("Elu", {"alpha": 0.3}), ("Celu", {"alpha": 2.0}), ("Selu", {"gamma": 3.0}),
        ("HardSigmoid", {"beta": 0.1}), ("ThresholdedRelu", {"alpha": 0.25}), ("Shrink", {"bias": 1.5}),
    ]  # fmt: skip
    yield side_by_side("activations/float32", operators, [normal(3, 41, 67, scale=6)], tolerance=Tolerance(2e-6, 1e-5))
    yield side_by_side("activations/float64", operators, [normal(67, dtype=np.float64)], tolerance=CLOSE)
    yield side_by_side(
        "activations/float16", operators, [normal(41, 67, dtype=np.float16)], tolerance=Tolerance(2e-3, 2e-3)
    )
    yield side_by_side(
        "gates", ["SwiGLU", "GeGLU"], [normal(9, 131, scale=4), normal(131, 9).T], tolerance=Tolerance(4e-6, 1e-5)
    )
    yield node_case("Shrink/int32", "Shrink", [np.arange(-9, 9, dtype=np.int32)], {"lambd": 1.5, "bias": 4.25})
    yield node_case("PRelu/per_channel", "PRelu", [normal(2, 7, 9, 5), Const(normal(7, 1, 1))], tolerance=EXACT)
    yield node_case("Clip/attributes", "Clip", [normal(67)], {"max": 0.25}, opset=7, tolerance=EXACT)
    yield node_case(
        "Clip/int64", "Clip", [integers(67, dtype=np.int64), np.int64(-(2**40)), Const(np.int64(2**33 + 1))]
    )
    x, bias = normal(3, 11, 70, scale=3), normal(70)
    contrib = partial(node_case, tolerance=Tolerance(2e-6, 1e-5), reference=onnxruntime_reference)
    for name, inputs in {"Gelu": [x], "QuickGelu": [x], "FastGelu": [x, bias], "BiasGelu": [x, Const(bias)]}.items():
        yield contrib(f"com.microsoft.{name}", f"com.microsoft.{name}", inputs)
    # ONNX Runtime has these two only for GPUs.
    yield contrib(
        "BiasAdd", "com.microsoft.BiasAdd", [x, bias, x[::-1]], expected=lambda x, bias, skip: x + bias + skip
    )
    value, gate = np.split(x + bias, 2, axis=-1)
    expected = (value * gate * (1 + FUNCTIONS["Erf"](gate / math.sqrt(2))) / 2).astype(np.float32)
    yield node_case(
        "BiasSplitGelu", "com.microsoft.BiasSplitGelu", [x, bias], expected=expected, tolerance=Tolerance(1e-5, 1e-5)
    )


def casts():
    types = [np.bool_, np.int8, np.uint16, np.int32, np.uint32, np.int64, np.uint64, np.float16, np.float32, np.float64]
    to_all = [("Cast", {"to": code(dtype)}) for dtype in types]
    for dtype in (np.int8, np.uint32, np.int64, np.uint64):
        yield side_by_side(f"Cast/from_{dtype.__name__}", to_all, [integers(7, 143, dtype=dtype)], tolerance=EXACT)
    yield side_by_side(
        "Cast/from_float16", to_all, [np.abs(normal(7, 143, dtype=np.float16, scale=20))], tolerance=EXACT
    )
    yield node_case("Cast/large_floats", "Cast", [normal(999, scale=1e17)], {"to": code(np.int64)})
    yield node_case("BitCast/float64", "BitCast", [normal(3, 5, dtype=np.float64)], {"to": code(np.int64)})
    for dtype in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2fnuz):
        nodes = [
            *(node("Cast", "x", f"narrow{it}", to=code(dtype), saturate=it) for it in (0, 1)),
            *(node("Cast", f"narrow{it}", f"y{it}", to=code(np.float32)) for it in (0, 1)),
        ]
        yield graph_case(
            f"Cast/through_{dtype.__name__}", nodes, {"x": every_float()}, outputs="y0 y1", tolerance=EXACT
        )


def quantization():
    x = normal(6, 37, 10, scale=40)
    layouts = {"tensor": ((), {}), "axis": ((37,), {"axis": -2}), "blocks": ((6, 5, 10), {"block_size": 8})}
    types = [np.int8, np.uint16, ml_dtypes.int4, ml_dtypes.uint2, ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn]
    for at, dtype in enumerate(types):
        name, (shape, attributes) = [*layouts.items()][at % 3]
        zero = rng(at).integers(0, 1 if "float" in dtype.__name__ else 3, shape).astype(dtype)
        nodes = [
            node("QuantizeLinear", "x s z", "q", **attributes),
            node("DequantizeLinear", "q s z", "y", **attributes),
        ]
        feeds = {"x": x, "s": np.asarray(np.abs(normal(*shape)) + np.float32(0.1))}
        yield graph_case(f"round_trip/{dtype.__name__}_{name}", nodes, feeds, constants={"z": zero}, tolerance=EXACT)
    scales = rng(3).uniform(0.01, 9, (97, 1)).astype(np.float32)
    ties = (np.arange(-300, 300, dtype=np.float32) + np.float32(0.5)) * scales
    near = np.concatenate([np.nextafter(ties, -np.inf), ties, np.nextafter(ties, np.inf)], axis=1)
    yield node_case(
        "QuantizeLinear/next_to_ties", "QuantizeLinear", [near, scales[:, 0], np.zeros(97, np.int16)], {"axis": 0}
    )
    dynamic = {"large": normal(3, 517, 768), "odd": normal(7, 10007), "positive": np.abs(x), "negative": -np.abs(x)}
    for name, value in (dynamic | {"zeros": np.zeros(5, np.float32), "rank_0": normal()}).items():
        yield node_case(f"DynamicQuantizeLinear/{name}", "DynamicQuantizeLinear", [value], outputs=3, tolerance=EXACT)
    nothing = np.zeros((0, 3), np.uint8), np.float32(1), np.uint8(0)
    yield node_case("DynamicQuantizeLinear/empty", "DynamicQuantizeLinear", [normal(0, 3)], expected=nothing)
    nodes = [node("Transpose", "x", "t", perm=[1, 2, 0]), node("DynamicQuantizeLinear", "t", "y scale zero_point")]
    yield graph_case("DynamicQuantizeLinear/transposed", nodes, {"x": normal(64, 33, 31)}, tolerance=EXACT)
    for dtype in (np.uint8, np.int8):
        # Scales that are powers of two make ONNX Runtime's own order of operations exact too.
        a = [integers(3, 17, 23, dtype=dtype), Const(np.float32(1 / 16)), Const(dtype(100))]
        b = [integers(3, 1, 23, dtype=dtype), Const(np.float32(1 / 8)), Const(dtype(3))]
        y = [Const(np.float32(1 / 4)), Const(dtype(20))]
        for name, inputs, attributes in [
            ("QLinearMul", [*a, *b, *y], {}),
            ("QLinearSigmoid", [*a, Const(np.float32(1 / 256)), Const(dtype(0))], {}),
            ("QLinearLeakyRelu", [*a, *y], {"alpha": 0.3}),
            ("QLinearConcat", [*y, *a, *b, a[0], *y], {"axis": 1}),
        ]:
            yield node_case(f"{name}/{dtype.__name__}", f"com.microsoft.{name}", inputs, attributes)


def packing():
    from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS

    def decoded(name, formats):
        nodes, feeds = [], {}
        for format in formats:
            elements, nbytes = GGUF_BLOCK_SIZES[GGUF_FORMATS[format]]
            feeds[f"{format} bytes"] = rng(nbytes).integers(0, 256, 21 * nbytes, np.uint8)
            nodes.append(
                node("DequantizePacked", [f"{format} bytes"], [format], format=format, shape=[7, 3 * elements])
            )
        return graph_case(f"DequantizePacked/{name}", nodes, feeds, outputs=formats, tolerance=EXACT)

    yield decoded("k", [it for it in GGUF_FORMATS if it.endswith("_k")])
    yield decoded("iq", [it for it in GGUF_FORMATS if ":iq" in it])
    yield decoded("others", [it for it in GGUF_FORMATS if not it.endswith("_k") and ":iq" not in it])
    for radix, digits, dtype, axis in [
        (8, 1, np.uint8, 2),
        (32, 1, np.uint32, 0),
        (3, 39, np.uint8, 1),
        (11, 7, np.uint32, -1),
    ]:
        how = {"axis": axis} | (
            {"radix": radix, "group_size": digits} if digits > 1 else {"bits": radix.bit_length() - 1}
        )
        codes = rng(radix).integers(0, radix, (13, 83, 29), np.uint8)
        nodes = [node("Pack", "x", "p", output_type=code(dtype), **how), node("Unpack", "p n", "y", **how)]
        count = {"n": np.int64(codes.shape[axis])}
        yield graph_case(f"Pack/{digits}_of_radix_{radix}", nodes, {"x": codes}, constants=count, outputs="p y")


def generators():
    yield node_case("Range/int64", "Range", [*np.int64([2**60, 2**60 - 10**14, -(10**9) - 7])], expected=np.arange)
    yield node_case("Range/float32", "Range", [*np.float32([-5, 9000, 0.125])], tolerance=EXACT)
    yield node_case("Range/int16_span", "Range", [*np.int16([-32000, 32000, 3])])
    yield node_case("Range/empty", "Range", [*np.int32([4, 1, 2])])
    yield node_case("EyeLike/large", "EyeLike", [normal(301, 517)], {"k": -7, "dtype": code(np.int64)})
    for name in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        yield node_case(f"{name}/long", name, [np.int64(20001)], {"periodic": 0}, tolerance=CLOSE)
    yield node_case("HammingWindow/opset_17", "HammingWindow", [Const(np.int32(400))], opset=17, tolerance=CLOSE)
    x = normal(5, 7)
    yield node_case("Dropout/opset_7", "Dropout", [x], {"ratio": 0.3}, opset=7, expected=(x, np.ones_like(x)))
    # Threefry's published answer for a key and counter of zero begins 0x6b200159, 0x99ba4efe.
    nodes = [node("RandomUniform", [], "y", shape=[1], seed=0.0)]
    yield graph_case(
        "RandomUniform/known_answer", nodes, Example({}, {"y": np.float32([0x99BA4E / 2**24])}), tolerance=EXACT
    )


def cases():
    for family in (functions, powers, binary, activations, casts, quantization, packing, generators):
        yield from family()
