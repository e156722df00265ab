"""ONNX's element types: how each is stored, computed in WGSL, and shown to NumPy."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .errors import UnsupportedError

Array = NDArray[Any]


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """An element type. It compares equal to the NumPy dtype and to the string of the same name."""

    name: str
    code: int  # in TensorProto.DataType
    bits: int  # as stored
    kind: Literal["float", "int", "uint", "bool"]
    native: bool = True  # whether NumPy has it

    @property
    def onnx_name(self) -> str:
        return _ONNX_NAMES.get(self.name, self.name.replace("_", ""))

    @property
    def wgsl(self) -> str:
        """The WGSL type that holds one element during arithmetic. 64-bit values are (low word, high word)."""
        return "vec2u" if self.bits == 64 else {"float": "f32", "int": "i32", "uint": "u32", "bool": "bool"}[self.kind]

    @property
    def wgsl4(self) -> str:
        """The WGSL type that holds four elements."""
        return "array<vec2u, 4>" if self.bits == 64 else f"vec4<{self.wgsl}>"

    @property
    def computed(self) -> "DType":
        """The type in which sums and long formulas over this type are worked out."""
        return self if self.bits == 64 else {"float": float32, "int": int32, "uint": uint32, "bool": self}[self.kind]

    @property
    def raw(self) -> "DType":
        """The unsigned type of the same width, as which data moves untouched."""
        return dtype_of(f"uint{self.bits}")

    @property
    def widened(self) -> "DType":
        """The smallest type of NumPy's own that holds every value of this one."""
        return self if self.native else {"float": float32, "int": int8, "uint": uint8}[self.kind]

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(self.widened.name)

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and greatest value of an integer type."""
        least = -(1 << self.bits - 1) if self.kind == "int" else 0
        return least, least + (1 << self.bits) - 1

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType):
            return self is other
        return isinstance(other, str | np.dtype | type) and self.name == _name_of(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype_of, (self.name,)


DTypeLike = DType | int | str | np.dtype[Any] | type

ALL = (
    float32 := DType("float32", 1, 32, "float"),
    uint8 := DType("uint8", 2, 8, "uint"),
    int8 := DType("int8", 3, 8, "int"),
    uint16 := DType("uint16", 4, 16, "uint"),
    int16 := DType("int16", 5, 16, "int"),
    int32 := DType("int32", 6, 32, "int"),
    int64 := DType("int64", 7, 64, "int"),
    bool_ := DType("bool", 9, 8, "bool"),
    float16 := DType("float16", 10, 16, "float"),
    float64 := DType("float64", 11, 64, "float"),
    uint32 := DType("uint32", 12, 32, "uint"),
    uint64 := DType("uint64", 13, 64, "uint"),
    bfloat16 := DType("bfloat16", 16, 16, "float", native=False),
    DType("float8_e4m3fn", 17, 8, "float", native=False),
    DType("float8_e4m3fnuz", 18, 8, "float", native=False),
    DType("float8_e5m2", 19, 8, "float", native=False),
    DType("float8_e5m2fnuz", 20, 8, "float", native=False),
    uint4 := DType("uint4", 21, 4, "uint", native=False),
    int4 := DType("int4", 22, 4, "int", native=False),
    DType("float4_e2m1fn", 23, 4, "float", native=False),
    DType("float8_e8m0fnu", 24, 8, "float", native=False),
    DType("uint2", 25, 2, "uint", native=False),
    DType("int2", 26, 2, "int", native=False),
    # Six bits do not divide a word, so these two take a byte each.
    DType("float6_e2m3fn", 27, 8, "float", native=False),
    DType("float6_e3m2fn", 28, 8, "float", native=False),
)
_KNOWN: dict[object, DType] = {key: dtype for dtype in ALL for key in (dtype.name, dtype.code)}
_ONNX_NAMES = {
    "float32": "float",
    "float64": "double",
    "float4_e2m1fn": "float4e2m1",
    "float6_e2m3fn": "float6e2m3",
    "float6_e3m2fn": "float6e3m2",
    "float8_e8m0fnu": "float8e8m0",
}
_REFUSED_CODES = {0: "undefined", 8: "string", 14: "complex64", 15: "complex128"}


@cache
def _name_of(dtype: str | np.dtype[Any] | type) -> str:
    return dtype if isinstance(dtype, str) else np.dtype(dtype).name


def dtype_of(dtype: DTypeLike) -> DType:
    """The element type with this ONNX code, name or NumPy dtype."""
    if isinstance(dtype, DType):
        return dtype
    key = _REFUSED_CODES.get(dtype, dtype) if isinstance(dtype, int) else _name_of(dtype)
    if key not in _KNOWN:
        raise UnsupportedError(f"the element type {key} is not supported")
    return _KNOWN[key]


def to_bytes(array: Array, dtype: DType) -> Array:
    """The elements in row-major order at their stored width, without a copy where the array is that already."""
    native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    stored = native.ravel().view(np.uint8)
    if dtype.bits >= 8:
        return stored
    return np.packbits(np.unpackbits(stored[:, None], axis=1, count=dtype.bits, bitorder="little"), bitorder="little")
