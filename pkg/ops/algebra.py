"""Einsum and Det."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from ..errors import require
from ..kernels.elimination import determinants
from ..kernels.product import matmul
from ..kernels.reduction import SUM, reduce
from ..layout import Layout
from ..tensor import Tensor
from .registry import operator

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"
_EQUATION = re.compile(rf"{_TERM}(,{_TERM})*(->{_TERM})?")
_FIRST_UNNAMED = 0x100  # the code point from which the axes of an ellipsis take their labels


class Factor(NamedTuple):
    """A tensor with a distinct label for each axis."""

    labels: str
    tensor: Tensor

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.labels, self.tensor.shape, strict=True))

    def arranged(self, labels: Sequence[str]) -> Tensor:
        """With its axes in this order, and size 1 for those that it lacks."""
        own = self.tensor.transpose([self.labels.index(label) for label in labels if label in self.labels])
        return own[tuple(slice(None) if label in self.labels else None for label in labels)]

    def summed_to(self, needed: Collection[str]) -> "Factor":
        axes = [axis for axis, label in enumerate(self.labels) if label not in needed]
        return Factor(_among(self.labels, needed), reduce(SUM, self.tensor, axes)) if axes else self


def _among(labels: str, chosen: Collection[str]) -> str:
    return "".join(label for label in dict.fromkeys(labels) if label in chosen)


def _unnamed(count: int) -> str:
    """Labels for the axes of an ellipsis, which line up from the right."""
    return "".join(chr(_FIRST_UNNAMED + at) for at in reversed(range(count)))


def _parse(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """A label for each axis of each input, and of the output."""
    text = "".join(equation.split())
    require(_EQUATION.fullmatch(text), f"the equation {equation!r} is malformed")
    left, arrow, right = text.partition("->")
    written = left.split(",")
    require(len(written) == len(ranks), f"the equation {equation!r} has {len(written)} terms for {len(ranks)} inputs")
    hidden = [rank - len(term) + 3 if "..." in term else 0 for term, rank in zip(written, ranks, strict=True)]
    terms = [term.replace("...", _unnamed(count)) for term, count in zip(written, hidden, strict=True)]
    require(list(map(len, terms)) == list(ranks), f"the equation {equation!r} does not fit inputs of ranks {ranks}")
    once = sorted(label for label, count in Counter(left).items() if count == 1 and label.isalpha())
    output = (right if arrow else "..." + "".join(once)).replace("...", _unnamed(max(hidden)))
    require(_among(output, "".join(terms)) == output, f"the output of {equation!r} repeats a label or has a new one")
    return terms, output


def _factor(term: str, x: Tensor) -> Factor:
    """A view in which repeated labels are diagonals, and axes of size 1 are left out, so that they broadcast."""
    sizes: dict[str, int] = {}
    strides: Counter[str] = Counter()
    for label, size, stride in zip(term, x.shape, x.layout.strides, strict=True):
        require(sizes.setdefault(label, size) == size, f"a diagonal of shape {x.shape} has axes of different sizes")
        strides[label] += stride
    labels = [label for label, size in sizes.items() if size != 1]
    layout = Layout(tuple(sizes[it] for it in labels), tuple(strides[it] for it in labels), x.layout.offset)
    return Factor("".join(labels), x.viewed(layout))


def _contract(a: Factor, b: Factor, needed: Collection[str]) -> Factor:
    """The product, summed over the labels that are not `needed`."""
    a, b = a.summed_to({*needed, *b.labels}), b.summed_to({*needed, *a.labels})
    shared, sizes = _among(a.labels, b.labels), a.sizes | b.sizes
    batch = _among(shared, needed)
    inner, rows, columns = (
        _among(it, set(it) - set(less)) for it, less in ((shared, batch), (a.labels, shared), (b.labels, shared))
    )
    labels, dtype = batch + rows + columns, a.tensor.dtype.computed
    if not inner:
        return Factor(labels, a.arranged(labels).astype(dtype) * b.arranged(labels).astype(dtype))

    def matrices(x: Factor, *groups: str) -> Tensor:
        tensor = x.arranged(batch + "".join(groups))
        return tensor.reshape([prod(sizes[label] for label in group) for group in (*batch, *groups)])

    y = matmul(matrices(a, rows, inner), matrices(b, inner, columns))
    return Factor(labels, y.reshape([sizes[label] for label in labels]))


@operator()
def Einsum(*Inputs: Tensor, equation: str) -> Tensor:
    """Sums of products in Einstein's notation, as matrix products of pairs, the smallest result first."""
    terms, output = _parse(equation, [x.ndim for x in Inputs])
    factors = [_factor(term, x) for term, x in zip(terms, Inputs, strict=True)]
    sizes: dict[str, int] = {}
    for label, size in (item for factor in factors for item in factor.sizes.items()):
        require(sizes.setdefault(label, size) == size, f"in {equation!r}, one axis has sizes {sizes[label]} and {size}")

    def needed_after(pair: tuple[int, int]) -> str:
        others = "".join(factor.labels for at, factor in enumerate(factors) if at not in pair)
        return _among(factors[pair[0]].labels + factors[pair[1]].labels, output + others)

    while len(factors) > 1:
        pair = min(combinations(range(len(factors)), 2), key=lambda it: prod(map(sizes.__getitem__, needed_after(it))))
        needed = needed_after(pair)
        b, a = factors.pop(pair[1]), factors.pop(pair[0])
        factors.append(_contract(a, b, needed))
    return factors[0].summed_to(output).arranged(output).astype(Inputs[0].dtype)


@operator()
def Det(X: Tensor) -> Tensor:
    """The determinant of each square matrix, by elimination with partial pivoting."""
    require(X.ndim >= 2 and X.shape[-1] == X.shape[-2], f"shape {X.shape} does not hold square matrices")
    batch = X.shape[:-2]
    return determinants(X.reshape((prod(batch), *X.shape[-2:]))).astype(X.dtype).reshape(batch)
