"""Reductions, normalizations, scans, sorts, transforms and Einsum, on large and odd shapes.

The references are NumPy in float64, ONNX's evaluator and ONNX Runtime. None shares code with the kernels.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from onnx_wgsl.dtypes import Array
from onnx_wgsl.fixtures import EXACT, Draft, Tolerance
from onnx_wgsl.fixtures.build import Const, Example, graph_case, node, node_case, onnx_reference, onnxruntime_reference

CLOSE = Tolerance(1e-5, 1e-5)
LONG_SUM = Tolerance(1e-3, 1e-5)  # thousands of terms of size 1, of either sign
RELATIVE = Tolerance(1e-12, 2e-5)
HALF = Tolerance(2e-3, 2e-3)
SPECIAL = np.float32([[1, np.nan, 3, np.nan], [-np.inf] * 4, [np.inf, 0, -np.inf, 2], [0, -0.0, 1e-40, -1e-40]])


def _rng(*key: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def normal(*shape: int, dtype: str = "float32", seed: int = 0) -> Array:
    return np.asarray(_rng(shape, seed).standard_normal(shape), dtype)


def whole(*shape: int, low: int = -50, high: int = 50, dtype: str = "int32") -> Array:
    return np.asarray(_rng(shape, low, high).integers(low, high, shape), dtype)


def _label(x: Array) -> str:
    return f"{x.dtype}_{'x'.join(map(str, x.shape))}"


def _wide(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` worked out in float64, and rounded to the first input's type."""

    def widened(*inputs: Array | None) -> Any:
        with np.errstate(all="ignore"):
            result = function(*(x.astype("f8") if x is not None and x.dtype.kind == "f" else x for x in inputs))
        rounded = partial(np.asarray, dtype=inputs[0].dtype)
        return tuple(map(rounded, result)) if isinstance(result, tuple) else rounded(result)

    return widened


def _case(operator: str, inputs: list[Any], attributes: dict[str, Any] | None = None, tag: str = "", **rest) -> Draft:
    first = inputs[0].value if isinstance(inputs[0], Const) else inputs[0]
    name = "_".join(filter(None, [_label(first), *(f"{k}={v}" for k, v in (attributes or {}).items()), tag]))
    rest.setdefault("tolerance", {"float16": HALF, "float32": CLOSE, "float64": CLOSE}.get(first.dtype.name, EXACT))
    return node_case(f"{operator.split('.')[-1]}/{name.replace(' ', '')}", operator, inputs, attributes, **rest)


def _by_runtime(operator: str, inputs: list[Any], attributes: dict[str, Any] | None = None, **rest: Any) -> Draft:
    rest.setdefault("opset", None if "." in operator else 21)
    return _case(operator, inputs, attributes, reference=onnxruntime_reference, **rest)


def _softmax(x: Array, axis: Any) -> Array:
    exponentials = np.exp(x - x.max(axis, keepdims=True))
    return exponentials / exponentials.sum(axis, keepdims=True)


def _standardized(x: Array, axis: Any, epsilon: float = 1e-5) -> Array:
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + epsilon)


REDUCTIONS = {
    "Sum": np.sum,
    "Mean": np.mean,
    "Max": np.max,
    "Min": np.min,
    "Prod": np.prod,
    "L1": lambda x, axes: np.abs(x).sum(axes),
    "L2": lambda x, axes: np.sqrt((x * x).sum(axes)),
    "SumSquare": lambda x, axes: (x * x).sum(axes),
    "LogSum": lambda x, axes: np.log(x.sum(axes)),
    "LogSumExp": np.logaddexp.reduce,
}


def reductions() -> Iterator[Draft]:
    for name, x, axes, options in [
        ("Sum", normal(300, 1028), (1,), {"tolerance": LONG_SUM}),
        ("Sum", normal(5003, 36), (0,), {"tolerance": LONG_SUM}),
        ("Sum", whole(1_200_001), (0,), {}),
        ("Sum", whole(70_001, 3, low=-(2**45), high=2**45, dtype="int64"), (0,), {}),
        ("Mean", normal(6, 20, 33, 12, dtype="float16"), (0, 2), {}),
        ("Mean", whole(9, 1001), (1,), {}),
        ("Max", whole(7, 130, 20, dtype="int8"), (1,), {}),
        ("Max", whole(41, 8, low=0, high=2, dtype="bool"), (1,), {}),
        ("Min", whole(3, 999, low=2**40, high=2**62, dtype="uint64"), (1,), {}),
        ("Min", SPECIAL[:3], (1,), {}),
        ("Prod", 1 + normal(5, 400) / 50, (1,), {}),
        ("L1", normal(11, 5, 64), (0, 2), {}),
        ("L2", normal(3, 50_000, dtype="float16"), (1,), {}),
        ("L2", whole(33, 9, low=-(2**28), high=2**28, dtype="int64"), (1,), {}),
        ("SumSquare", normal(40, 7, dtype="float64"), (0,), {}),
        ("LogSum", np.abs(normal(17, 301)), (0, 1), {}),
        ("LogSumExp", 100 * normal(2, 700, 24), (1,), {}),
        ("LogSumExp", SPECIAL, (1,), {}),
    ]:
        expected = _wide(lambda x, _, name=name, axes=axes: REDUCTIONS[name](x, axes))
        yield _case(f"Reduce{name}", [x, Const(np.int64(axes))], {"keepdims": 0}, expected=expected, **options)
    yield _by_runtime("ReduceMean", [normal(4, 9, 31)], {"axes": [-1, 0]}, opset=11)
    yield _case(
        "ReduceSum", [Const(normal(300, 100))], expected=_wide(partial(np.sum, keepdims=True)), tolerance=LONG_SUM
    )
    for operator, x, axis, last in [
        ("ArgMax", normal(2, 50_257), 1, 0),
        ("ArgMax", whole(3, 21, 1000, dtype="int8"), 1, 1),
        ("ArgMin", whole(5000, 12, dtype="float16"), 0, 0),
        ("ArgMin", whole(4, 3000, dtype="int64") << 35, 1, 1),
        ("ArgMax", SPECIAL, 1, 0),
        ("ArgMin", SPECIAL, 1, 0),
    ]:
        yield _case(operator, [x], {"axis": axis, "select_last_index": last}, reference=onnx_reference)


def softmaxes() -> Iterator[Draft]:
    masked = np.where(whole(6, 5000) > 45, normal(6, 5000), -np.inf).astype("float32")
    for x, axis in [
        (8 * normal(1, 50_257), 1),
        (normal(37, 197), 1),
        (normal(2, 21, 900), 1),
        (masked, 1),
        (SPECIAL, 1),
    ]:
        yield _case("Softmax", [x], {"axis": axis}, expected=_wide(partial(_softmax, axis=axis)), tolerance=RELATIVE)
    for x, axis in [(normal(9000, 8), 0), (normal(13, 77, dtype="float16"), 1)]:
        yield _case("LogSoftmax", [x], {"axis": axis}, expected=_wide(lambda x, axis=axis: np.log(_softmax(x, axis))))
    for operator in ("Softmax", "LogSoftmax", "Hardmax"):
        yield _by_runtime(operator, [normal(3, 7, 30)], opset=11)
    yield _by_runtime("Hardmax", [whole(5, 90, 6, dtype="float32")], {"axis": 1})
    for inner, bias in [(1, normal(2, 1, 1, 36)), (0, normal(1, 1, 9, 36))]:
        attributes = {"axis": 3, "is_inner_broadcast": inner}
        expected = _wide(lambda x, bias: _softmax(x + bias, 3))
        yield _case("com.microsoft.BiasSoftmax", [normal(2, 4, 9, 36), bias], attributes, expected=expected)
    for dtype, low, opset in [("uint8", 0, 13), ("int8", -128, 11)]:
        x, zero = whole(5, 4, 10, low=low, high=low + 256, dtype=dtype), np.array(low, dtype)
        inputs = [x, np.float32(0.05), zero + 9, np.float32(1 / 256), zero]
        # ONNX Runtime takes its exponentials from a rounded table.
        yield _by_runtime("com.microsoft.QLinearSoftmax", inputs, {"axis": 1, "opset": opset}, tolerance=Tolerance(1))


def _group_norm(x: Array, gamma: Array, beta: Array, skip: Any = 0, bias: Any = 0) -> tuple[Array, Array]:
    total = x + (skip[:, None, None] if np.ndim(skip) == 2 else skip) + bias
    y = _standardized(total.reshape(len(x), -1, 4, x.shape[3] // 4), (1, 3)).reshape(x.shape) * gamma + beta
    return y / (1 + np.exp(-y)), total


def normalizations() -> Iterator[Draft]:
    def vectors(size: int, count: int, dtype: str = "float32") -> list[Array]:
        return [normal(size, dtype=dtype, seed=seed) for seed in range(count)]

    for x in (normal(70, 768), normal(3, 1001, dtype="float16"), normal(1, 40_000), normal(5, 9, dtype="float64")):
        expected = _wide(lambda x, scale, bias: _standardized(x, -1) * scale + bias)
        yield _case("LayerNormalization", [x, *vectors(x.shape[1], 2, x.dtype)], expected=expected)
    # A sum of squares would lose the whole variance here. The mean itself is only known to 0.001.
    far, expected = normal(4, 2048) + 10_000, _wide(lambda x, _: _standardized(x, -1))
    yield _case("LayerNormalization", [far, np.ones(2048, "float32")], expected=expected, tolerance=Tolerance(2e-3))
    yield _by_runtime("LayerNormalization", [normal(6, 5, 44), normal(5, 44)], {"axis": 1}, outputs=3)
    yield _case("RMSNormalization", [normal(2, 3, 896), Const(normal(896))])
    yield _by_runtime("SimplifiedLayerNormalization", [normal(9, 130), normal(130)], outputs=2)
    for x in (normal(1, 3, 200, 200), normal(2, 12, 7, 5, 3)):
        yield _by_runtime("InstanceNormalization", [x, *vectors(x.shape[1], 2)])
    expected = _wide(lambda x, scale, bias: _standardized(x, (1, 2)) * scale + bias)
    nhwc = "com.ms.internal.nhwc.InstanceNormalization"
    yield _case(nhwc, [normal(1, 90, 90, 8), *vectors(8, 2)], expected=expected, opset=17)
    yield _case("GroupNormalization", [normal(2, 30, 9, 9), *vectors(30, 2)], {"num_groups": 3})
    expected = _wide(lambda x, a, b: (_standardized(x.reshape(2, 3, -1), 2) * a[:, None] + b[:, None]).reshape(x.shape))
    yield _case(
        "GroupNormalization", [normal(2, 12, 20), *vectors(3, 2)], {"num_groups": 3}, expected=expected, opset=18
    )
    batch = [normal(5, 6, 31, 9), *vectors(6, 3), np.abs(normal(6))]
    yield _by_runtime("BatchNormalization", batch, opset=9)
    yield _case("BatchNormalization", batch, {"training_mode": 1}, outputs=3)
    extremes = normal(4, 300) * np.float32([[1], [0], [1e30], [1e-30]])
    for p in (1, 2):
        yield _case("LpNormalization", [extremes], {"p": p}, reference=onnx_reference)
    expected = _wide(lambda x: _standardized(x, (0, 2, 3), 0))
    yield _case("MeanVarianceNormalization", [normal(3, 5, 40, 21) + 3], expected=expected)

    for operator, count in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
        for batch_size, tokens, width in [(1, 1, 2048), (3, 17, 130)]:
            inputs = [normal(batch_size, tokens, width), normal(1, tokens, width, seed=1), *vectors(width, count)]
            feeds = {f"x{at}": x for at, x in enumerate(inputs)}
            nodes = [node(f"com.microsoft.{operator}", list(feeds), ["y", "", "", "sum"])]
            name = f"{operator}/{_label(inputs[0])}"
            yield graph_case(name, nodes, feeds, outputs="y sum", tolerance=CLOSE, reference=onnxruntime_reference)
    # ONNX Runtime's CPU provider has neither of these two.
    image, attributes = [normal(2, 9, 11, 40), *vectors(40, 2)], {"groups": 4, "activation": 1}
    yield _case("com.microsoft.GroupNorm", image, attributes, expected=_wide(lambda *inputs: _group_norm(*inputs)[0]))
    for skip in (normal(2, 40), normal(2, 9, 11, 40, seed=1)):
        inputs = [*image, skip, normal(40, seed=5)]
        yield _case("com.microsoft.SkipGroupNorm", inputs, attributes, _label(skip), expected=_wide(_group_norm))
    ids, mask = partial(whole, 3, 19, low=0), np.int32(np.arange(19) < [[19], [7], [1]])
    tables = [ids(high=100), ids(high=2), normal(100, 64), normal(32, 64), normal(2, 64), *vectors(64, 2), mask]
    for tag, inputs in [("in_order", tables), ("positions", [*tables, ids(high=32)])]:
        yield _by_runtime("com.microsoft.EmbedLayerNormalization", inputs, tag=tag, outputs=3, tolerance=CLOSE)


def losses() -> Iterator[Draft]:
    labels = whole(30, 17, low=-1, high=101, dtype="int64")
    for operator in ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"):
        for reduction in ("mean", "none"):
            inputs = [normal(30, 101, 17), labels, np.abs(normal(101))]
            yield _case(operator, inputs, {"reduction": reduction, "ignore_index": -1})


def scans() -> Iterator[Draft]:
    for x, axis, exclusive, reverse in [
        (whole(600_001), 0, 0, 0),
        (whole(3, 40_000), 1, 1, 1),
        (whole(5001, 8, dtype="float32"), 0, 1, 0),
        (whole(130, 3, 7, dtype="int64") << 33, 0, 0, 1),
        (whole(700, 33, low=-3, high=4, dtype="float16"), 1, 0, 0),
        (normal(4, 0), 1, 1, 0),
        (normal(6, 50, dtype="float64"), 1, 1, 1),
    ]:

        def expected(x: Array, axis: Array, exclusive: int = exclusive, reverse: int = reverse) -> Array:
            flipped = partial(np.flip, axis=int(axis) if reverse else ())
            return flipped(np.cumsum(flipped(x), axis)) - exclusive * x

        attributes = {"exclusive": exclusive, "reverse": reverse}
        yield _case("CumSum", [x, np.int64(axis)], attributes, expected=_wide(expected))
    yield _case("CumProd", [1 + normal(3, 500) / 50, np.int32(1)], expected=_wide(np.cumprod))
    for x in (50 * normal(2, 3000), SPECIAL):
        yield _case("LogCumSumExp", [x], {"axis": 1}, expected=_wide(partial(np.logaddexp.accumulate, axis=1)))


def _top(x: Array, k: Array, axis: int, largest: int) -> tuple[Array, Array]:
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    indices = np.argsort(-ranks if largest else ranks, axis, kind="stable").take(range(k[0]), axis)
    return np.take_along_axis(x, indices, axis), indices


def _boxes(images: int, count: int) -> Array:
    centres, sizes = 10 * normal(images, count, 2), 1 + 4 * np.abs(normal(images, count, 2, seed=1))
    return np.concatenate([centres, centres + sizes], 2)


def searches() -> Iterator[Draft]:
    for x, k, axis, largest in [
        (normal(1, 50_257), 50, 1, 1),
        (normal(64, 1000), 5, 1, 1),
        (whole(20_011, dtype="int16"), 20_011, 0, 0),
        (whole(3, 777, 5, dtype="float16"), 17, 1, 1),
        (whole(2, 901, low=-(2**33), high=2**33, dtype="int64"), 300, 1, 0),
        (np.full((2, 70), 2**32 - 1, "uint32"), 70, 1, 0),
        (normal(3, 200, dtype="float64"), 3, 1, 1),
        (normal(9, 40), 1, 0, 0),
        (normal(9, 41), 0, 1, 1),
        (SPECIAL, 4, 1, 1),
    ]:
        attributes = {"axis": axis, "largest": largest}
        yield _case("TopK", [x, np.int64([k])], attributes, expected=partial(_top, **attributes), tolerance=EXACT)
    for x, attributes in [
        (whole(30, 301, low=-900, high=900, dtype="int64"), {}),
        (whole(2000, dtype="float32"), {"sorted": 0}),
        (whole(3, 500, 2, low=0, high=2, dtype="int8"), {"axis": 1, "sorted": 0}),
        (whole(9, 300)[whole(40, low=0, high=9)], {"axis": 0}),
    ]:
        yield _case("Unique", [x], attributes, outputs=4, reference=onnx_reference)
    for x in (whole(13, 101, 37, low=0, high=2, dtype="bool"), SPECIAL, np.zeros((5, 6), "int64"), normal(0, 3)):
        yield _case("NonZero", [x], expected=np.int64(np.nonzero(x)))
    yield _case("Compress", [normal(7, 3001, 3, dtype="float16"), whole(2900) > 0], {"axis": 1})
    yield _case("Compress", [whole(90, 91, dtype="int64"), whole(8190) > 30])
    for images, classes, count, limit, least, centred in [(2, 3, 1500, 40, 0.5, 0), (1, 1, 5000, 2**62, None, 1)]:
        boxes = np.abs(_boxes(images, count)) if centred else _boxes(images, count)
        thresholds = [np.int64([limit]), np.float32([0.3]), least and np.float32([least])]
        inputs = [boxes, normal(images, classes, count), *thresholds]
        yield _by_runtime("NonMaxSuppression", inputs, {"center_point_box": centred})


def _complex(x: Array) -> Array:
    return x[..., 0] + (1j * x[..., 1] if x.shape[-1] == 2 else 0)


def _fourier(x: Array, n: Array, inverse: int, onesided: int) -> Array:
    if inverse and onesided:
        return np.fft.irfft(_complex(x), int(n))[..., None]
    z = (np.fft.ifft if inverse else np.fft.rfft if onesided else np.fft.fft)(_complex(x), int(n))
    return np.stack([z.real, z.imag], -1)


def signals() -> Iterator[Draft]:
    for x, n, inverse, onesided in [
        (normal(1, 65_536, 2), 65_536, 0, 0),
        (normal(3, 1000, 1), 1155, 0, 1),
        (normal(2, 4000, 2), 2003, 0, 0),
        (normal(5, 262, 2), 262, 1, 0),
        (normal(4, 201, 2), 400, 1, 1),
        (normal(4, 30, 2), 45, 1, 1),
        (normal(2, 1, 2), 1, 0, 0),
        (normal(2, 33, 2, dtype="float64"), 64, 1, 1),
    ]:
        attributes = {"inverse": inverse, "onesided": onesided}
        tolerance = Tolerance(5e-6 * n ** (-0.5 if inverse else 0.5))  # a few ULP of a typical bin
        expected = _wide(partial(_fourier, **attributes))
        yield _case("DFT", [x, np.int64(n)], attributes, expected=expected, tolerance=tolerance)
    yield _case("DFT", [normal(2, 24, 5, 2, dtype="float16")], {"axis": 1}, opset=17)
    window = Const(np.hanning(400).astype("float32"))
    yield _case("STFT", [normal(2, 8000, 1), np.int64(160), window], tolerance=Tolerance(1e-4))
    yield _case("STFT", [normal(1, 300, 2), np.int64(7), None, np.int64(31)], {"onesided": 0})
    yield _case("MelWeightMatrix", [*np.int64([80, 400, 16_000]), *np.float32([20, 7600])], tolerance=CLOSE)


def algebra() -> Iterator[Draft]:
    for equation, shapes, dtype in [
        ("bhqd,bhkd->bhqk", [(2, 3, 37, 20), (2, 3, 41, 20)], "float32"),
        ("ab,cd,bc,d->a", [(9, 30), (11, 13), (30, 11), (13,)], "int32"),
        ("...ij,j...->i...", [(4, 1, 6, 9), (9, 5)], "float16"),
        ("iij,jkk", [(7, 7, 12), (12, 5, 5)], "int64"),
        ("ij,kB", [(3, 5), (4, 7)], "int8"),
        ("bij,bjk->kb", [(1, 8, 9), (6, 9, 10)], "float64"),
        ("ij,jk->ik", [(3, 0), (0, 4)], "float32"),
    ]:
        inputs = [(normal if "float" in dtype else whole)(*shape, dtype=dtype) for shape in shapes]
        yield _case("Einsum", inputs, {"equation": equation}, expected=_wide(partial(np.einsum, equation)))
    singular = normal(2, 5, 5) * np.float32([1, 0, 1, 1, 1])
    for x in (normal(500, 3, 3), normal(2, 24, 24) / 3, singular):
        yield _case("Det", [x], expected=_wide(np.linalg.det), tolerance=Tolerance(1e-5, 1e-4))


def views() -> Iterator[Draft]:
    """Each kernel reads a transposed, reversed and strided view."""
    x = normal(24, 9, 130)
    view = x.transpose(2, 0, 1)[::-2].astype("f8")
    before = [node("Transpose", "x", "t", perm=[2, 0, 1]), node("Slice", "t start end zero step", "v")]
    constants = {key: np.int64([n]) for key, n in {"start": -1, "end": -999, "zero": 0, "step": -2, "k": 20}.items()}
    for last, y in [
        (node("ReduceSum", "v zero", "y"), view.sum(0, keepdims=True)),
        (node("Softmax", "v", "y", axis=1), _softmax(view, 1)),
        (node("CumSum", "v zero", "y"), view.cumsum(0)),
        (node("TopK", "v k", "y i", axis=0), -np.sort(-view, 0)[:20]),
        (node("Einsum", "v v", "y", equation="ijk,ljk->il"), np.einsum("ijk,ljk->il", view, view)),
    ]:
        example = Example({"x": x}, {"y": y.astype("float32")})
        name = f"{last.op_type}/view"
        yield graph_case(name, [*before, last], example, constants=constants, outputs="y", tolerance=CLOSE)


def cases() -> Iterator[Draft]:
    for family in (reductions, softmaxes, normalizations, losses, scans, searches, signals, algebra, views):
        yield from family()
