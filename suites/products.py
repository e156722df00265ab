"""Matrix products of every type, on shapes that reach each tile, each tail and the split sums."""

import numpy as np

from onnx_wgsl.fixtures import Tolerance
from onnx_wgsl.fixtures.build import Const, graph_case, node, node_case, onnxruntime_reference

SUMMED = Tolerance(2e-4, 1e-4)
SIZES = [1, 2, 3, 4, 7, 16, 33, 64, 100, 130, 257]


def integers(rng, dtype, *shape):
    bounds = np.iinfo(dtype)
    return rng.integers(bounds.min, bounds.max, shape, dtype, endpoint=True)


def floats(rng, *shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def in_float64(a, b):
    return np.asarray(a.astype(np.float64) @ b.astype(np.float64)).astype(a.dtype)


def float_products(rng):
    for at in range(24):
        m, k, n = rng.choice(SIZES, 3)
        left, right = [((), ()), ((3,), ()), ((), (2,)), ((2, 1), (3,))][at % 4]
        dtype = np.float16 if at % 6 == 5 else np.float32
        a, b = floats(rng, *left, m, k, dtype=dtype), floats(rng, *right, k, n, dtype=dtype)
        tolerance = SUMMED if dtype is np.float32 else None
        inputs = [a, Const(b) if at % 3 else b]
        yield node_case(f"float/{a.shape}x{b.shape}", "MatMul", inputs, expected=in_float64, tolerance=tolerance)
    for m, k, n in [(1, 5000, 9), (40, 4096, 36), (2, 300_000, 3), (70_000, 4, 4), (1, 8, 2_200_000)]:
        a, b = floats(rng, m, k) / np.float32(k**0.5), floats(rng, k, n)
        yield node_case(f"long/{m}x{k}x{n}", "MatMul", [a, b], expected=in_float64, tolerance=SUMMED)
    for left, right in [((999, 4, 4), (999, 4, 4)), ((5, 1, 3, 3), (7, 3, 1)), ((2, 9), (33, 9, 5))]:
        inputs = [floats(rng, *left), floats(rng, *right)]
        yield node_case(f"tiny/{left}x{right}", "MatMul", inputs, expected=in_float64, tolerance=SUMMED)
    yield graph_case(
        "both_transposed",
        [node("Transpose", "a", "at"), node("Transpose", "b", "bt"), node("MatMul", "at bt", "y")],
        {"a": floats(rng, 68, 75), "b": floats(rng, 90, 68)},
        tolerance=SUMMED,
    )
    yield node_case("float64", "MatMul", [floats(rng, 2, 9, 5, dtype=float), floats(rng, 5, 3, dtype=float)])
    inputs = [floats(rng, 2, 4, 9, 7, dtype=float), floats(rng, 6, 2, 3, 2, dtype=float)]
    geometry = {"group": 2, "pads": [1, 0, 2, 1], "strides": [2, 1], "dilations": [1, 2]}
    yield node_case("float64/conv", "Conv", inputs, geometry)
    for dtype in (np.int32, np.uint32, np.int64, np.uint64):
        inputs = [integers(rng, dtype, 2, 9, 21), integers(rng, dtype, 21, 6)]
        yield node_case(f"wrapping/{dtype.__name__}", "MatMul", inputs, expected=np.matmul)


def integer_sums(a, b, a_zero, b_zero):
    by_row = a_zero[:, None] if a_zero.ndim == 1 else a_zero
    return ((a.astype(np.int64) - by_row) @ (b.astype(np.int64) - b_zero)).astype(np.int32)


def integer_products(rng):
    for at in range(16):
        m, k, n = rng.choice(SIZES[1:], 3)
        left, right = (np.uint8, np.int8)[at % 2], (np.uint8, np.int8)[at // 2 % 2]
        batch, a_zero, b_zero = [((), (), ()), ((2,), (), (n,)), ((), (m,), (n,)), ((2,), (2, m, 1), (1, n))][at // 4]
        inputs = [integers(rng, left, *batch, m, k), integers(rng, right, k, n)]
        inputs += [integers(rng, left, *a_zero), integers(rng, right, *b_zero)]
        given = [Const(value) if place and at % 3 == 0 else value for place, value in enumerate(inputs)]
        yield node_case(f"integer/{at}", "MatMulInteger", given, expected=integer_sums)

    def requantized(a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero):
        scaled = integer_sums(a, b, a_zero, b_zero).astype(np.float32) * (a_scale * b_scale / y_scale)
        return np.clip(np.rint(scaled) + y_zero, 0, 255).astype(np.uint8)

    for n in (40, 37):
        inputs = [integers(rng, np.uint8, 50, 72), np.float32(0.02), np.uint8(121), integers(rng, np.int8, 72, n)]
        inputs += [rng.uniform(0.001, 0.01, n).astype(np.float32), np.zeros(n, np.int8), np.float32(0.3), np.uint8(99)]
        yield node_case(f"requantized/{n}", "QLinearMatMul", inputs, expected=requantized)


def blockwise_case(rng, m, k, n, bits, block, zero):
    blocks = -(-k // block)
    codes = rng.integers(0, 2**bits, (n, blocks * block))
    scales = rng.uniform(0.1, 1, (n, blocks)).astype(np.float32) / 2**bits
    zeros = np.full((n, blocks), 2 ** (bits - 1)) if zero is None else rng.integers(0, 2**bits, (n, blocks))

    def packed(values):
        planes = (values[..., None] >> np.arange(bits)) & 1
        return np.packbits(planes.reshape(n, -1).astype(np.uint8), axis=1, bitorder="little")

    a, bias = floats(rng, 1, m, k), floats(rng, n)
    weights = ((codes - zeros.repeat(block, 1)) * scales.repeat(block, 1))[:, :k]
    stated = {None: None, "packed": Const(packed(zeros)), "float": Const(zeros.astype(np.float32))}[zero]
    return node_case(
        f"blockwise/{m}x{k}x{n} {bits} bits in {block}, {zero} zero points",
        "com.microsoft.MatMulNBits",
        [a, Const(packed(codes).reshape(n, blocks, -1)), Const(scales), stated, None, Const(bias)],
        {"K": k, "N": n, "bits": bits, "block_size": block},
        expected=(a @ weights.T + bias).astype(np.float32),
        tolerance=SUMMED,
    )


def contrib_products(rng):
    def case(operator, inputs, **attributes):
        name = f"{operator}/{attributes or len(inputs)}"
        return node_case(
            name, f"com.microsoft.{operator}", inputs, attributes, tolerance=SUMMED, reference=onnxruntime_reference
        )

    a, b, bias = floats(rng, 21, 40), floats(rng, 40, 18), floats(rng, 18)
    yield case("FusedGemm", [a, b, bias], activation="LeakyRelu", activation_alpha=0.2, alpha=0.5, beta=2.0)
    yield case("FusedMatMul", [floats(rng, 5, 3, 7), floats(rng, 3, 9, 7)], transBatchA=1, transB=1, alpha=0.25)
    yield case("FusedMatMul", [floats(rng, 7, 3, 5), floats(rng, 7, 3, 4)], transBatchA=1, transA=1, transBatchB=1)
    yield case("TransposeMatMul", [floats(rng, 2, 40, 6), b], transA=1)
    codes, scales, zeros = integers(rng, np.uint8, 40, 18), np.abs(bias) / 100, integers(rng, np.uint8, 18)
    yield case("DynamicQuantizeMatMul", [a, Const(codes), Const(scales), Const(zeros), Const(bias)])
    left = integers(rng, np.uint8, 2, 21, 40)
    yield case("MatMulIntegerToFloat", [left, codes, np.float32([0.01]), scales, np.uint8([130]), zeros, bias])

    def gelu_of_product(x, w, shift):
        y = x @ w + shift
        return y / 2 * (1 + np.tanh(np.float32(0.7978845608) * (y + np.float32(0.044715) * y**3)))

    yield node_case(
        "GemmFastGelu", "com.microsoft.GemmFastGelu", [a, b, bias], expected=gelu_of_product, tolerance=SUMMED
    )
    packed = [Const(integers(rng, np.uint8, 12, 2, 16)), Const(np.abs(floats(rng, 12, 2)) / 8), None]
    order = Const(rng.permutation(np.arange(64, dtype=np.int32) // 32))
    yield case("MatMulNBits", [floats(rng, 5, 64), *packed, order], K=64, N=12, bits=4, block_size=32)


def cases():
    rng = np.random.default_rng(0)
    yield from float_products(rng)
    yield from integer_products(rng)
    for m in (1, 3, 37):
        yield blockwise_case(rng, m, 576, 100, 4, 32, None)
        yield blockwise_case(rng, m, 384, 35, 4, 128, "packed")
        yield blockwise_case(rng, m, 75, 8, 4, 16, "packed")
        yield blockwise_case(rng, m, 192, 20, 8, 32, "float")
        yield blockwise_case(rng, m, 320, 16, 2, 64, "packed")
    yield from contrib_products(rng)
