"""Conversion between element types. Storing an element already rounds or wraps it to its width."""

from ..dtypes import DType, float64
from ..tensor import Tensor
from .pointwise import pointwise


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
        case "f32", "u32" if target.bits < 32:
            return "u32(i32({0}))"  # negative values wrap, as they do on a CPU
        case _:
            return target.wgsl + "({0})"


def cast(x: Tensor, dtype: DType) -> Tensor:
    if x.dtype is dtype:
        return x
    if float64 in (x.dtype, dtype) and not (x.dtype.native and dtype.native):
        return cast(cast(x, (dtype if x.dtype is float64 else x.dtype).widened), dtype)
    return pointwise(conversion(x.dtype, dtype), x, dtype=dtype, host=lambda value: value)
