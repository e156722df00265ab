"""Depthwise and transposed convolution, pooling and resampling, at sizes from real networks."""

import numpy as np

from . import Workload
from ._single import feed, single, weight


def depthwise(shape: tuple[int, ...], taps: int, stride: int = 1, dtype: str = "float32") -> Workload:
    channels, rank = shape[0], len(shape) - 1
    return single(
        f"image: depthwise {taps}/{stride} {'x'.join(map(str, shape))} {dtype}",
        "Conv",
        [feed(1, *shape, dtype=dtype), weight(channels, 1, *[taps] * rank, dtype=dtype), weight(channels, dtype=dtype)],
        {"group": channels, "strides": [stride] * rank, "pads": [taps // 2] * 2 * rank},
        tolerance=1e-4 if dtype == "float32" else 1e-2,
    )


def quantized_depthwise(shape: tuple[int, int, int], taps: int) -> Workload:
    """With its channels last, as it is between the other convolutions of a network."""
    channels, zero = shape[0], np.int8(0)
    x, w = feed(1, *shape[1:], channels, dtype="int8"), weight(channels, 1, taps, taps, dtype="int8")
    return single(
        f"image: depthwise {taps}/1 {'x'.join(map(str, shape))} int8",
        "com.microsoft.QLinearConv",
        [x, np.float32(0.02), zero, w, np.float32(0.01), zero, np.float32(0.1), zero],
        {"group": channels, "pads": [taps // 2] * 4, "channels_last": 1},
        tolerance=1e-2,
        stand_in=depthwise(shape, taps),
    )


def transposed(shape: tuple[int, ...], filters: int, taps: int, stride: int) -> Workload:
    rank = len(shape) - 1
    return single(
        f"image: transposed {taps}/{stride} {'x'.join(map(str, shape))} to {filters}",
        "ConvTranspose",
        [feed(1, *shape), weight(shape[0], filters, *[taps] * rank), weight(filters)],
        {"strides": [stride] * rank, "pads": [(taps - stride) // 2] * 2 * rank},
    )


def doubled(shape: tuple[int, ...], mode: str) -> Workload:
    inputs = [feed(1, *shape), None, np.array([1, 1, 2, 2], np.float32)]
    return single(f"image: resize {mode} {'x'.join(map(str, shape))}", "Resize", inputs, {"mode": mode})


POOL = {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}

WORKLOADS = [
    depthwise((144, 56, 56), 3),
    depthwise((144, 56, 56), 3, dtype="float16"),
    quantized_depthwise((144, 56, 56), 3),
    depthwise((672, 14, 14), 5),
    depthwise((256, 1000), 31),
    transposed((256, 100), 128, 16, 8),
    transposed((64, 31, 31), 32, 3, 2),
    single("image: max pool 3/2 64x112x112", "MaxPool", [feed(1, 64, 112, 112)], POOL | {"strides": [2, 2]}),
    single("image: average pool 3/1 288x35x35", "AveragePool", [feed(1, 288, 35, 35)], POOL),
    doubled((128, 40, 40), "nearest"),
    doubled((64, 63, 63), "linear"),
    doubled((3, 256, 256), "cubic"),
    single(
        "image: grid sample 32x96x96",
        "GridSample",
        [feed(1, 32, 96, 96), feed(1, 96, 96, 2)],
        {"mode": "bilinear"},
        opset=19,
    ),
]
