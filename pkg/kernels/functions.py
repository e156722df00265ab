"""Elementary functions. Each is good to a few ULP in float32, and treats NaN, infinities and zeros as C does."""

import math

import numpy as np

from ..dtypes import Array, bool_
from .pointwise import Formula

_erf = np.vectorize(math.erf, otypes=[np.float64])


def _sigmoid(x: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -x.astype(np.float64))))


def _tanh_gelu(x: Array) -> Array:
    return x * _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))


def _whole_power(base: Array, exponent: Array) -> Array:
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, base ** np.where(exponent < 0, exponent & 1, exponent))


exp = Formula(np.exp, floats="safe_exp({0})")
expm1 = Formula(np.expm1, floats="expm1({0})")
log = Formula(np.log, floats="safe_log({0})")
log1p = Formula(np.log1p, floats="log1p({0})")
sqrt = Formula(np.sqrt, floats="safe_sqrt({0})")
rsqrt = Formula(lambda x: 1 / np.sqrt(x), floats="safe_rsqrt({0})")
power = Formula(np.power, floats="safe_pow({0}, {1})")
whole_power = Formula(_whole_power, signed64="power64({0}, {1})")

sigmoid = Formula(_sigmoid, floats="sigmoid({0})")
softplus = Formula(lambda x: np.logaddexp(x, 0), floats="softplus({0})")
erf = Formula(_erf, floats="erf({0})")
gelu = Formula(lambda x: 0.5 * x * (1 + _erf(x / math.sqrt(2))), floats="gelu({0})")
tanh_gelu = Formula(_tanh_gelu, floats="tanh_gelu({0})")

sin = Formula(np.sin, floats="safe_sin({0})")
cos = Formula(np.cos, floats="safe_cos({0})")
tan = Formula(np.tan, floats="safe_tan({0})")
asin = Formula(np.arcsin, floats="safe_asin({0})")
acos = Formula(np.arccos, floats="safe_acos({0})")
atan = Formula(np.arctan, floats="safe_atan({0})")

sinh = Formula(np.sinh, floats="safe_sinh({0})")
cosh = Formula(np.cosh, floats="safe_cosh({0})")
tanh = Formula(np.tanh, floats="safe_tanh({0})")
asinh = Formula(np.arcsinh, floats="safe_asinh({0})")
acosh = Formula(np.arccosh, floats="safe_acosh({0})")
atanh = Formula(np.arctanh, floats="safe_atanh({0})")

absolute = Formula(np.abs, "abs({0})", floats="from_bits(magnitude({0}))", signed64="abs64({0})", unsigned64="{0}")
floor = Formula(np.floor, floats="safe_floor({0})")
ceil = Formula(np.ceil, floats="flip_sign(safe_floor(flip_sign({0})))")
nearest = Formula(np.rint, floats="keep_nan(with_sign_of(round({0}), {0}), {0})")
sign = Formula(
    np.sign,
    floats="keep_nan(f32(sign(float_rank({0}))), {0})",
    signed="sign({0})",
    unsigned="min({0}, 1u)",
    signed64="sign_extend64(select(i32(any({0} != vec2u())), -1, is_negative64({0})))",
    unsigned64="vec2(u32(any({0} != vec2u())), 0u)",
)
is_nan = Formula(np.isnan, floats="is_nan({0})", result=bool_)
