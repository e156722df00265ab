"""Trades a dispatch for a little arithmetic: a cheap step on a small tensor is repeated wherever that is broadcast."""

from ..layout import Layout
from ..tensor import Tensor
from .steps import Map

CHEAP = ("{0} + {1}", "{0} - {1}", "{0} * {1}")


def _can_be_fused_after(x: Tensor) -> bool:
    results = [] if x.storage.constant else [step.result for step in x.storage.writers if step.result is not None]
    return x.layout.contiguous and any(it.storage is x.storage and it.size == x.size for it in results)


def as_broadcast_step(x: Tensor) -> tuple[str, list[Tensor]] | None:
    """If `x` broadcasts a cheap step that would take a kernel of its own: its formula, and operands of `x`'s shape."""
    if x.storage.constant or len(x.storage.writers) != 1 or not x.layout.repeats:
        return None
    (step,) = x.storage.writers
    if not isinstance(step, Map) or step.formula not in CHEAP or any(map(_can_be_fused_after, step.reads.values())):
        return None
    axes = [axis for axis in x.layout.order if x.layout.strides[axis]]
    distinct = x.layout.pick(axes)
    if not (distinct.contiguous and distinct.size == step.result.size and x.dtype is step.result.dtype):
        return None
    operands = []
    for read in step.reads.values():
        if (layout := read.layout.reshape(distinct.shape)) is None:
            return None
        strides = dict(zip(axes, layout.strides, strict=True))
        operands.append(read.viewed(Layout(x.shape, tuple(strides.get(at, 0) for at in range(x.ndim)), layout.offset)))
    return step.formula, operands
