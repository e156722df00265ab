"""A 3 x 3 convolution as 16 matrix products, with 4/9 of the multiplications: Winograd's F(2x2, 3x3).

Its terms take four times the activations' memory, and 16/9 of the weights' on top. So only `tune` chooses it.
"""

from collections.abc import Callable
from math import prod

import numpy as np

from ..dtypes import float32
from ..layout import Layout, Shape, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, constant, empty
from .geometry import Window
from .launching import launch

Product = Callable[[Tensor, Tensor], Tensor]  # as `product`, without a window

_SPREAD = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]], np.float32)  # three taps to four terms


def suits(a: Tensor, b: Tensor, window: Window | None) -> bool:
    """Whether `convolve` can take these operands of `product`."""
    if window is None or (window.kernel, window.strides, window.dilations) != ((3, 3), (1, 1), (1, 1)):
        return False
    in_quads = a.layout.quad_aligned and a.shape[-1] % 4 == b.shape[1] % 4 == 0
    return in_quads and a.shape[:-4] == (1,) and a.dtype.kind == "float" and b.storage.constant


def _weights(b: Tensor, product: Product) -> Tensor:
    """[16, N, depth] from [1, N, 3, 3, depth], computed once for all plans."""
    n, depth = b.shape[1], b.shape[-1]
    key = "winograd", b.dtype, b.layout
    if key not in b.storage.repacked:
        taps = b[0].moveaxis(-1, 1).reshape((n * depth, 9))
        b.storage.repacked[key] = product(constant(np.kron(_SPREAD, _SPREAD)), taps).storage
    return Tensor.of(b.storage.repacked[key], float32, Layout.dense((16, n, depth)))


def _transform(way: str, x: Tensor, shape: Shape, window: Window, images: int) -> Tensor:
    tiles, threads = [ceil_div(size, 2) for size in window.output], gpu().schedule.threads
    plane, y = images * prod(tiles) * shape[-1], empty(shape, float32)
    launch(
        "winograd",
        groups=ceil_div(plane, 4 * threads),
        threads=threads,
        reads={"x": x},
        result=y,
        quads=True,
        uniforms={**window.uniforms, "tiles": tiles, "plane": plane, "quads": shape[-1] // 4},
        way=way,
    )
    return y


def convolve(a: Tensor, b: Tensor, window: Window, product: Product) -> Tensor:
    """[1, M, N], as `product` would give it with the window."""
    images, depth, n = a.shape[1], a.shape[-1], b.shape[1]
    tiles = images * prod(ceil_div(size, 2) for size in window.output)
    terms = _transform("in", a[0], (16, tiles, depth), window, images)
    products = product(terms, _weights(b, product)).contiguous()
    return _transform("out", products, (1, images * prod(window.output), n), window, images)
