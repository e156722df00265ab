"""The steps of a recurrent layer, many in each dispatch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..dtypes import DType, float32
from ..errors import UnsupportedError
from ..layout import ceil_div, round_up
from ..runtime.gpu import gpu
from ..tensor import Tensor, empty
from .inlining import inline
from .launching import launch
from .loops import MAX_LOOPS

MAX_WHOLE = 512  # the most hidden units that one workgroup carries through many steps
SLICE = 64  # hidden units of one workgroup in a wider layer
WORKGROUP_FLOATS = 4096
UNROLLED = 8

Kind = Literal["RNN", "GRU", "LSTM"]


@dataclass(frozen=True)
class Cell:
    kind: Kind
    activations: Sequence[Sequence[Callable[[Tensor], Tensor]]]  # for each direction
    reverse: bool  # whether the first direction runs backward
    clip: float | None = None
    reset_first: bool = False  # whether a GRU resets its state before the product, and not after
    coupled: bool = False  # whether an LSTM forgets as much as it admits
    quantized: bool = False  # whether the state is rounded to 8 bits for the product


def recur(
    cell: Cell,
    x: Tensor,
    r: Tensor,
    state: Tensor,
    lengths: Tensor | None,
    extra: Tensor | None,
    dtype: DType,
    *,
    batch_first: bool,
) -> tuple[Tensor, Tensor]:
    """Every hidden state, as [step, direction, batch, unit] in `dtype`, and the last `state` in float32.

    Args:
        cell: What a step computes.
        x: [step, batch, direction, gate * unit], the input's share of the gates, with the biases.
        r: [direction, unit, gate, unit], the recurrent weights, best with the last axis innermost.
        state: [1 or 2, direction, batch, unit], the hidden state and then an LSTM's cell.
        lengths: The steps of each sequence.
        extra: For each direction, an LSTM's peepholes or the bias that a GRU adds before its reset.
        dtype: The type of the first result.
        batch_first: Whether to store the first result with the batch outermost.
    """
    (steps, batch, directions, _), (_, hidden, gates, _) = x.shape, r.shape
    span = hidden if hidden <= MAX_WHOLE else SLICE
    if hidden * (1 + cell.reset_first + cell.quantized) + (gates + 1) * span > WORKGROUP_FLOATS:
        raise UnsupportedError(f"the state of {hidden} hidden units does not fit in workgroup memory")
    columns, slices = gates * ceil_div(span, 4), ceil_div(hidden, span)
    threads = min(gpu().schedule.recurrence, round_up(max(columns, span), 32))
    products = ceil_div(columns + cell.reset_first * hidden // 4, threads) + 1
    loops = products * (hidden // UNROLLED + 8) + 4 * ceil_div(hidden, threads) + cell.quantized * hidden
    together = max(MAX_LOOPS // loops, 1) if slices == 1 else 1

    # Exporters merge the directions of a step into one axis next, which this order makes free.
    history = empty((steps, directions, batch, hidden), dtype, (2, 0, 1, 3) if batch_first else (0, 2, 1, 3))
    activations = [[inline(function) for function in functions] for functions in cell.activations]
    for first in range(0, steps, together):
        before, state = state, empty(state.shape, float32)
        launch(
            "recurrent",
            groups=batch * directions * slices,
            threads=threads,
            reads={"x": x, "r": r, "before": before, "lengths": lengths, "extra": extra},
            writes={"history": history, "after": state},
            uniforms={
                "first": first,
                "end": min(first + together, steps),
                "slices": slices,
                "clip": float(cell.clip or 0),
            },
            fault=None if lengths is None else f"sequence_lens must lie between 0 and {steps}",
            work=min(together, steps - first) * batch * r.size,
            kind=cell.kind,
            span=span,
            unrolled=UNROLLED,
            activations=activations,
            reverse=cell.reverse,
            clipped=cell.clip is not None,
            reset_first=cell.reset_first,
            coupled=cell.coupled,
            quantized=cell.quantized,
        )
    return history, state
