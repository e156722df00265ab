"""Reading images at coordinates that are themselves data."""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal

from ..dtypes import DType, float32, float64, int64
from ..errors import UnsupportedError, require
from ..tensor import Tensor
from .copying import channels_last, pack
from .launching import generate
from .loops import MAX_LOOPS


def _by_channels(
    template: str, x: Tensor, shape: Sequence[int], dtype: DType, reads: dict[str, Tensor], **rest: Any
) -> Tensor:
    """Four channels share the work on their coordinates, and one load, if they lie together or are worth moving."""
    if any(tensor.dtype is float64 for tensor in (x, *reads.values())):
        raise UnsupportedError("this is not implemented for float64")
    require(x.size or not prod(shape), f"there is nothing to sample in shape {x.shape}")
    last = channels_last(x.ndim)
    in_fours = x.shape[1] % 4 == 0 and 8 <= x.dtype.bits <= 32
    if in_fours and not x.layout.pick(last).quad_aligned and 4 * prod(shape) >= x.size:
        x = pack(x, last)
    quads = in_fours and x.layout.pick(last).quad_aligned
    order = channels_last(len(shape)) if x.layout.strides[1] == 1 else None
    return generate(template, shape, dtype, order=order, reads={"x": x, **reads}, quads=quads, **rest)


def sample(x: Tensor, grid: Tensor, *, mode: str, padding: str, frame: Literal["pixels", "corners", "edges"]) -> Tensor:
    """[N, C, *output] from `x`, [N, C, *input], at the points of `grid`, [N, *output, one coordinate for each axis].

    Coordinates count pixels, or go from -1 to 1 between the centres of the corner pixels or the edges of the image.
    Interpolating gives float32.
    """
    shape = (*x.shape[:2], *grid.shape[1:-1])
    source, dtype = (x.raw, x.dtype.raw) if mode == "nearest" else (x, float32)
    if mode != "nearest" and x.dtype.kind != "float":
        source = x.astype(float32)
    y = _by_channels("sample", source, shape, dtype, {"grid": grid}, mode=mode, padding=padding, frame=frame)
    return y.view(x.dtype) if mode == "nearest" else y


def pool_regions(
    x: Tensor,
    boxes: Tensor,
    images: Tensor,
    bins: Sequence[int],
    scale: float,
    *,
    mode: str,
    samples: int = 0,
    half_pixel: bool = False,
) -> Tensor:
    """[boxes, C, *bins] in float32. `mode` is "avg" or "max" over bilinear samples, or the max of "whole pixels"."""
    require(x.ndim == 4, f"the input must have rank 4, not the shape {x.shape}")
    require(len(bins) == 2 and min(bins) > 0, f"the output needs a positive height and width, not {list(bins)}")
    most = MAX_LOOPS if x.dtype.bits >= 32 else MAX_LOOPS // 4  # an invocation makes four narrow outputs
    return _by_channels(
        "regions",
        x,
        (len(boxes), x.shape[1], *bins),
        float32,
        {"boxes": boxes, "images": images.astype(int64)},
        uniforms={"scale": float(scale), "samples": samples},
        fault=f"a batch index is out of range for size {len(x)}, or a bin takes more than {most:,} samples",
        work=4 * len(boxes) * x.shape[1] * (samples**2 * prod(bins) or prod(x.shape[2:])),
        mode=mode,
        half_pixel=half_pixel,
        max_samples=most,
    )
