"""Matrix products and convolutions, at sizes from real networks."""

import numpy as np

from . import Workload
from ._single import Input, feed, single, weight

HALF_TOLERANCE = 2e-2  # the peer sums in float16


def _size(*sizes: int) -> str:
    return "x".join(map(str, sizes))


def _tolerance(dtype: str) -> float:
    return HALF_TOLERANCE if dtype == "float16" else 1e-4


def matmul(m: int, k: int, n: int, dtype: str = "float32") -> Workload:
    inputs = [feed(m, k, dtype=dtype), weight(k, n, dtype=dtype)]
    return single(f"product: matmul {_size(m, k, n)} {dtype}", "MatMul", inputs, tolerance=_tolerance(dtype))


def batched(batch: int, m: int, k: int, n: int) -> Workload:
    return single(f"product: batched {_size(batch, m, k, n)}", "MatMul", [feed(batch, m, k), feed(batch, k, n)])


def integer_matmul(m: int, k: int, n: int) -> Workload:
    inputs = feed(m, k, dtype="uint8"), weight(k, n, dtype="uint8"), np.uint8(120), np.uint8(128)
    return single(
        f"product: matmul {_size(m, k, n)} int8", "MatMulInteger", inputs, tolerance=0, stand_in=matmul(m, k, n)
    )


def four_bit(m: int, k: int, n: int) -> Workload:
    inputs = [feed(m, k), weight(n, k // 32, 16, dtype="uint8"), weight(n, k // 32)]
    attributes = {"K": k, "N": n, "bits": 4, "block_size": 32}
    return single(f"product: matmul {_size(m, k, n)} int4", "com.microsoft.MatMulNBits", inputs, attributes)


def conv(
    shape: tuple[int, ...],
    filters: int,
    taps: int,
    dtype: str = "float32",
    *,
    stride: int = 1,
    dilation: int = 1,
    group: int = 1,
) -> Workload:
    channels, rank = shape[0], len(shape) - 1
    kernel = (filters, channels // group, *[taps] * rank)
    attributes = {"strides": [stride] * rank, "dilations": [dilation] * rank, "group": group}
    attributes["pads"] = [taps // 2 * dilation] * 2 * rank
    details = f" dilated by {dilation}" * (dilation > 1) + f" in {group} groups" * (group > 1)
    name = f"product: conv {taps}/{stride} {_size(*shape)} to {filters}{details} {dtype}"
    if dtype != "int8":
        inputs = [feed(1, *shape, dtype=dtype), weight(*kernel, dtype=dtype), weight(filters, dtype=dtype)]
        return single(name, "Conv", inputs, attributes, tolerance=_tolerance(dtype))
    scale, zero = np.float32(0.02), np.uint8(128)
    spread = np.float32(0.05 * np.sqrt(np.prod(kernel[1:])))
    x, w = feed(1, *shape, dtype="uint8"), weight(*kernel, dtype="uint8")
    quantized: list[Input | np.generic] = [x, scale, zero, w, scale, zero, spread, zero]
    in_floats = conv(shape, filters, taps, stride=stride, dilation=dilation, group=group)
    return single(name, "QLinearConv", quantized, attributes, tolerance=0, stand_in=in_floats)


WORKLOADS = [
    matmul(512, 1024, 512),
    matmul(197, 768, 768, "float16"),
    matmul(77, 333, 1001),
    matmul(8, 768, 3072),
    matmul(1, 2048, 2048),
    matmul(1, 512, 1000),
    batched(12, 197, 64, 197),
    batched(12, 128, 128, 32),
    integer_matmul(128, 384, 1536),
    four_bit(1, 2048, 2048),
    four_bit(64, 576, 1536),
    *(conv((64, 56, 56), 64, 3, dtype) for dtype in ("float32", "float16", "int8")),
    *(conv((96, 28, 28), 576, 1, dtype) for dtype in ("float32", "float16", "int8")),
    *(conv((3, 224, 224), 32, 3, dtype, stride=2) for dtype in ("float32", "int8")),
    conv((3, 224, 224), 64, 7, stride=2),
    conv((512, 7, 7), 512, 3),
    conv((37, 45, 45), 51, 3),
    conv((128, 28, 28), 128, 3, group=32),
    conv((128, 2000), 128, 7, dilation=3),
    conv((16, 16, 32, 32), 32, 3),
]
