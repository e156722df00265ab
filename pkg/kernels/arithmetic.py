"""The formulas that operators are composed from. `Tensor`'s Python operators call them too."""

from dataclasses import replace

import numpy as np

from ..dtypes import Array, bool_
from ..tensor import Tensor
from .pointwise import Formula, Operand, as_tensors, pointwise


def _quotient(a: Array, b: Array) -> Array:
    """Integers divide toward zero, as in C."""
    return np.asarray(a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b)


add = Formula(np.add, "{0} + {1}", any64="add64({0}, {1})")
subtract = Formula(np.subtract, "{0} - {1}", any64="subtract64({0}, {1})")
multiply = Formula(np.multiply, "{0} * {1}", any64="multiply64({0}, {1})")
divide = Formula(
    _quotient,
    floats="exact_divide({0}, {1})",
    signed="signed_divide32({0}, {1})",
    unsigned="divide32({0}, {1})",
    signed64="signed_divide64({0}, {1})",
    unsigned64="divide64({0}, {1}).quotient",
)
remainder = Formula(  # with the sign of the dividend
    np.fmod,
    floats="exact_remainder({0}, {1})",
    signed="signed_remainder32({0}, {1})",
    unsigned="{0} % {1}",
    signed64="signed_remainder64({0}, {1})",
    unsigned64="divide64({0}, {1}).remainder",
)
modulo = replace(  # with the sign of the divisor
    remainder,
    host=np.mod,
    floats="exact_modulo({0}, {1})",
    signed="signed_modulo32({0}, {1})",
    signed64="signed_modulo64({0}, {1})",
)
negate = Formula(np.negative, floats="flip_sign({0})", signed="-{0}", unsigned="0u - {0}", any64="negate64({0})")
# Unlike `multiply`, this keeps subnormals, and no backend can fuse it with an addition.
exact_multiply = Formula(np.multiply, floats="exact_multiply({0}, {1})")

maximum = Formula(
    np.maximum,
    "max({0}, {1})",
    floats="float_max({0}, {1})",
    bools="{0} || {1}",
    signed64="select({0}, {1}, signed_less64({0}, {1}))",
    unsigned64="select({0}, {1}, less64({0}, {1}))",
)
minimum = Formula(
    np.minimum,
    "min({0}, {1})",
    floats="float_min({0}, {1})",
    bools="{0} && {1}",
    signed64="select({0}, {1}, signed_less64({1}, {0}))",
    unsigned64="select({0}, {1}, less64({1}, {0}))",
)

equal = Formula(np.equal, "{0} == {1}", floats="float_equal({0}, {1})", any64="all({0} == {1})", result=bool_)
less = Formula(
    np.less,
    "({0} < {1})",
    floats="float_less({0}, {1})",
    signed64="signed_less64({0}, {1})",
    unsigned64="less64({0}, {1})",
    result=bool_,
)
less_or_equal = Formula(
    np.less_equal,
    "{0} <= {1}",
    floats="float_less({0}, {1}) || float_equal({0}, {1})",
    signed64="!signed_less64({1}, {0})",
    unsigned64="!less64({1}, {0})",
    result=bool_,
)

bitwise_and = Formula(np.bitwise_and, "{0} & {1}", bools="{0} && {1}", any64="{0} & {1}")
bitwise_or = Formula(np.bitwise_or, "{0} | {1}", bools="{0} || {1}", any64="{0} | {1}")
bitwise_xor = Formula(np.bitwise_xor, "{0} ^ {1}", bools="{0} != {1}", any64="{0} ^ {1}")
invert = Formula(np.invert, "~{0}", bools="!{0}", any64="~{0}")

# A count that is negative, or not below the width, shifts every bit out.
shift_left = Formula(
    np.left_shift,
    signed="select(0, {0} << u32({1}), u32({1}) < 32u)",
    unsigned="select(0u, {0} << {1}, {1} < 32u)",
    any64="push_left64({0}, {1})",
)
shift_right = Formula(
    np.right_shift,
    signed="{0} >> min(u32({1}), 31u)",
    unsigned="select(0u, {0} >> {1}, {1} < 32u)",
    signed64="signed_push_right64({0}, {1})",
    unsigned64="push_right64({0}, {1})",
)


def where(condition: Tensor, if_true: Operand, if_false: Operand) -> Tensor:
    """Choose between two values, bit for bit."""
    choices = as_tensors([if_true, if_false])
    dtype = choices[not isinstance(if_true, Tensor)].dtype
    bits = [choice.astype(dtype).raw for choice in choices]
    return pointwise("select({2}, {1}, {0})", condition, *bits, dtype=dtype.raw, host=np.where).view(dtype)


def clip(x: Tensor, low: Operand | None, high: Operand | None) -> Tensor:
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)
