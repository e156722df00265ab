"""What must equal NumPy bit for bit: division, multiplication, 64-bit integers and the narrow floats."""

import ml_dtypes
import numpy as np
import pytest

import onnx_wgsl as ow
from onnx_wgsl.dtypes import ALL, dtype_of
from onnx_wgsl.kernels import arithmetic, functions, quantization

COUNT = 100_000
NARROW_FLOATS = [dtype for dtype in ALL if dtype.kind == "float" and dtype.bits < 32]


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def pairs(edges, random):
    """Every pair of edges, and then random pairs."""
    return np.concatenate([np.reshape(np.meshgrid(edges, edges), (2, -1)), random], axis=1)


def float_pairs():
    rng = np.random.default_rng(0)
    fields = np.uint32([0, 1, 2, 23, 24, 63, 64, 103, 126, 127, 128, 150, 190, 191, 253, 254, 255])
    edges = (fields[:, None] << 23 | np.uint32([0, 1, 3, 0x3504F3, 0x400000, 0x400001, 0x7FFFFE, 0x7FFFFF])).ravel()
    random = rng.integers(0, 2**32, (2, COUNT), np.uint32)
    # Short significands give exact results and ties.
    random[:, ::2] &= np.uint32(2**32 - 1) << rng.integers(0, 24, (2, COUNT // 2), np.uint32)
    return pairs(np.concatenate([edges, edges | 0x80000000]), random).view(np.float32)


def integer_pairs(dtype):
    rng = np.random.default_rng(0)
    powers = np.uint64(1) << np.uint64([0, 1, 15, 16, 24, 25, 31, 32, 33, 47, 62, 63])
    edges = np.concatenate([powers - 1, powers, powers + 1])
    random = rng.integers(0, 2**64, (2, COUNT), np.uint64).astype(dtype)
    random >>= rng.integers(0, 8 * random.itemsize, random.shape, dtype)
    return pairs(np.concatenate([edges, -edges]).astype(dtype), random)


def assert_same_bits(got, want):
    """Any NaN stands for any other."""
    assert got.dtype == want.dtype
    np.testing.assert_array_equal(np.isnan(got), np.isnan(want))
    got, want = (value[~np.isnan(want)].view(f"u{want.itemsize}") for value in (got, want))
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize(
    ("formula", "reference"),
    [(arithmetic.divide, np.divide), (arithmetic.exact_multiply, np.multiply), (arithmetic.remainder, np.fmod)],
    ids=["divide", "multiply", "remainder"],
)
def test_float_arithmetic(formula, reference):
    a, b = float_pairs()
    assert_same_bits(formula(ow.Tensor(a), ow.Tensor(b)).numpy(), reference(a, b))


def test_rounded_quotient():
    rng = np.random.default_rng(1)
    scales = np.exp2(rng.uniform(-140, 100, COUNT)).astype(np.float32)
    ties = ((rng.integers(-70_000, 70_000, COUNT) + 0.5) * scales).astype(np.float32)
    near_ties = (ties.view(np.int32) + rng.integers(-9, 10, COUNT, np.int32)).view(np.float32)
    a, b = np.concatenate([float_pairs(), [near_ties, scales]], axis=1)
    want = np.rint(np.nan_to_num(a / b).clip(-(2**30), 2**30)).astype(np.int32)
    assert_same_bits(quantization.rounded_quotient(ow.Tensor(a), ow.Tensor(b)).numpy(), want)


def truncated_quotient(a, b):
    whole = [
        0 if y == 0 else abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)
        for x, y in zip(a.tolist(), b.tolist(), strict=True)
    ]
    return np.array([it % 2**64 for it in whole], np.uint64).astype(a.dtype)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_integer_arithmetic(dtype):
    a, b = integer_pairs(dtype)
    x, y = ow.Tensor(a), ow.Tensor(b)
    for got, want in [
        (x + y, a + b),
        (x - y, a - b),
        (x * y, a * b),
        (x / y, truncated_quotient(a, b)),
        (arithmetic.remainder(x, y), np.fmod(a, b)),
        (arithmetic.modulo(x, y), np.mod(a, b)),
        (arithmetic.shift_left(x, y), a << b),
        (arithmetic.shift_right(x, y), a >> b),
        (arithmetic.maximum(x, y), np.maximum(a, b)),
        (x <= y, a <= b),
        (functions.absolute(x), np.abs(a)),
        (functions.sign(x), np.sign(a)),
        (x.astype("float32"), a.astype(np.float32)),
    ]:
        assert_same_bits(got.numpy(), want)


def test_floats_to_int64():
    x = float_pairs()[0]
    x = x[np.abs(x) < 2.0**63]
    assert_same_bits(ow.Tensor(x).astype("int64").numpy(), x.astype(np.int64))


def every_code(dtype):
    """The codes of a narrow float, and their values as float32."""
    theirs = np.dtype(getattr(ml_dtypes, dtype.name, np.float16))
    codes = np.arange(2 ** ml_dtypes.finfo(theirs).bits).astype(f"u{theirs.itemsize}")
    return theirs, codes, codes.view(theirs).astype(np.float32)


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_every_narrow_float_decodes(dtype):
    _, codes, values = every_code(dtype)
    assert_same_bits(ow.Tensor(codes).astype(dtype.raw).view(dtype).astype("float32").numpy(), values)


@pytest.mark.parametrize("dtype", [it for it in NARROW_FLOATS if it != "float8_e8m0fnu"], ids=str)
def test_narrow_floats_round_at_every_boundary(dtype):
    theirs, _, values = every_code(dtype)
    finite = np.unique(values[np.isfinite(values)]).astype(np.float64)
    steps = np.concatenate([[2 * finite[0] - finite[1]], finite, [2 * finite[-1] - finite[-2]]])
    middles = ((steps[1:] + steps[:-1]) / 2).astype(np.float32)
    x = np.concatenate(
        [values, middles, np.nextafter(middles, np.inf), np.nextafter(middles, -np.inf), float_pairs()[0]]
    )
    if not np.isnan(values).any():
        x = x[~np.isnan(x)]  # ONNX and ml_dtypes disagree on what becomes of it
    assert_same_bits(ow.Tensor(x).astype(dtype).astype("float32").numpy(), x.astype(theirs).astype(np.float32))


def test_float64_is_rounded_once():
    just_above_a_tie = np.float64([1 + 2**-8 + 2**-40])
    assert ow.Tensor(just_above_a_tie).astype("bfloat16").numpy() == 1 + 2**-7


@pytest.mark.parametrize("round_mode", ["up", "down", "nearest"])
def test_rounding_to_powers_of_two(round_mode):
    from onnx.numpy_helper import to_float8e8m0

    def cast(x, saturate):
        return ow.ops.Cast(x, to=dtype_of("float8_e8m0fnu"), saturate=saturate, round_mode=round_mode).raw.numpy()

    x = np.abs(float_pairs()[0])
    x = x[np.isfinite(x)]
    assert_same_bits(cast(x, 1), to_float8e8m0(x, True, round_mode).view(np.uint8))
    beyond = np.float32([0, 2.0**-128, np.inf, np.nan])
    assert cast(beyond, 1).tolist() == [0, 0, 254, 255]
    assert cast(beyond, 0).tolist() == [255] * 4
