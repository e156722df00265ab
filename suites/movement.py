"""Shapes, padding, joining, gathers and scatters."""

from collections.abc import Iterator

import numpy as np

from onnx_wgsl.fixtures import EXACT, Draft, Tolerance
from onnx_wgsl.fixtures.build import Const, graph_case, node, onnxruntime_reference

from ._layouts import case, ints, noise

SUMS = Tolerance(1e-4, 1e-4)


def indices(*shape: int, size: int, dtype: str = "int64") -> np.ndarray:
    return noise(*shape, dtype=dtype, low=-size, high=size)


def shapes() -> Iterator[Draft]:
    for dtype, shape, perm in [
        ("float32", (3, 68, 132), [0, 2, 1]),
        ("float32", (2, 67, 45), [0, 2, 1]),
        ("int64", (70, 3, 33), [2, 1, 0]),
        ("float16", (2, 20, 3, 44), [2, 3, 0, 1]),
        ("uint8", (1200, 4), [1, 0]),
        ("int8", (75, 77), [1, 0]),
    ]:
        yield case("Transpose", f"{dtype} {shape}", [noise(*shape, dtype=dtype)], {"perm": perm}, tolerance=EXACT)
    yield case("Tile", "int16", [noise(3, 5, 7, dtype="int16"), ints(2, 1, 3)], view="reversed")
    yield case("Split", "opset 11", [noise(5, 37)], {"axis": -1, "split": [30, 0, 7]}, outputs=3, opset=11)
    yield case("Squeeze", "opset 11", [noise(1, 5, 1, 1)], {"axes": [-1, 0]}, opset=11)
    yield case("Unsqueeze", "opset 11", [noise(5, 3)], {"axes": [-1, 1]}, opset=11, reference=onnxruntime_reference)
    yield case("SpaceToDepth", "CRD", [noise(2, 4, 18, 27)], {"blocksize": 3, "mode": "CRD"}, view="channels_last")
    yield case("DepthToSpace", "uint8", [noise(2, 12, 21, 30, dtype="uint8")], {"blocksize": 2})
    yield case("DepthToSpace", "CRD", [noise(1, 32, 20, 30)], {"blocksize": 2, "mode": "CRD"}, view="channels_last")
    yield case("Trilu", "int64", [noise(2, 131, 77, dtype="int64"), np.int64(-9)], view="reversed")
    yield case("Trilu", "far diagonal", [noise(9, 7, dtype="float64"), np.int64(2**40)], {"upper": 0})
    yield case("OneHot", "middle axis", [indices(13, 9, size=40), np.int64(37), np.float16([-1, 3])], {"axis": 1})
    lengths = noise(6, dtype="int64", high=38)
    yield case("ReverseSequence", "uint8", [noise(37, 6, 5, dtype="uint8"), lengths], {"time_axis": 0, "batch_axis": 1})


def pads() -> Iterator[Draft]:
    for mode in ("constant", "reflect", "edge", "wrap"):
        widths = ints(0, 0, 3, 2, 0, 0, 1, 6)
        yield case("Pad", mode, [noise(2, 8, 19, 23), widths], {"mode": mode}, view="channels_last")
        yield case("Pad", f"{mode}, crops", [noise(9, 7, 30, dtype="int8"), ints(1, -2, 3, -3, 2, 4)], {"mode": mode})
    yield case("Pad", "narrow rows", [noise(50, 1, dtype="int64"), ints(1, 1, 0, 1), np.int64(-(2**40))])
    yield case("Pad", "int4", [noise(7, 9, dtype="int4"), ints(1, 2, 0, 3)])
    yield case("Pad", "empty", [noise(0, 3), ints(2, 1, 0, 1), np.float32(7)])
    yield case("Pad", "opset 7", [noise(9, 8)], {"pads": [1, 2, 3, 2], "value": 1.5}, opset=7)
    yield case("Pad", "shape", [ints(4, 5, 6), ints(2, 1)], {"mode": "reflect"})
    yield case("CenterCropPad", "both", [noise(21, 8, 30), ints(13, 14)], {"axes": [1, -1]}, view="reversed")


def joins() -> Iterator[Draft]:
    for dtype, widths, rest in [
        ("float32", [8, 4, 12], (5, 7)),
        ("uint8", [3, 0, 1, 6], (5,)),
        ("float16", [4] * 17, (3,)),
        ("bool", range(1, 12), ()),
        ("float64", [5, 2], (4,)),
    ]:
        parts = [np.roll(noise(3, width, *rest, dtype=dtype), at) for at, width in enumerate(widths)]
        yield case("Concat", f"{len(parts)} of {dtype}", parts, {"axis": 1}, view="channels_last", tolerance=EXACT)


def gathers() -> Iterator[Draft]:
    for dtype in ("float32", "float16", "int8", "float64"):
        yield case("Gather", f"{dtype} rows", [Const(noise(301, 72, dtype=dtype)), indices(3, 11, size=301)])
    yield case("Gather", "columns", [noise(5, 8, 33, 7), indices(4, 3, size=33)], {"axis": 2}, view="channels_last")
    yield case(
        "Gather",
        "odd",
        [noise(7, 9, 31, dtype="bool"), indices(5, size=9, dtype="int32")],
        {"axis": 1},
        view="reversed",
    )
    yield case("Gather", "long rows", [noise(2, 9, 1300, dtype="float16"), indices(3, 2, size=9)], {"axis": 1})
    yield case("Gather", "scalar", [noise(7, 9), np.int64(-2)], {"axis": 1})
    yield case("Gather", "known scalar", [noise(7, 9), Const(np.int64(-2))])
    yield case("Gather", "shape", [ints(4, 5, 6), ints(-1, 0)])
    yield case("Gather", "no indices", [noise(7, 9), indices(0, 2, size=7)], reference=onnxruntime_reference)
    smaller = [noise(9, 40, 13, dtype="int16"), indices(7, 55, 11, size=40)]
    yield case("GatherElements", "smaller", smaller, {"axis": 1}, view="reversed", reference=onnxruntime_reference)
    yield case("GatherElements", "in fours", [noise(5, 9, 8, dtype="int64"), indices(5, 9, 12, size=8)], {"axis": -1})
    yield case("GatherND", "batches", [noise(3, 11, 11, 8), indices(3, 5, 4, 2, size=11)], {"batch_dims": 1})
    yield case("GatherND", "elements", [noise(6, 6, 6, dtype="int64"), indices(77, 3, size=6)], view="channels_last")

    for bits, dtype in [(2, "float32"), (4, "float16"), (8, "float32")]:
        codes, zeros = noise(50, 96 * bits // 8, dtype="uint8"), noise(50, -(-3 * bits // 8), dtype="uint8")
        inputs = [Const(codes), indices(2, 9, size=50), Const(noise(50, 3, dtype=dtype)), Const(zeros)]
        for count in (3, 4):
            attributes = {"bits": bits, "block_size": 32}
            yield case("com.microsoft.GatherBlockQuantized", f"{bits} bits, {count} inputs", inputs[:count], attributes)
    inputs = [
        Const(noise(40, 7, 5, dtype="int4")),
        indices(9, size=7),
        Const(noise(3, 7, 5)),
        Const(noise(3, 7, 5, dtype="int4")),
    ]
    yield case(
        "com.microsoft.GatherBlockQuantized", "int4", inputs, {"block_size": 16, "gather_axis": 1, "quantize_axis": 0}
    )


def scatters() -> Iterator[Draft]:
    for reduction, dtypes in {
        "none": ("uint8", "float64"),
        "add": ("float32", "int64", "float64", "bool"),
        "mul": ("int8", "uint64"),
        "max": ("float16", "int64"),
        "min": ("uint16", "float32"),
        "mean": ("float32", "int8", "int64"),
    }.items():
        for at, dtype in enumerate(dtypes):
            x, title = noise(7, 13, 8, dtype=dtype), f"{reduction} {dtype}"
            if at % 2:
                inputs = [x, indices(6, 30, 5, size=13), noise(6, 30, 5, dtype=dtype)]
                yield case(
                    "ScatterElements",
                    title,
                    inputs,
                    {"reduction": reduction, "axis": 1},
                    tolerance=SUMS if "float" in dtype else EXACT,
                )
            else:
                inputs = [x, indices(9, 11, 2, size=7), noise(9, 11, 8, dtype=dtype)]
                yield case(
                    "ScatterND",
                    title,
                    inputs,
                    {"reduction": reduction},
                    view="reversed",
                    tolerance=SUMS if "float" in dtype else EXACT,
                )
    crowded = [np.int32([5, 6]), np.zeros(70_001, np.int64), noise(70_001, dtype="int32", high=100)]
    yield case(
        "ScatterElements", "all at one index", crowded, {"reduction": "add"}, opset=18, reference=onnxruntime_reference
    )
    yield case(
        "ScatterND", "empty tuples", [noise(3, 5), np.zeros((2, 0), np.int64), noise(2, 3, 5)], {"reduction": "add"}
    )
    yield case("Scatter", "opset 9", [noise(9, 5), indices(1, 5, size=9), noise(1, 5)], opset=9)
    cache = [noise(3, 2, 21, 8, dtype="float16"), noise(3, 2, 5, 8, dtype="float16")]
    yield case("TensorScatter", "linear", [*cache, np.int64([0, 16, 7])])
    yield case(
        "TensorScatter", "circular", [noise(3, 9, 3), noise(3, 4, 3), np.int64([7, 2**40, -3])], {"mode": "circular"}
    )


def cases() -> Iterator[Draft]:
    for family in (shapes, pads, joins, gathers, scatters):
        yield from family()
    flatten = [
        node("Shape", "x", "shape"),
        node("Gather", "shape first", "batch"),
        node("Unsqueeze", "batch axes", "rows"),
        node("Concat", "rows rest", "sizes", axis=0),
        node("Reshape", "x sizes", "y"),
    ]
    constants = {"first": np.int64(0), "axes": np.int64([0]), "rest": np.int64([-1])}
    yield graph_case("Shape/flatten", flatten, {"x": noise(2, 3, 5)}, {"x": noise(7, 3, 2)}, constants=constants)
