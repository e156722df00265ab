"""Sequences, which are lists of tensors, and optionals, which are a value or None. Neither costs a kernel."""

from itertools import accumulate, pairwise
from typing import Any

from ..dtypes import bool_, int64
from ..errors import require
from ..kernels.joining import concatenate
from ..layout import axis_of
from ..limits import check_items
from ..tensor import Tensor, Value, constant
from .arguments import scalar
from .registry import operator


def _position(position: Tensor, length: int, *, past_the_end: bool = False) -> int:
    (index,) = scalar(position, "the position").ints()
    require(-length <= index < length + past_the_end, f"position {index} is out of range for {length} tensors")
    return index + length if index < 0 else index


@operator()
def SequenceEmpty(*, dtype: int = 1) -> list[Tensor]:
    """A sequence with no tensors."""
    return []


@operator()
def SequenceConstruct(*inputs: Tensor) -> list[Tensor]:
    """A sequence of the inputs."""
    return list(inputs)


@operator()
def SequenceLength(input_sequence: list[Tensor]) -> Tensor:
    """The number of tensors in a sequence."""
    return constant(len(input_sequence), int64)


@operator()
def SequenceAt(input_sequence: list[Tensor], position: Tensor) -> Tensor:
    """One tensor of a sequence."""
    return input_sequence[_position(position, len(input_sequence))]


@operator()
def SequenceInsert(input_sequence: list[Tensor], tensor: Tensor, position: Tensor | None = None) -> list[Tensor]:
    """A sequence with one more tensor, at the end by default."""
    require(all(item.dtype is tensor.dtype for item in input_sequence[:1]), f"the sequence is not of {tensor.dtype}")
    at = len(input_sequence) if position is None else _position(position, len(input_sequence), past_the_end=True)
    return [*input_sequence[:at], tensor, *input_sequence[at:]]


@operator()
def SequenceErase(input_sequence: list[Tensor], position: Tensor | None = None) -> list[Tensor]:
    """A sequence without one of its tensors, the last by default."""
    at = _position(constant(-1) if position is None else position, len(input_sequence))
    return input_sequence[:at] + input_sequence[at + 1 :]


@operator()
def SplitToSequence(input: Tensor, split: Tensor | None = None, *, axis: int = 0, keepdims: int = 1) -> list[Tensor]:
    """The pieces of a tensor along an axis: of the listed sizes, of one size, or of size 1."""
    axis = axis_of(axis, input.ndim)
    before, length = (slice(None),) * axis, input.shape[axis]
    if split is None and not keepdims:
        check_items(length, "pieces")
        return [input[*before, index] for index in range(length)]
    sizes = [1] if split is None else split.ints()
    if split is None or split.ndim == 0:
        require(sizes[0] > 0, f"pieces cannot have the size {sizes[0]}")
        check_items(length // sizes[0], "pieces")
        edges = [*range(0, length, sizes[0]), length]
    else:
        require(sum(sizes) == length and min(sizes, default=0) >= 0, f"the sizes {sizes} do not add up to {length}")
        edges = list(accumulate(sizes, initial=0))
    return [input[*before, start:end] for start, end in pairwise(edges)]


def stack(tensors: list[Tensor], axis: int) -> Tensor:
    return concatenate([tensor[None].moveaxis(0, axis) for tensor in tensors], axis)


@operator()
def ConcatFromSequence(input_sequence: list[Tensor], *, axis: int, new_axis: int = 0) -> Tensor:
    """The tensors of a sequence joined along an axis, which may be a new one."""
    return stack(input_sequence, axis) if new_axis else concatenate(input_sequence, axis)


@operator()
def Optional(input: Value = None, *, type: Any = None) -> Value:
    """An optional with the input as its value, or an absent one."""
    return input


@operator()
def OptionalHasElement(input: Value = None) -> Tensor:
    """Whether an optional has a value."""
    return constant(input is not None, bool_)


@operator()
def OptionalGetElement(input: Value) -> Value:
    """The value of an optional."""
    require(input is not None, "the optional has no value")
    return input
