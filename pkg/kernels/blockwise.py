"""Products with weights of a few bits, read as they are packed."""

from math import prod
from typing import NamedTuple

from ..dtypes import float32
from ..layout import ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, empty
from .functions import sigmoid
from .launching import launch
from .product import MAX_STEPS, Blocks, as_words, product

DECODE_ROWS = 3  # with more, sharing each unpacked weight among the rows is quicker
CHUNK_BITS = 128  # one load


class Weights(NamedTuple):
    codes: Tensor  # [N, K], with each row starting a block
    blocks: Blocks


def blockwise_matmul(a: Tensor, weights: Weights, gate: Weights | None = None) -> Tensor:
    """[..., N] from `a`, [..., K]. With a `gate` of the same sizes, times the SiLU of the product with that."""
    (n, depth), bits = weights.codes.shape, weights.codes.dtype.bits
    rows = a.reshape((prod(a.shape[:-1]), depth))
    chunk = CHUNK_BITS // bits
    whole_chunks = depth % chunk == 0 and weights.blocks.size % chunk == 0 and 0 < depth <= MAX_STEPS * chunk
    if len(rows) <= DECODE_ROWS and whole_chunks:
        y = _decode(rows, {"up": weights} | ({"gate": gate} if gate else {}), chunk)
    else:
        y = product(rows, weights.codes, blocks=weights.blocks)
        if gate:
            opening = product(rows, gate.codes, blocks=gate.blocks)
            y = opening * sigmoid(opening) * y
    return y.reshape((*a.shape[:-1], n))


def _decode(rows: Tensor, matrices: dict[str, Weights], chunk: int) -> Tensor:
    """For one token at a time, when the cost is that of reading the weights."""
    codes, blocks = matrices["up"]
    m, (n, depth) = len(rows), codes.shape
    team = min(gpu().schedule.team, 16, 1 << (depth // chunk).bit_length() - 1)
    threads = 8 if gpu().schedule.team == 1 else 64
    reads = {"a": rows if rows.layout.quad_aligned else rows.contiguous()}
    for name, it in matrices.items():
        reads |= {name: as_words(it.codes), f"{name}_scale": it.blocks.scale, f"{name}_zero": it.blocks.zero}
    y = empty((m, n), float32)
    launch(
        "blockwise",
        groups=m * ceil_div(n, 4 * threads // team),
        threads=threads,
        reads=reads,
        result=y,
        quads=n % 4 == 0,
        uniforms={"m": m, "n": n, "chunks": depth // chunk},
        work=m * n * depth * len(matrices),
        matrices=tuple(matrices),
        bits=codes.dtype.bits,
        chunks_per_block=blocks.size // chunk,
        team=team,
        subgroups=team > 1 and gpu().numbers_subgroups,
    )
    return y
