"""Checks what a caller feeds a session against what the model declares."""

from typing import Any

import numpy as np

from .errors import MISFITS, InputError, LimitError, UnsupportedError
from .model.graph import ValueInfo
from .runtime.gpu import Gpu
from .tensor import Tensor, Value, wrap


def as_value(declared: ValueInfo, given: Any, gpu: Gpu) -> Value:
    if given is None and declared.type.startswith("optional("):
        return None
    if "seq(" not in declared.type:
        return _as_tensor(declared, given, gpu)
    if not isinstance(given, list | tuple):
        raise InputError(f"the input {declared.name!r} is a sequence: give a list, not {type(given).__name__}")
    return [_as_tensor(declared, item, gpu) for item in given]


def _as_tensor(declared: ValueInfo, given: Any, gpu: Gpu) -> Tensor:
    name, dtype = declared.name, declared.dtype
    try:
        tensor = given if isinstance(given, Tensor) else _wrapped(as_array(declared, given), gpu)
    except LimitError as error:
        raise LimitError(f"the input {name!r}: {error}") from None
    except (UnsupportedError, *MISFITS) as error:
        raise InputError(f"the input {name!r} cannot be read as a {declared.type}: {error}") from error
    if dtype and tensor.dtype is not dtype:
        if tensor.dtype is not dtype.widened:
            raise InputError(f"the input {name!r} must be {dtype}, not {tensor.dtype}. Convert it with `astype`.")
        tensor = tensor.astype(dtype)
    if declared.ranked and tensor.shape != tuple(declared.shape):
        sizes = zip(declared.shape, tensor.shape, strict=False)
        if len(declared.shape) != tensor.ndim or any(isinstance(want, int) and want != got for want, got in sizes):
            raise InputError(f"the input {name!r} must have the shape {declared.shape}, not {list(tensor.shape)}")
    return tensor


def _wrapped(array: np.ndarray[Any, Any], gpu: Gpu) -> Tensor:
    gpu.pool.check_size(array.nbytes)  # before a copy fills in a broadcast array
    return wrap(array)


def as_array(declared: ValueInfo, given: Any) -> np.ndarray[Any, Any]:
    """Python's numbers and lists have no type of their own, so they take the declared one if it holds them."""
    array = np.asarray(given)
    if declared.dtype is None or hasattr(given, "dtype") or array.dtype.kind not in "biuf":
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(declared.dtype.numpy)
    if declared.dtype.kind != "float" and not np.array_equal(converted, array):
        raise ValueError(f"{declared.dtype} cannot hold its values exactly")
    return converted
