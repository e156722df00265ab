"""What the pointwise operators refuse, how many kernels they take, and what stays on the host."""

import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl import ops, watch
from onnx_wgsl.ops.activation import activate

X = np.ones((2, 6), np.float32)
BYTES = np.zeros(18, np.uint8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.Add(X, X.T), "do not broadcast"),
        (lambda: ops.Max(), "at least one input"),
        (lambda: ops.PRelu(X[0], X), "does not broadcast"),
        (lambda: ops.Mod(X, X, fmod=2), "fmod must be"),
        (lambda: ops.BitShift(BYTES, BYTES, direction="UP"), "direction must be"),
        (lambda: ops.Gelu(X, approximate="fast"), "approximate must be"),
        (lambda: ops.SwiGLU(X, X[0]), "must have one shape"),
        (lambda: ops.BiasGelu(X, X[:, 0]), "the bias must have the shape"),
        (lambda: ops.BiasSplitGelu(X[None, :, :5], X[0, :5]), "cannot be halved"),
        (lambda: ops.Clip(X, X), "single value"),
        (lambda: ops.Cast(X, to=8), "string is not supported"),
        (lambda: ops.Cast(X, to=24, round_mode="even"), "round_mode must be"),
        (lambda: ops.BitCast(X, to=np.int64), "differ in width"),
        (lambda: ops.Range(1, 5, 0), "no range from 1 to 5"),
        (lambda: ops.EyeLike(X[0]), "must be a matrix"),
        (lambda: ops.HannWindow(-1), "cannot have the size -1"),
        (lambda: ops.Pack(BYTES, bits=3, radix=3), "bits excludes"),
        (lambda: ops.Pack(BYTES, radix=3, group_size=40), "do not fit 63 bits"),
        (lambda: ops.Unpack(BYTES, 5, bits=3), "5 codes take 2 words, not 18"),
        (lambda: ops.DequantizePacked(BYTES, format="gguf:q9", shape=[32]), "'gguf:q9' is not supported"),
        (lambda: ops.DequantizePacked(BYTES, format="gguf:q4_0", shape=[64]), "vector of 36 bytes"),
        (lambda: ops.DequantizePacked(BYTES, format="gguf:q4_0", shape=[2, 16]), "multiple of 32"),
        (lambda: ops.RandomNormalLike(BYTES), "cannot be uint8"),
        (lambda: ops.Multinomial(X[0]), "batch, classes"),
        (lambda: activate(ow.Tensor(X), "Cube"), "'Cube' is not supported"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ow.Error, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "count"),
    [
        (lambda: ops.Mish(X.astype(np.float16)), 1),
        (lambda: ops.BiasSplitGelu(X[None].astype(np.float16), X[0].astype(np.float16)), 1),
        (lambda: ops.QuantizeLinear(X, X[0], np.ones(6, np.int8)), 1),
        (lambda: ops.DequantizeLinear(BYTES, np.float16(2), np.uint8(1)), 1),
        (lambda: ops.DynamicQuantizeLinear(X), 2),
        (lambda: ops.DynamicQuantizeLinear(np.ones((384, 768), np.float32)), 3),
        (lambda: ops.Range(0, 100, 3), 0),
    ],
)
def test_kernel_counts(call, count):
    with watch() as kernels:
        call()
    assert len(kernels) <= count


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("affine", [2, 1], [-3, 1, 7]),
        ("ScaledTanh", [2, 0.5], 2 * np.tanh([-1, 0, 1.5])),
        ("LeakyRelu", [], [-0.02, 0, 3]),
        ("Relu", [5, 6], [0, 0, 3]),
        ("Clip", [-1, 2], [-1, 0, 2]),
    ],
)
def test_named_activations(name, parameters, expected):
    np.testing.assert_allclose(activate(ow.Tensor([-2, 0, 3], "float32"), name, parameters), expected, rtol=1e-6)
