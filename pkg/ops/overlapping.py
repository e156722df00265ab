"""Operators that undo a sliding window."""

from math import prod
from typing import Any

from ..errors import require
from ..kernels.geometry import Window
from ..kernels.overlapping import convolve_transposed, overlap_add
from ..tensor import Tensor
from .arguments import check_filters, with_bias
from .registry import operator


@operator()
def ConvTranspose(
    X: Tensor,
    W: Tensor,
    B: Tensor | None = None,
    *,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    **geometry: Any,
) -> Tensor:
    """Transposed convolution over any number of spatial axes."""
    check_filters(X, W, group, kernel_shape, transposed=True)
    window = Window.transposed(X.shape[2:], W.shape[2:], **geometry)
    return with_bias(convolve_transposed(X, W, window, group), B).astype(X.dtype)


@operator()
def Col2Im(input: Tensor, image_shape: Tensor, block_shape: Tensor, **geometry: Any) -> Tensor:
    """Lays columns back over the image as the windows that they were, and sums where they overlap."""
    window = Window.of(image_shape.ints(), block_shape.ints(), **geometry)
    fits = input.ndim == 3 and input.shape[1] % window.taps == 0 and input.shape[2] == prod(window.output)
    require(fits, f"shape {input.shape} does not hold {window.output} windows of {window.kernel}")
    columns = input.reshape((len(input), input.shape[1] // window.taps, *window.kernel, *window.output))
    return overlap_add(columns, window).astype(input.dtype)
