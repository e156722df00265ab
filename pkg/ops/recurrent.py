"""Recurrent layers. The input's share of every step is one matrix product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from ..dtypes import float32, float64
from ..errors import UnsupportedError, require
from ..kernels.copying import pack
from ..kernels.joining import concatenate
from ..kernels.product import matmul
from ..kernels.quantization import dequantize
from ..kernels.recurrence import Cell, Kind, recur
from ..layout import Shape
from ..tensor import Tensor, full
from .activation import activate, parameter_count
from .quantization import DynamicQuantizeLinear
from .registry import MICROSOFT, operator

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
DEFAULT_ACTIVATIONS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}


def _check_shape(x: Tensor | None, shape: Shape, name: str) -> None:
    require(x is None or x.shape == shape, f"{name} must have the shape {shape}, not {None if x is None else x.shape}")


def _activations(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Callable[[Tensor], Tensor]]:
    """Each activation takes the next alpha and the next beta, if it has a use for them."""
    supplies = iter(alphas), iter(betas)
    taken = ([it for supply in supplies[: parameter_count(name)] for it in islice(supply, 1)] for name in names)
    return [partial(activate, name=name, parameters=numbers) for name, numbers in zip(names, taken, strict=True)]


@dataclass(frozen=True)
class Layer:
    cell: Cell
    x: Tensor  # [step, batch, input]
    hidden: int
    batch_first: bool

    @staticmethod
    def of(
        kind: Kind,
        X: Tensor,
        hidden: int,
        *,
        direction: str = "forward",
        hidden_size: int | None = None,
        layout: int = 0,
        activations: Sequence[str] = (),
        activation_alpha: Sequence[float] = (),
        activation_beta: Sequence[float] = (),
        clip: float | None = None,
        input_forget: int = 0,
        linear_before_reset: int = 0,
    ) -> "Layer":
        if X.dtype is float64:
            raise UnsupportedError("this is not implemented for float64")
        require(X.ndim == 3, f"X must have rank 3, not shape {X.shape}")
        require(hidden > 0 and hidden_size in (None, hidden), f"hidden_size is {hidden_size}, but R has {hidden} units")
        require(direction in ("forward", "reverse", "bidirectional"), f"there is no direction {direction!r}")
        directions, each = 1 + (direction == "bidirectional"), len(DEFAULT_ACTIVATIONS[kind])
        names = activations or DEFAULT_ACTIVATIONS[kind] * directions
        needed = directions * each
        require(len(names) in (needed, 2 * each), f"{needed} activations are needed, not {len(names)}")
        functions = _activations(names, activation_alpha, activation_beta)
        cell = Cell(
            kind,
            [functions[at * each : (at + 1) * each] for at in range(directions)],
            reverse=direction == "reverse",
            clip=clip,
            reset_first=kind == "GRU" and not linear_before_reset,
            coupled=bool(input_forget),
        )
        return Layer(cell, X.moveaxis(0, 1) if layout else X, hidden, bool(layout))

    @property
    def directions(self) -> int:
        return len(self.cell.activations)

    @property
    def columns(self) -> int:
        return GATES[self.cell.kind] * self.hidden

    def run(
        self,
        projected: Tensor,
        r: Tensor,
        bias: Tensor | None,
        lengths: Tensor | None,
        initial: Sequence[Tensor | None],
        extra: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """The outputs, from the projected input, [step, batch, direction, column], and r, [direction, unit, column]."""
        _check_shape(bias, (self.directions, 2 * self.columns), "B")
        _check_shape(lengths, self.x.shape[1:2], "sequence_lens")
        _check_shape(extra, (self.directions, 3 * self.hidden), "P")
        if bias is not None:
            of_input, of_state = bias[:, : self.columns], bias[:, self.columns :]
            if self.cell.kind == "GRU" and not self.cell.reset_first:  # the candidate's bias is reset with the product
                extra = of_state[:, 2 * self.hidden :]
                of_state = concatenate([of_state[:, : 2 * self.hidden], full(extra.shape, 0, bias.dtype)], 1)
            projected += of_input.astype(float32) + of_state.astype(float32)
        r = r.reshape((self.directions, self.hidden, GATES[self.cell.kind], self.hidden))
        dtype = self.x.dtype
        y, state = recur(
            self.cell, projected, r, self._state(initial), lengths, extra, dtype, batch_first=self.batch_first
        )
        last = [part.moveaxis(0, 1) if self.batch_first else part for part in state.astype(dtype)]
        return y.moveaxis(2, 0) if self.batch_first else y, *last

    def _state(self, initial: Sequence[Tensor | None]) -> Tensor:
        shape = self.directions, self.x.shape[1], self.hidden
        for part, name in zip(initial, ("initial_h", "initial_c"), strict=False):
            _check_shape(part, (shape[1], shape[0], shape[2]) if self.batch_first else shape, name)
        zeros = full((len(initial), *shape), 0, self.x.dtype)
        if all(part is None for part in initial):
            return zeros
        parts = (zeros[0] if it is None else it.moveaxis(0, 1) if self.batch_first else it for it in initial)
        return concatenate([part[None] for part in parts], 0)


def _float_layer(
    kind: Kind,
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None,
    lengths: Tensor | None,
    initial: Sequence[Tensor | None],
    P: Tensor | None = None,
    /,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    require(R.ndim == 3, f"R must have rank 3, not shape {R.shape}")
    layer = Layer.of(kind, X, R.shape[2], **attributes)
    directions, columns = layer.directions, layer.columns
    _check_shape(W, (directions, columns, X.shape[2]), "W")
    _check_shape(R, (directions, columns, layer.hidden), "R")
    projected = matmul(X, W.reshape((directions * columns, X.shape[2])).moveaxis(0, 1))
    projected = projected.reshape((*X.shape[:2], directions, columns))
    projected = projected.moveaxis(0, 1) if layer.batch_first else projected
    return layer.run(projected, pack(R, (0, 2, 1)).moveaxis(2, 1), B, lengths, initial, P)


@operator()
def RNN(
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None = None,
    sequence_lens: Tensor | None = None,
    initial_h: Tensor | None = None,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """A simple recurrent layer."""
    return _float_layer("RNN", X, W, R, B, sequence_lens, [initial_h], **attributes)


@operator()
def GRU(
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None = None,
    sequence_lens: Tensor | None = None,
    initial_h: Tensor | None = None,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """A layer of gated recurrent units."""
    return _float_layer("GRU", X, W, R, B, sequence_lens, [initial_h], **attributes)


@operator()
def LSTM(
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None = None,
    sequence_lens: Tensor | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    P: Tensor | None = None,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """A layer of long short-term memory."""
    return _float_layer("LSTM", X, W, R, B, sequence_lens, [initial_h, initial_c], P, **attributes)


def _by_column(x: Tensor, layer: Layer, name: str) -> Tensor:
    shapes = (layer.directions,), (layer.directions, layer.columns)
    require(x.shape in shapes, f"{name} must have the shape {shapes[0]} or {shapes[1]}, not {x.shape}")
    return x.reshape((layer.directions, -1))


@operator(domain=MICROSOFT)
def DynamicQuantizeLSTM(
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None,
    sequence_lens: Tensor | None,
    initial_h: Tensor | None,
    initial_c: Tensor | None,
    P: Tensor | None,
    W_scale: Tensor,
    W_zero_point: Tensor,
    R_scale: Tensor,
    R_zero_point: Tensor,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """LSTM with 8-bit weights. The input is quantized as a whole, and each sequence's state at every step."""
    require(R.ndim == 3, f"R must have rank 3, not shape {R.shape}")
    layer = Layer.of("LSTM", X, R.shape[1], **attributes)
    layer = replace(layer, cell=replace(layer.cell, quantized=True))
    _check_shape(W, (layer.directions, X.shape[2], layer.columns), "W")
    _check_shape(R, (layer.directions, layer.hidden, layer.columns), "R")
    steps, batch, size = X.shape
    codes, scale, zero = DynamicQuantizeLinear(X)
    sums = matmul(codes.reshape((steps * batch, size)), W, zero, _by_column(W_zero_point, layer, "W_zero_point"))
    sums = sums.reshape((layer.directions, steps, batch, layer.columns)).moveaxis(0, 2)
    projected = sums.astype(float32) * (scale * _by_column(W_scale, layer, "W_scale"))
    r_scale, r_zero = _by_column(R_scale, layer, "R_scale"), _by_column(R_zero_point, layer, "R_zero_point")
    r = dequantize(R, r_scale[:, None], r_zero[:, None])
    return layer.run(projected, r, B, sequence_lens, [initial_h, initial_c], P)
