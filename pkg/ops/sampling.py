"""Operators that read images at coordinates which are data."""

from math import prod
from typing import Any

import numpy as np

from ..dtypes import float32
from ..errors import require
from ..kernels.geometry import Window
from ..kernels.product import convolve
from ..kernels.sampling import pool_regions, sample
from ..limits import check_host_size
from ..tensor import Tensor, constant
from .arguments import along_axis, check_filters, with_bias
from .registry import MICROSOFT, operator


@operator()
@operator(domain=MICROSOFT)
def GridSample(
    X: Tensor, grid: Tensor, *, mode: str = "linear", padding_mode: str = "zeros", align_corners: int = 0
) -> Tensor:
    """Interpolates an image, over any number of spatial axes, at the points of a grid."""
    mode = mode.removeprefix("bi")
    require(mode in ("nearest", "linear", "cubic"), f"mode cannot be {mode!r}")
    require(padding_mode in ("zeros", "border", "reflection"), f"padding_mode cannot be {padding_mode!r}")
    fits = X.ndim == grid.ndim >= 3 and len(grid) == len(X) and grid.shape[-1] == X.ndim - 2
    require(fits, f"the grid {grid.shape} does not fit the input {X.shape}")
    y = sample(X, grid[..., ::-1], mode=mode, padding=padding_mode, frame="corners" if align_corners else "edges")
    return y.astype(X.dtype)


@operator()
def AffineGrid(theta: Tensor, size: Tensor, *, align_corners: int = 0) -> Tensor:
    """The grid with which GridSample applies a batch of affine maps."""
    sizes = size.ints()
    rank = len(sizes) - 2
    fits = rank in (2, 3) and min(sizes) >= 0 and theta.shape == (sizes[0], rank, rank + 1)
    require(fits, f"theta {theta.shape} does not fit the size {sizes}")
    dtype = theta.dtype.computed
    columns = theta[:, *[None] * rank]
    grid = columns[..., rank].astype(dtype)
    for axis, length in enumerate(sizes[2:]):
        check_host_size(length)
        steps = np.linspace(-1, 1, length) if align_corners else (2 * np.arange(length) + 1) / length - 1
        grid += columns[..., rank - 1 - axis].astype(dtype) * along_axis(constant(steps, dtype), axis + 1, rank + 2)
    return grid.astype(theta.dtype)


@operator()
def RoiAlign(
    X: Tensor,
    rois: Tensor,
    batch_indices: Tensor,
    *,
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> Tensor:
    """Pools bilinear samples over a grid of bins in each box."""
    transformation = coordinate_transformation_mode
    require(mode in ("avg", "max"), f"mode must be 'avg' or 'max', not {mode!r}")
    require(transformation in ("half_pixel", "output_half_pixel"), f"the transformation cannot be {transformation!r}")
    require(sampling_ratio >= 0, f"sampling_ratio cannot be {sampling_ratio}")
    fits = batch_indices.ndim == 1 and rois.shape == (batch_indices.size, 4)
    require(fits, f"the boxes {rois.shape} must be four numbers for each batch index of {batch_indices.shape}")
    bins, half_pixel = (output_height, output_width), transformation == "half_pixel"
    y = pool_regions(
        X, rois, batch_indices, bins, spatial_scale, mode=mode, samples=sampling_ratio, half_pixel=half_pixel
    )
    return y.astype(X.dtype)


@operator()
def MaxRoiPool(X: Tensor, rois: Tensor, *, pooled_shape: list[int], spatial_scale: float = 1.0) -> Tensor:
    """The greatest pixel in each of a grid of bins in each box."""
    require(rois.ndim == 2 and rois.shape[1] == 5, f"each box must be a batch index and four numbers, not {rois.shape}")
    return pool_regions(X, rois[:, 1:], rois[:, 0], pooled_shape, spatial_scale, mode="whole pixels").astype(X.dtype)


def _undeformed(window: Window) -> Tensor:
    """[*output, taps, axes]: where each tap of each window lies."""
    check_host_size(window.rank, *window.output)
    taps = np.indices(window.kernel).reshape(window.rank, -1).T * window.dilations
    corners = np.moveaxis(np.indices(window.output), 0, -1) * window.strides - window.before
    return constant(corners[..., None, :], float32) + constant(taps, float32)


@operator()
def DeformConv(
    X: Tensor,
    W: Tensor,
    offset: Tensor,
    B: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    group: int = 1,
    offset_group: int = 1,
    kernel_shape: list[int] | None = None,
    **geometry: Any,
) -> Tensor:
    """Convolution in which each tap of each window is moved by an offset, and optionally weighed."""
    check_filters(X, W, group, kernel_shape)
    window = Window.of(X.shape[2:], W.shape[2:], **geometry)
    (images, channels), taps, pixels = X.shape[:2], window.taps, prod(window.output)
    require(offset_group > 0 and channels % offset_group == 0, f"{channels} channels do not make {offset_group} groups")
    for name, given, each in (("offset", offset, window.rank), ("mask", mask, 1)):
        wanted = (images, offset_group * taps * each, *window.output)
        require(given is None or given.shape == wanted, f"{name} must have the shape {wanted}")

    planes, depth = images * offset_group, channels // offset_group
    moves = offset.reshape((planes, taps, window.rank, *window.output)).moveaxis(1, -1).moveaxis(1, -1)
    points = moves.astype(float32) + _undeformed(window)
    found = sample(X.reshape((planes, depth, *window.input)), points, mode="linear", padding="zeros", frame="pixels")
    if mask is not None:
        found *= mask.reshape((planes, 1, taps, *window.output)).moveaxis(2, -1).astype(float32)
    # With each window's samples in a row, what is left is a convolution that fits a row exactly.
    rows = found.reshape((images, channels, pixels, taps))
    y = convolve(rows, W.reshape((*W.shape[:2], 1, taps)), Window.of((pixels, taps), (1, taps)), group)
    return with_bias(y.reshape((images, len(W), *window.output)), B).astype(X.dtype)
