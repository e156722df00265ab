"""Rotary position embedding."""

from typing import NamedTuple

from ..dtypes import float32
from ..errors import require
from ..layout import ceil_div
from ..tensor import Tensor, empty
from .launching import launch

THREADS = 64


class Rotation(NamedTuple):
    """Tables of [place, pair]. A pair is two neighbours if `interleaved`, and otherwise one from each half."""

    cosines: Tensor
    sines: Tensor
    interleaved: bool

    def check(self, head_size: int) -> None:
        shape = self.cosines.shape
        fits = len(shape) == 2 and self.sines.shape == shape
        require(fits, f"cos_cache {shape} and sin_cache {self.sines.shape} do not fit")
        require(0 < 2 * shape[1] <= head_size, f"{shape[1]} pairs cannot be rotated in heads of size {head_size}")

    @property
    def reads(self) -> dict[str, Tensor]:
        return {"cosines": self.cosines, "sines": self.sines}


def rotate(x: Tensor, rotation: Rotation, positions: Tensor | None, *, consecutive: bool = False) -> Tensor:
    """`x`, [batch, head, token, size], rotated in float32.

    `positions` broadcast to [batch, token], and with `consecutive` they give only the first token's. Without them,
    the tables have a row for each token of the batch.
    """
    x = x.moveaxis(1, 2)
    size = x.shape[3]
    rotation.check(size)
    vectors = x.layout.pick((0, 1, 2))
    y = empty(x.shape, float32)
    launch(
        "rotary",
        groups=ceil_div(vectors.size * ceil_div(size, 4), THREADS),
        threads=THREADS,
        reads={
            "x": x,
            "positions": None if positions is None else positions.broadcast_to(x.shape[:2]),
            **rotation.reads,
        },
        result=y,
        quads=size % 4 == 0,
        places={"vectors": vectors},
        fault=None if positions is None else f"a position lies outside the {len(rotation.cosines)} rows of cos_cache",
        interleaved=rotation.interleaved,
        consecutive=consecutive,
    )
    return y.moveaxis(2, 1)
