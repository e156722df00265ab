"""Seeded inputs for a model that comes without any."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..dtypes import Array, DType
from ..errors import InputError, require
from ..model.graph import ValueInfo
from ..model.reader import describe
from ..model.sources import Source, load


async def declared_inputs(source: Source) -> list[ValueInfo]:
    """The inputs that need a feed, without opening the model on a GPU."""
    graph = (await load(source))[0].graph
    defaults = {it.name for it in graph.initializer} | {it.values.name for it in graph.sparse_initializer}
    return [describe(it.name, it.type) for it in graph.input if it.name not in defaults]


def random_feeds(
    inputs: Sequence[ValueInfo],
    *,
    given: Mapping[str, Any] = {},
    sizes: Mapping[str, int] = {},
    shapes: Mapping[str, Sequence[int]] = {},
    seed: int = 0,
) -> dict[str, Any]:
    """A feed for each of `session.get_inputs()`: the one `given`, or else a random one. Optionals stay absent.

    A symbolic size comes from `sizes`, or else from a given array or a whole shape in `shapes`, and is otherwise 1.
    """
    symbols = sorted({size for it in inputs for size in it.shape if isinstance(size, str)})
    for name in sizes:
        require(name in symbols, f"the model has no symbolic size {name!r}. It has {', '.join(symbols) or 'none'}.")
    names = [it.name for it in inputs]
    for name in shapes:
        require(name in names, f"the model has no input {name!r}. Its inputs are {names}.")
    fixed = {**shapes, **{name: value.shape for name, value in given.items() if hasattr(value, "shape")}}
    implied = {want: got for it in inputs for want, got in zip(it.shape, fixed.get(it.name, ()), strict=False)}
    known = {**{symbol: implied.get(symbol, 1) for symbol in symbols}, **sizes}
    rng = np.random.default_rng(seed)
    wanted = [it for it in inputs if it.name not in given and not it.type.startswith("optional(")]
    shaped = (replace(it, shape=list(shapes[it.name]), ranked=True) if it.name in shapes else it for it in wanted)
    return {**given, **{it.name: _random_feed(it, known, rng) for it in shaped}}


def _random_feed(declared: ValueInfo, sizes: Mapping[str, int], rng: np.random.Generator) -> Array:
    if declared.dtype is None or "seq(" in declared.type:
        raise InputError(f"the input {declared.name!r} is a {declared.type}, which cannot be made up. Give its value.")
    require(declared.ranked, f"the model states no shape for the input {declared.name!r}. Give its shape or value.")
    shape = [sizes[size] if isinstance(size, str) else 1 if size is None else size for size in declared.shape]
    return np.asarray(_random(declared.dtype, shape, rng), declared.dtype.numpy)


def _random(dtype: DType, shape: Sequence[int], rng: np.random.Generator) -> Array:
    if dtype.kind == "float":
        return rng.standard_normal(shape, np.float32)
    if dtype.kind != "bool" and dtype.bits <= 8:
        return rng.integers(*dtype.bounds, shape, endpoint=True)
    # Wider integers are indices, masks and lengths. Zeros and ones suit all three, unless there are only zeros.
    bits = rng.integers(0, 2, shape)
    bits.flat[:1] = 1
    return bits
