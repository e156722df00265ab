"""Conversion between element types. Storing an element already rounds or wraps it to its width."""

import numpy as np

from ..dtypes import Array, DType, bool_, dtype_of, float32, float64, uint8, uint32
from ..errors import require
from ..tensor import Tensor, constant
from .arithmetic import clip
from .pointwise import pointwise

OCTAVES = dtype_of("float8_e8m0fnu")
_LARGEST = {"float8_e4m3fn": 448, "float8_e4m3fnuz": 240, "float8_e5m2": 57344, "float8_e5m2fnuz": 57344}
_NUDGES = {"down": 0, "nearest": 0x400000, "up": 0x7FFFFF}


def conversion(source: DType, target: DType) -> str:
    """The WGSL expression that turns {0} from `source.wgsl` into `target.wgsl`."""
    signed = "signed_" if source.kind == "int" else ""
    match source.wgsl, target.wgsl:
        case same, other if same == other:
            return "{0}"
        case "f32", "bool":
            return "magnitude({0}) != 0u"
        case "vec2u", "bool":
            return "any({0} != vec2u())"
        case "vec2u", "f32":
            return signed + "float_from64({0})"
        case "vec2u", narrow:
            return narrow + "({0}.x)"
        case "f32", "vec2u":
            return "float_to64({0})"
        case "i32", "vec2u":
            return "sign_extend64({0})"
        case _, "vec2u":
            return "vec2u(u32({0}), 0u)"
        case "u32", "f32" if source.bits == 32:
            return "float_from32({0})"
        case "f32", whole if target.bits < 8:
            return f"{whole}(truncate_within({{0}}, {target.bounds[0]}, {target.bounds[1]}))"
        case "f32", "u32" if target.bits < 32:
            return "u32(i32({0}))"  # negative values wrap, as they do on a CPU
        case _:
            return target.wgsl + "({0})"


def _round_to_odd(value: Array) -> Array:
    """float64 as float32, such that rounding again to a narrower float is the same as rounding once."""
    nearest = value.astype(np.float32)
    toward_zero = nearest.view(np.uint32) - (np.abs(nearest) > np.abs(value))
    return np.asarray(toward_zero | (nearest != value), np.uint32).view(np.float32)


def _before_narrowing(x: Tensor) -> Tensor:
    return pointwise(None, x, dtype=float32, host=_round_to_odd) if x.dtype is float64 else cast(x, float32)


def cast(x: Tensor, dtype: DType) -> Tensor:
    if x.dtype is dtype:
        return x
    if x.dtype is float64 and not dtype.native:
        return cast(_before_narrowing(x), dtype)
    if dtype is float64 and not x.dtype.native:
        return cast(cast(x, x.dtype.widened), dtype)
    return pointwise(conversion(x.dtype, dtype), x, dtype=dtype, host=lambda value: value)


def convert(x: Tensor, dtype: DType, *, saturate: bool, round_mode: str = "up") -> Tensor:
    """`cast`, with the choices that ONNX offers for the 8-bit floats."""
    if dtype is OCTAVES:
        require(round_mode in _NUDGES, f"round_mode must be 'up', 'down' or 'nearest', not {round_mode!r}")
        choices = constant(_NUDGES[round_mode], uint32), constant(saturate, bool_)
        return pointwise("round_to_octave({0}, {1}, {2})", _before_narrowing(x), *choices, dtype=uint8).view(dtype)
    if saturate and (largest := _LARGEST.get(dtype.name)):
        x = clip(_before_narrowing(x), -largest, largest)
    return cast(x, dtype)
