"""Arithmetic, comparison and logic on each element, with broadcasting. Most operators are one row of a table."""

from collections.abc import Callable
from functools import reduce
from math import inf

from ..dtypes import bool_, dtype_of, float32, float64, int64
from ..errors import require
from ..kernels import arithmetic, functions
from ..kernels.arithmetic import equal, where
from ..kernels.casting import convert
from ..tensor import Tensor, full
from .registry import operator


def row(name: str, formula: Callable[..., Tensor], doc: str) -> None:
    """Register an operator without attributes."""

    def apply(*inputs: Tensor) -> Tensor:
        require(inputs, "it needs at least one input")
        return formula(*inputs)

    apply.__name__, apply.__doc__ = name, doc
    operator()(apply)


def _total(first: Tensor, *others: Tensor) -> Tensor:
    return reduce(arithmetic.add, others, first.astype(first.dtype.computed))


def _erf(x: Tensor) -> Tensor:
    return functions.erf(x if x.dtype.kind == "float" else x.astype(float32)).astype(x.dtype)


row("Add", arithmetic.add, "A + B. Integers wrap.")
row("Sub", arithmetic.subtract, "A - B. Integers wrap.")
row("Mul", arithmetic.multiply, "A * B. Integers wrap.")
row("Div", arithmetic.divide, "A / B, correctly rounded. Integers round toward zero, and give 0 where B is 0.")
row("Neg", arithmetic.negate, "-x.")
row("Reciprocal", lambda x: 1 / x, "1 / x, correctly rounded.")
row("Sum", lambda *xs: _total(*xs).astype(xs[0].dtype), "The sum of the inputs.")
row("Mean", lambda *xs: (_total(*xs) / len(xs)).astype(xs[0].dtype), "The mean of the inputs.")
row("Max", lambda *xs: reduce(arithmetic.maximum, xs), "The greatest of the inputs, or NaN if any is.")
row("Min", lambda *xs: reduce(arithmetic.minimum, xs), "The least of the inputs, or NaN if any is.")

row("Abs", functions.absolute, "|x|.")
row("Sign", functions.sign, "-1, 0 or 1.")
row("Floor", functions.floor, "The greatest whole number that is not above x.")
row("Ceil", functions.ceil, "The least whole number that is not below x.")
row("Round", functions.nearest, "The nearest whole number. Ties go to even.")

row("Sqrt", functions.sqrt, "The square root.")
row("Exp", functions.exp, "e to the power x.")
row("Expm1", functions.expm1, "exp(x) - 1, also for x near zero.")
row("Log", functions.log, "The natural logarithm.")
row("Log1p", functions.log1p, "log(1 + x), also for x near zero.")
row("Erf", _erf, "The error function.")
row("Sin", functions.sin, "The sine, for arguments of any size.")
row("Cos", functions.cos, "The cosine, for arguments of any size.")
row("Tan", functions.tan, "The tangent, for arguments of any size.")
row("Asin", functions.asin, "The inverse sine.")
row("Acos", functions.acos, "The inverse cosine.")
row("Atan", functions.atan, "The inverse tangent.")
row("Sinh", functions.sinh, "The hyperbolic sine.")
row("Cosh", functions.cosh, "The hyperbolic cosine.")
row("Asinh", functions.asinh, "The inverse hyperbolic sine.")
row("Acosh", functions.acosh, "The inverse hyperbolic cosine.")
row("Atanh", functions.atanh, "The inverse hyperbolic tangent.")

row("Equal", equal, "A == B.")
row("Less", lambda a, b: a < b, "A < B.")
row("LessOrEqual", lambda a, b: a <= b, "A <= B.")
row("Greater", lambda a, b: a > b, "A > B.")
row("GreaterOrEqual", lambda a, b: a >= b, "A >= B.")
row("IsNaN", functions.is_nan, "Whether x is NaN.")
row("Where", where, "X where the condition holds and otherwise Y, bit for bit.")

row("And", arithmetic.bitwise_and, "Whether both are true.")
row("Or", arithmetic.bitwise_or, "Whether either is true.")
row("Xor", arithmetic.bitwise_xor, "Whether exactly one is true.")
row("Not", arithmetic.invert, "Whether x is false.")
row("BitwiseAnd", arithmetic.bitwise_and, "A & B.")
row("BitwiseOr", arithmetic.bitwise_or, "A | B.")
row("BitwiseXor", arithmetic.bitwise_xor, "A ^ B.")
row("BitwiseNot", arithmetic.invert, "~x.")


@operator()
def BitShift(X: Tensor, Y: Tensor, *, direction: str) -> Tensor:
    """X shifted by Y bits. Signed types keep their sign to the right."""
    require(direction in ("LEFT", "RIGHT"), f"direction must be 'LEFT' or 'RIGHT', not {direction!r}")
    return (arithmetic.shift_left if direction == "LEFT" else arithmetic.shift_right)(X, Y)


@operator()
def Mod(A: Tensor, B: Tensor, *, fmod: int = 0) -> Tensor:
    """The exact remainder, with the sign of B, or with `fmod` of A."""
    require(fmod in (0, 1), f"fmod must be 0 or 1, not {fmod}")
    return (arithmetic.remainder if fmod else arithmetic.modulo)(A, B)


@operator()
def IsInf(X: Tensor, *, detect_negative: int = 1, detect_positive: int = 1) -> Tensor:
    """Whether x is an infinity of one of the signs to detect."""
    if detect_negative and detect_positive:
        return equal(functions.absolute(X), inf)
    return equal(X, -inf if detect_negative else inf) if detect_negative or detect_positive else full(X.shape, 0, bool_)


def _real_power(x: Tensor, y: Tensor) -> Tensor:
    real = float64 if float64 in (x.dtype, y.dtype) else float32
    result = functions.power(x.astype(real), y.astype(real))
    if y.dtype.kind == "float" or y.dtype.bits < 32:
        return result
    # A large odd exponent becomes even as a float.
    return where((y & 1).astype(bool_) & (x < 0), -functions.absolute(result), result)


@operator()
def Pow(X: Tensor, Y: Tensor) -> Tensor:
    """X to the power Y, as in C. Whole powers of integers are exact, and wrap."""
    if Y.size == 1 and Y.ndim <= X.ndim and (known := Y.known) is not None and known.item() in (2, 3):
        return reduce(arithmetic.multiply, [X.astype(X.dtype.computed)] * int(known.item())).astype(X.dtype)
    if X.dtype.kind == "float":
        return _real_power(X, Y).astype(X.dtype)
    exact = functions.whole_power(X.astype(int64), Y.astype(int64))
    if Y.dtype.kind != "float":
        return exact.astype(X.dtype)
    root = _real_power(X, Y)
    if root.dtype is float32:
        root *= 1 + 2**-22  # so that a whole root which came out a little low is not rounded down
    return where(equal(Y, functions.floor(Y)), exact, root.astype(int64)).astype(X.dtype)


@operator()
def Cast(input: Tensor, *, to: int, saturate: int = 1, round_mode: str = "up") -> Tensor:
    """The input as another type. Floats round to nearest, or toward zero into integers, and integers wrap."""
    return convert(input, dtype_of(to), saturate=bool(saturate), round_mode=round_mode)


@operator()
def CastLike(input: Tensor, target_type: Tensor, *, saturate: int = 1, round_mode: str = "up") -> Tensor:
    """Cast to the type of another tensor."""
    return Cast(input, to=target_type.dtype.code, saturate=saturate, round_mode=round_mode)


@operator()
def BitCast(input: Tensor, *, to: int) -> Tensor:
    """The same bits as another type of the same width."""
    return input.view(dtype_of(to))
