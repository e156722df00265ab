"""Scaled dot-product attention: one dispatch that stores no scores, or separate steps where the scores are wanted."""

from dataclasses import dataclass, replace
from math import inf, prod
from typing import NamedTuple

from ..dtypes import bool_, float32, float64, int32
from ..errors import require
from ..layout import Shape, ceil_div, round_up
from ..runtime.gpu import gpu
from ..runtime.schedules import AttentionTile
from ..tensor import Tensor, empty
from .arithmetic import clip, equal, maximum, where
from .copying import copy
from .counting import count_to
from .functions import tanh
from .joining import concatenate
from .launching import generate, launch
from .product import WORTH_PACKING, matmul
from .reduction import MAX, reduce
from .rotary import Rotation, rotate
from .rows import softmax

MAX_DEPTH = 256  # a longer query does not fit in registers
MAX_WIDTH = 16  # quads of a value that one invocation sums; a wider value is cut into slices
MAX_KEYS = 16384  # for one invocation; see loops.py
MERGED_PER_STEP = 16  # members of a team whose sums are merged in the time of one key
SPLIT_KEYS = 512  # the fewest that are worth a workgroup, where more workgroups need a second dispatch
UNBOUNDED = 2**30


class Stages(NamedTuple):
    """Each is [batch, head, query, key]."""

    scaled: Tensor
    capped: Tensor
    masked: Tensor
    weights: Tensor


def _choose_tile(heads: int, rows: int, keys: int) -> AttentionTile | None:
    schedule = gpu().schedule

    def cost(tile: AttentionTile) -> float:
        # A few workgroups all run at once, so then only the time of one counts.
        groups = max(heads * ceil_div(rows, tile.height), schedule.busy_groups // 4)
        return groups * (ceil_div(keys, tile.team) + tile.team // MERGED_PER_STEP) * tile.cost

    return min((tile for tile in schedule.attention if keys <= MAX_KEYS * tile.team), key=cost, default=None)


@dataclass(frozen=True)
class Attending:
    """Queries, keys and values as [batch, head, token, size]. Neighbouring query heads may share a head of keys.

    Query i is at place `offset + i`, and sees the keys from `left` before its place to `right` after it.
    """

    q: Tensor
    k: Tensor
    v: Tensor
    scale: float
    mask: Tensor | None = None  # added to the scores, or False where a key is hidden
    softcap: float = 0.0
    left: int = UNBOUNDED
    right: int = UNBOUNDED
    offset: int = 0
    lengths: Tensor | None = None  # the keys of each batch entry; the last query then has the place of the last key
    uncounted: int = 0  # keys that `lengths` leaves out
    padded: bool = False  # whether queries that outnumber the keys start at place 0, and not before it
    sinks: Tensor | None = None  # for each head, the score of one more key, whose value is zero
    rotation: Rotation | None = None  # of the queries, by their places
    unattended: float = 0.0  # the result of a query that sees no key

    def __post_init__(self) -> None:
        q, k, v = self.q.shape, self.k.shape, self.v.shape
        fits = len(q) == len(k) == len(v) == 4 and (q[0], q[3]) == (k[0], k[3]) and k[:3] == v[:3]
        require(fits, f"the queries {q}, keys {k} and values {v} do not fit together as [batch, head, token, size]")
        require(k[1] and q[1] % k[1] == 0, f"{q[1]} query heads cannot share {k[1]} key heads")
        types = [x.dtype for x in (self.q, self.k, self.v)]
        require(all(it.kind == "float" for it in types), f"attention takes floats, not {', '.join(map(str, types))}")

    @property
    def shape(self) -> Shape:
        """Of the scores."""
        return *self.q.shape[:3], self.k.shape[2]

    def output(self) -> Tensor:
        """[batch, head, query, size] in float32 or float64. The kernel stores it so that merging the heads is free."""
        batch, heads, queries, keys = self.shape
        tile = _choose_tile(batch * self.k.shape[1], heads // self.k.shape[1] * queries, keys)
        fits = keys and 0 < self.q.shape[3] <= MAX_DEPTH and float64 not in (self.q.dtype, self.v.dtype)
        if tile is None or not fits:
            return self.weighted(self.stages().weights)
        if self.rotation and self.mask is not None and self.sinks is not None:  # one binding too many
            return replace(self, q=self._rotated_queries(), rotation=None).output()
        return self._fused(tile)

    def _fused(self, tile: AttentionTile) -> Tensor:
        batch, heads, queries, keys = self.shape
        sharing, size = heads // self.k.shape[1], self.v.shape[3]
        rows = sharing * queries
        k, v = (x if x.layout.strides[3] == 1 or rows < WORTH_PACKING else copy(x) for x in (self.k, self.v))
        tiles, slices = ceil_div(rows, tile.height), max(ceil_div(size, 4 * MAX_WIDTH), 1)
        mask = None if self.mask is None else self.mask.broadcast_to(self.shape)
        groups, shape = batch * k.shape[1] * slices * tiles, (batch, queries, heads, size)
        splits = max(min(gpu().schedule.busy_groups // max(groups, 1), keys // SPLIT_KEYS), 1)
        y = empty(shape if splits == 1 else (splits, prod(shape[:3]), round_up(size, 4) + 4), float32)
        launch(
            "attention",
            groups=groups * splits,
            threads=tile.threads_m * tile.team,
            reads={"q": self.q, "k": k, "v": v, "mask": mask, "lengths": self.lengths, "sinks": self.sinks}
            | (self.rotation.reads if self.rotation else {}),
            result=y,
            quads=y.shape[-1] % 4 == 0,
            uniforms={
                "rows": rows,
                "sharing": sharing,
                "tiles": tiles,
                "slices": slices,
                "splits": splits,
                "scale": float(self.scale),
                "softcap": float(self.softcap),
                "left": min(self.left, UNBOUNDED),
                "right": min(self.right, UNBOUNDED),
                "offset": self.offset,
                "uncounted": self.uncounted,
                "unattended": self.unattended,
            },
            work=prod(self.shape) * (slices * self.q.shape[3] + size),
            tile=tile,
            split=splits > 1,
            width=ceil_div(size, 4 * slices),
            capped=self.softcap > 0,
            padded=self.padded,
            interleaved=self.rotation and self.rotation.interleaved,
        )
        if splits > 1:
            y = generate(
                "attention_merge", shape, float32, reads={"parts": y}, uniforms={"unattended": self.unattended}
            )
        return y.moveaxis(2, 1)

    # The same in separate steps

    def stages(self) -> Stages:
        """The scores on their way to being weights."""
        scaled = self._by_key_head(self._rotated_queries(), self.k.moveaxis(2, 3)) * self.scale
        capped = tanh(scaled / self.softcap) * self.softcap if self.softcap > 0 else scaled
        masked = capped
        for mask in (self.mask, self._band()):
            if mask is not None:
                mask = mask.broadcast_to(self.shape)
                masked = where(mask, masked, -inf) if mask.dtype is bool_ else masked + mask.astype(masked.dtype)
        scores = masked
        if self.sinks is not None:
            sinks = self.sinks.astype(masked.dtype)[:, None, None].broadcast_to((*self.shape[:3], 1))
            scores = concatenate([masked, sinks], 3)
        blind = equal(reduce(MAX, scores, [3], keepdims=True), -inf)
        return Stages(scaled, capped, masked, where(blind, self.unattended, softmax(scores, 3)[..., : self.shape[3]]))

    def weighted(self, weights: Tensor) -> Tensor:
        return self._by_key_head(weights, self.v)

    def _by_key_head(self, a: Tensor, b: Tensor) -> Tensor:
        if float64 in (a.dtype, b.dtype):
            a, b = a.astype(float64), b.astype(float64)
        batch, heads, queries, depth = a.shape
        grouped = a.reshape((batch, b.shape[1], heads // b.shape[1], queries, depth))
        return matmul(grouped, b[:, :, None]).reshape((batch, heads, queries, b.shape[3]))

    def _key_counts(self) -> Tensor:
        """[batch, 1]."""
        assert self.lengths is not None
        return clip(self.lengths.astype(int32)[:, None] + self.uncounted, 0, self.shape[3])

    def _places(self) -> Tensor:
        """Of the queries, as [batch or 1, query]."""
        queries = self.shape[2]
        if self.lengths is None:
            return count_to(queries)[None] + self.offset
        offset = self._key_counts() - queries
        return count_to(queries) + (maximum(offset, 0) if self.padded else offset)

    def _rotated_queries(self) -> Tensor:
        return rotate(self.q, self.rotation, self._places()) if self.rotation else self.q

    def _band(self) -> Tensor | None:
        if self.lengths is None and min(self.left, self.right) >= UNBOUNDED:
            return None
        keys = count_to(self.shape[3])
        ahead = keys - self._places()[:, None, :, None]
        visible = (ahead >= -min(self.left, UNBOUNDED)) & (ahead <= min(self.right, UNBOUNDED))
        return visible if self.lengths is None else visible & (keys < self._key_counts()[:, None, None])
