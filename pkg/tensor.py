"""The tensor, for users and for operators."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib import import_module
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .device.waiting import block
from .dtypes import Array, DType, DTypeLike, dtype_of, float64, to_bytes
from .errors import require
from .layout import Index, Layout, Shape, axes_of, axis_of, ceil_div
from .limits import MAX_ELEMENTS, check_host_size, check_items, check_shape
from .runtime.storage import HOST_LIMIT, Storage

T = TypeVar("T")

# While a node is recorded, the values that it has asked for so far.
answers: ContextVar[Iterator[Array] | None] = ContextVar("answers", default=None)


class NeedsValue(Exception):  # noqa: N818 - a request, not an error
    """Ends the plan being recorded. The node is called again once `tensor` has been computed and read."""

    def __init__(self, tensor: "Tensor") -> None:
        self.tensor = tensor


class Tensor:
    """An immutable array on the GPU.

    Reshapes, transposes, slices and broadcasts share storage. Arithmetic is recorded, and runs when a result is read.
    """

    __slots__ = ("dtype", "layout", "storage")
    __array_ufunc__ = None  # so that `array + tensor` comes here

    dtype: DType
    layout: Layout
    storage: Storage

    def __init__(self, data: ArrayLike, dtype: DTypeLike | None = None) -> None:
        """Copy `data`. With `dtype`, convert it, also to a type that NumPy lacks, such as "int4" or "bfloat16"."""
        array = as_array(data, None if dtype is None else dtype_of(dtype)).copy()
        tensor = wrap(array) if dtype is None else wrap(array).astype(dtype)
        self.storage, self.dtype, self.layout = tensor.storage, tensor.dtype, tensor.layout

    @staticmethod
    def of(storage: Storage, dtype: DType, layout: Layout) -> "Tensor":
        tensor = object.__new__(Tensor)
        tensor.storage, tensor.dtype, tensor.layout = storage, dtype, layout
        return tensor

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def ndim(self) -> int:
        return len(self.layout.shape)

    @property
    def size(self) -> int:
        return self.layout.size

    @property
    def nbytes(self) -> int:
        return ceil_div(self.size * self.dtype.bits, 8)

    def __len__(self) -> int:
        require(self.ndim, "a scalar tensor has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.value())

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape}, dtype={self.dtype})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What IPython and notebooks show."""
        from .printing import tensor_with_values

        printer.text(tensor_with_values(self))

    # Views

    def viewed(self, layout: Layout) -> "Tensor":
        return Tensor.of(self.storage, self.dtype, layout)

    def __getitem__(self, key: Index | tuple[Index, ...]) -> "Tensor":
        return self.viewed(self.layout.select(key if isinstance(key, tuple) else (key,)))

    def transpose(self, axes: Sequence[int]) -> "Tensor":
        require(len(axes) == self.ndim, f"the permutation {list(axes)} does not fit shape {self.shape}")
        return self.viewed(self.layout.pick(axes_of(axes, self.ndim)))

    def moveaxis(self, source: int, destination: int) -> "Tensor":
        axes = list(range(self.ndim))
        axes.insert(axis_of(destination, self.ndim), axes.pop(axis_of(source, self.ndim)))
        return self.transpose(axes)

    def broadcast_to(self, shape: Sequence[int]) -> "Tensor":
        return self.viewed(self.layout.broadcast(tuple(shape)))

    def reshape(self, shape: Sequence[int]) -> "Tensor":
        """One size may be -1. This copies only where strides cannot express the result."""
        rest = prod(size for size in shape if size != -1)
        sizes = tuple(self.size // rest if size == -1 and rest else size for size in shape)
        fits = prod(sizes) == self.size and min(sizes, default=0) >= 0 and list(shape).count(-1) <= 1
        require(fits, f"shape {self.shape} cannot be reshaped to {tuple(shape)}")
        if layout := self.layout.reshape(sizes):
            return self.viewed(layout)
        from .kernels.copying import regrouped

        return regrouped(self, sizes)

    def view(self, dtype: DType) -> "Tensor":
        """The same bits as another type of the same width."""
        require(dtype.bits == self.dtype.bits, f"{self.dtype} and {dtype} differ in width")
        return Tensor.of(self.storage, dtype, self.layout)

    @property
    def raw(self) -> "Tensor":
        """The bits as unsigned integers, which no backend alters on their way."""
        return self.view(self.dtype.raw)

    # Recorded work

    def contiguous(self) -> "Tensor":
        if self.layout.contiguous:
            return self
        from .kernels.copying import copy

        return copy(self)

    def astype(self, dtype: DTypeLike) -> "Tensor":
        from .kernels.casting import cast

        return cast(self, dtype_of(dtype))

    def exported(self) -> "Tensor":
        """In the form that NumPy can take: row-major, and of a type that it has."""
        return (self if self.dtype.native else self.astype(self.dtype.widened)).contiguous()

    def _apply(self, formula: str, *operands: "Tensor | float") -> "Tensor":
        from .kernels import arithmetic  # which is built on this class

        result: Tensor = getattr(arithmetic, formula)(*operands)
        return result

    def __add__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("add", self, other)

    def __sub__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Tensor":
        return self._apply("subtract", other, self)

    def __mul__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("multiply", self, other)

    def __truediv__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("divide", self, other)

    def __rtruediv__(self, other: float) -> "Tensor":
        return self._apply("divide", other, self)

    def __neg__(self) -> "Tensor":
        return self._apply("negate", self)

    def __lt__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("less", self, other)

    def __le__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("less_or_equal", self, other)

    def __gt__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("less", other, self)

    def __ge__(self, other: "Tensor | float") -> "Tensor":
        return self._apply("less_or_equal", other, self)

    def __and__(self, other: "Tensor | int") -> "Tensor":
        return self._apply("bitwise_and", self, other)

    def __or__(self, other: "Tensor | int") -> "Tensor":
        return self._apply("bitwise_or", self, other)

    def __invert__(self) -> "Tensor":
        return self._apply("invert", self)

    __radd__ = __add__
    __rmul__ = __mul__

    # Values on the host

    @property
    def known(self) -> Array | None:
        """The value, if it is the same in every run and the host has it."""
        if self.size == 0:
            return np.empty(self.shape, self.dtype.numpy)
        return self.on_host() if self.storage.static else None

    def on_host(self) -> Array | None:
        """A view of the storage's host copy, if there is one that NumPy can read."""
        if self.storage.host is None or not self.dtype.native:
            return None
        width = self.dtype.bits // 8
        strides = [stride * width for stride in self.layout.strides]
        return np.ndarray(self.shape, self.dtype.numpy, self.storage.host.data, self.layout.offset * width, strides)

    def value(self) -> Array:
        """For operators: the value on the host. Unless it is `known`, asking for it ends the current plan."""
        check_host_size(self.size)
        if (known := self.known) is not None:
            return known
        if (given := answers.get()) is None:
            return self.numpy()
        if (answer := next(given, None)) is None:
            raise NeedsValue(self.exported())
        return answer

    def ints(self) -> list[int]:
        """`value` as a flat list, for shapes and axes."""
        check_items(self.size, "sizes or axes")
        return [int(item) for item in self.value().reshape(-1)]

    async def numpy_async(self) -> Array:
        """A copy on the host. Types that NumPy lacks come widened to float32, int8 or uint8."""
        array: Array = await _transfer().to_numpy(self)
        return array

    def numpy(self) -> Array:
        """The blocking form of `numpy_async`."""
        return block(self.numpy_async(), "await tensor.numpy_async()")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        require(copy is not False, "a tensor on the GPU cannot become an array without a copy")
        return np.asarray(self.numpy(), dtype)


@cache
def _transfer() -> Any:
    """That module is built on this one, and importing it at each read would cost a tenth of a small one."""
    return import_module(".execution.transfer", __package__)


# What flows between nodes: a tensor, a sequence, or an absent optional.
Value = Tensor | list[Tensor] | None


def tensors_in(values: Iterable[Value]) -> Iterator[Tensor]:
    for value in values:
        if value is not None:
            yield from value if isinstance(value, list) else (value,)


def map_tensors(function: Callable[[Tensor], T], value: Value) -> T | list[T] | None:
    return [*map(function, value)] if isinstance(value, list) else None if value is None else function(value)


def as_array(value: ArrayLike, dtype: DType | None = None) -> Array:
    """Python's integers become int64 on every platform. Under Pyodide, NumPy would make them int32."""
    array = np.asarray(value, dtype.numpy if dtype else None)
    return array.astype(np.int64) if array.dtype.kind == "i" and not (dtype or hasattr(value, "dtype")) else array


_row_major = lru_cache(maxsize=1024)(Layout.dense)


def wrap(array: Array) -> Tensor:
    """An input of one run. A large array is borrowed until its upload, and must not change before that."""
    dtype = dtype_of(array.dtype)
    if array.size > MAX_ELEMENTS:
        check_shape(array.shape)
    data = to_bytes(array if array.nbytes > HOST_LIMIT else array.copy(), dtype)
    return Tensor.of(Storage(len(data), data), dtype, _row_major(array.shape))


def constant_from_bytes(data: Array, dtype: DType, layout: Layout) -> Tensor:
    static = len(data) <= HOST_LIMIT or dtype is float64
    return Tensor.of(Storage(len(data), data, constant=True, static=static), dtype, layout)


def constant(value: ArrayLike, dtype: DType | None = None) -> Tensor:
    """A value that is the same in every run of the plan being recorded."""
    array = as_array(value, dtype)
    own = dtype_of(array.dtype)
    tensor = constant_from_bytes(to_bytes(array, own), own, Layout.dense(array.shape))
    return tensor if dtype is None or dtype is own else tensor.astype(dtype)


def full(shape: Sequence[int], value: float, dtype: DType) -> Tensor:
    """One value broadcast to a shape, at no cost in memory."""
    return constant(value, dtype).broadcast_to(shape)


def empty(shape: Sequence[int], dtype: DType, order: Sequence[int] | None = None) -> Tensor:
    """A tensor for kernels to write. `order` lists its axes from outermost to innermost."""
    require(min(shape, default=0) >= 0, f"shape {tuple(shape)} has a negative size")
    layout = Layout.dense(shape, order)
    return Tensor.of(Storage(ceil_div(layout.size * dtype.bits, 8), constant=True), dtype, layout)
