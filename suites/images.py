"""Pooling, depthwise and transposed convolution, resizing and sampling."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from onnx_wgsl.fixtures import EXACT, Draft, Tolerance
from onnx_wgsl.fixtures.build import Const, onnxruntime_reference

from ._layouts import case, ints, noise

CLOSE, HALF = Tolerance(1e-4, 1e-4), Tolerance(1e-2, 4e-3)

by_onnx = partial(case, tolerance=CLOSE)
by_onnxruntime = partial(case, tolerance=CLOSE, reference=onnxruntime_reference)


def floats(*values: float) -> Const:
    return Const(np.array(values, np.float32))


def pools() -> Iterator[Draft]:
    overlapping = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
    uneven = {"kernel_shape": [2, 5], "strides": [3, 2], "pads": [1, 2, 0, 1], "ceil_mode": 1}
    for view in ("plain", "channels_last"):
        yield by_onnxruntime("MaxPool", "3x3", [noise(2, 8, 45, 48)], overlapping, view=view)
        yield by_onnxruntime("AveragePool", "uneven", [noise(2, 12, 32, 36)], uneven, view=view)
        yield by_onnxruntime("LRN", "size 5", [noise(2, 12, 9, 8)], {"size": 5, "alpha": 0.5}, view=view)
    ties = noise(2, 3, 17, 19, dtype="int8", low=-3, high=3)
    yield by_onnxruntime(
        "MaxPool", "indices of ties", [ties], uneven | {"dilations": [2, 1]}, outputs=2, tolerance=EXACT
    )
    cube = {"kernel_shape": [2, 3, 2], "strides": [1, 2, 2], "storage_order": 1}
    yield by_onnxruntime("MaxPool", "column-major indices", [noise(2, 2, 5, 9, 8)], cube, outputs=2, view="reversed")
    yield by_onnxruntime("MaxPool", "float64", [noise(1, 3, 9, 8, dtype="float64")], overlapping, outputs=2)
    yield by_onnxruntime("MaxPool", "long", [noise(2, 3, 301)], {"kernel_shape": [40], "strides": [7]})
    huge = {"kernel_shape": [190, 200], "strides": [9, 11], "pads": [3, 4, 5, 6]}
    yield by_onnxruntime("AveragePool", "huge", [noise(1, 2, 201, 210)], huge)
    yield by_onnxruntime("AveragePool", "counts pads", [noise(1, 3, 31, 30)], uneven | {"count_include_pad": 1})
    same = {"kernel_shape": [4, 3], "auto_pad": "SAME_LOWER"}
    yield by_onnxruntime("AveragePool", "opset 7", [noise(1, 3, 13, 12)], same, opset=7)
    yield by_onnxruntime("LpPool", "p 3", [noise(2, 4, 15, 14)], overlapping | {"p": 3}, view="channels_last")
    yield by_onnxruntime("GlobalLpPool", "p 1", [noise(2, 5, 33, 31)], {"p": 1}, opset=21)
    yield by_onnxruntime("GlobalMaxPool", "3-D", [noise(2, 5, 7, 33, 31)], view="channels_last")
    unpooled = [noise(2, 3, 9, 7), noise(2, 3, 9, 7, dtype="int64", high=2 * 3 * 18 * 14)]
    yield by_onnx("MaxUnpool", "duplicates", unpooled, {"kernel_shape": [2, 2], "strides": [2, 2]})

    exact = partial(by_onnxruntime, tolerance=EXACT)
    yield exact("com.microsoft.NhwcMaxPool", "uint8", [noise(2, 21, 19, 8, dtype="uint8")], overlapping)
    for dtype, attributes in [
        ("uint8", uneven | {"count_include_pad": 1}),
        ("int8", overlapping | {"channels_last": 1}),
    ]:
        scales = [np.float32(0.021347), np.array(9, dtype), np.float32(0.0171), np.array(20, dtype)]
        yield exact(
            "com.microsoft.QLinearAveragePool",
            dtype,
            [noise(1, 8, 13, 12, dtype=dtype), *map(Const, scales)],
            attributes,
        )


def depthwise() -> Iterator[Draft]:
    """Large enough for the whole block of outputs that an invocation can take."""
    for shape, kernel, attributes in [
        ((2, 96, 57, 60), (3, 3), {"pads": [1, 1, 1, 1]}),
        ((1, 64, 60, 56), (5, 5), {"pads": [1, 1, 2, 2], "strides": [2, 2]}),
        ((1, 8, 21, 20), (7, 7), {"pads": [3, 6, 3, 6], "dilations": [1, 2]}),
        ((2, 12, 100), (31,), {"pads": [30, 0]}),
    ]:
        for view in ("plain", "channels_last"):
            inputs = [noise(*shape), Const(noise(shape[1], 1, *kernel)), Const(noise(shape[1]))]
            yield by_onnxruntime("Conv", f"depthwise {kernel}", inputs, attributes | {"group": shape[1]}, view=view)
    inputs = [noise(1, 8, 19, 20, dtype="uint8"), Const(noise(16, 1, 3, 3, dtype="uint8")), np.uint8(120), np.uint8(7)]
    yield by_onnxruntime("ConvInteger", "depthwise", inputs, {"group": 8, "pads": [1] * 4}, tolerance=EXACT)


def transposed_convolutions() -> Iterator[Draft]:
    for title, shape, filters, attributes in [
        ("vocoder", (2, 24, 37), (12, 16), {"strides": [8], "pads": [4, 4]}),
        ("odd pads", (1, 6, 19), (5, 10), {"strides": [5], "pads": [13, 2], "output_padding": [4]}),
        ("tiles", (2, 16, 9, 11), (8, 2, 2), {"strides": [2, 2]}),
        ("4x4", (2, 16, 9, 11), (3, 4, 4), {"strides": [2, 2], "pads": [1, 1, 1, 1], "group": 2}),
        ("3x3", (1, 16, 9, 11), (8, 3, 3), {"strides": [2, 2], "pads": [1, 1, 1, 1], "output_padding": [1, 1]}),
        ("dilated", (2, 6, 9, 7), (5, 3, 2), {"strides": [2, 3], "dilations": [3, 2], "group": 3}),
        ("stride 1", (1, 5, 9, 7), (4, 3, 4), {"strides": [1, 2], "dilations": [2, 1], "pads": [5, 0, 1, 3]}),
        ("depthwise", (1, 8, 9, 7), (1, 4, 4), {"strides": [2, 2], "auto_pad": "SAME_LOWER", "group": 8}),
        ("gaps", (1, 4, 5, 6), (4, 1, 2), {"strides": [3, 3]}),
        ("output_shape", (1, 4, 5, 6), (2, 3, 3), {"strides": [2, 2], "output_shape": [10, 12]}),
        ("3-D", (1, 8, 4, 5, 3), (4, 2, 4, 3), {"strides": [2, 2, 3], "pads": [0, 1, 1, 0, 1, 0]}),
    ]:
        inputs = [
            noise(*shape),
            Const(noise(shape[1], *filters)),
            Const(noise(filters[0] * attributes.get("group", 1))),
        ]
        yield by_onnxruntime("ConvTranspose", title, inputs, attributes)
    halves = [noise(1, 8, 30, dtype="float16"), noise(8, 4, 4, dtype="float16")]
    yield by_onnxruntime("ConvTranspose", "float16", halves, {"strides": [2]}, view="channels_last", tolerance=HALF)
    doubles = [noise(2, 3, 5, 4, dtype="float64"), noise(3, 2, 4, 3, dtype="float64")]
    yield by_onnx("ConvTranspose", "float64", doubles, {"strides": [2, 3], "pads": [1, 0, 2, 1]})
    columns = [noise(2, 3 * 6, 5 * 10), ints(11, 11), ints(3, 2)]
    yield by_onnxruntime("Col2Im", "dilated", columns, {"strides": [2, 1], "dilations": [2, 1], "pads": [1, 0, 1, 0]})


def resizes() -> Iterator[Draft]:
    x = noise(2, 4, 23, 30)
    for at, name in enumerate(
        ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")
    ):
        for step, mode in enumerate(("nearest", "linear", "cubic")):
            extent = [None, ints(2, 4, 50, 17)] if (at + step) % 2 else [floats(1, 1, 0.625, 2.25)]
            attributes = {"mode": mode, "coordinate_transformation_mode": name}
            view = "channels_last" if (at + step) % 3 else "plain"
            yield by_onnx("Resize", f"{mode} {name}", [x, None, *extent], attributes, view=view)
    for mode in ("linear", "cubic"):
        attributes = {"mode": mode, "antialias": 1, "axes": [3, 2], "keep_aspect_ratio_policy": "not_larger"}
        yield by_onnx("Resize", f"{mode} antialias", [noise(1, 3, 97, 131), None, None, ints(20, 20)], attributes)
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0, "axes": [2, 3]}
    yield by_onnx("Resize", "crop", [x, floats(-0.25, 0.125, 0.75, 1.5), None, ints(12, 18)], crop | {"mode": "linear"})
    yield by_onnx("Resize", "trilinear", [noise(1, 2, 5, 6, 7), None, floats(1, 1, 2, 1.5, 3)], {"mode": "linear"})
    for dtype, mode in [("uint8", "cubic"), ("float64", "linear"), ("int32", "nearest")]:
        yield case("Resize", dtype, [noise(1, 3, 9, 11, dtype=dtype), None, floats(1, 1, 2, 2)], {"mode": mode})
    thirds = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    yield by_onnxruntime("Resize", "inexact scales", [noise(1, 1, 10, 41), None, floats(1, 1, 0.7, 3)], thirds)
    yield by_onnxruntime("Resize", "opset 10", [x, floats(1, 1, 0.6, 1.7)], opset=10)
    centres = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
    yield by_onnxruntime("Resize", "opset 11", [x, floats(), floats(1, 1, 1.5, 2)], centres, opset=11)
    yield by_onnxruntime("Upsample", "opset 7", [x], {"mode": "linear", "scales": [1.0, 1.0, 2.0, 3.0]}, opset=7)


def samplers() -> Iterator[Draft]:
    for at, mode in enumerate(("nearest", "linear", "cubic")):
        for step, padding in enumerate(("zeros", "border", "reflection")):
            attributes = {"mode": mode, "padding_mode": padding, "align_corners": (at + step) % 2}
            yield by_onnxruntime(
                "GridSample", f"{mode} {padding}", [noise(2, 3 + step % 2, 17, 23), noise(2, 19, 11, 2)], attributes
            )
    yield by_onnxruntime("GridSample", "3-D", [noise(2, 8, 5, 6, 7), noise(2, 4, 9, 3, 3)], view="channels_last")
    yield by_onnx("AffineGrid", "3-D", [noise(2, 3, 4), ints(2, 1, 5, 9, 7)])

    corners = np.sort(noise(9, 2, 2) * 25 + 30, axis=1).reshape(9, 4)
    images = noise(9, dtype="int64", high=2)
    bins = {"output_height": 3, "output_width": 5, "spatial_scale": 0.5}
    yield by_onnx("RoiAlign", "adaptive", [noise(2, 4, 25, 31), corners, images], bins)
    yield by_onnx(
        "RoiAlign", "max", [noise(2, 3, 25, 31), corners, images], bins | {"mode": "max", "sampling_ratio": 2}
    )
    yield by_onnxruntime(
        "RoiAlign", "opset 10", [noise(2, 8, 25, 31), corners, images], bins, opset=10, view="channels_last"
    )
    boxes = np.column_stack([images, corners]).astype(np.float32)
    yield by_onnxruntime(
        "MaxRoiPool", "boxes", [noise(2, 4, 25, 31), boxes], {"pooled_shape": [3, 7], "spatial_scale": 0.5}, opset=21
    )

    inputs = [noise(2, 8, 11, 13), Const(noise(6, 4, 3, 2)), noise(2, 24, 6, 11), Const(noise(6)), noise(2, 12, 6, 11)]
    attributes = {"group": 2, "offset_group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 0]}
    yield by_onnxruntime("DeformConv", "groups", inputs, attributes)


def cases() -> Iterator[Draft]:
    for family in (pools, depthwise, transposed_convolutions, resizes, samplers):
        yield from family()
