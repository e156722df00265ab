"""Checks what a caller feeds a session against what the model declares."""

from typing import Any

import numpy as np

from .errors import InputError, UnsupportedError
from .model.graph import ValueInfo
from .tensor import Tensor, Value, wrap


def as_value(declared: ValueInfo, given: Any) -> Value:
    if given is None and declared.type.startswith("optional("):
        return None
    if "seq(" not in declared.type:
        return _as_tensor(declared, given)
    if not isinstance(given, list | tuple):
        raise InputError(f"the input {declared.name!r} is a sequence: give a list, not {type(given).__name__}")
    return [_as_tensor(declared, item) for item in given]


def _as_tensor(declared: ValueInfo, given: Any) -> Tensor:
    name, dtype = declared.name, declared.dtype
    try:
        tensor = given if isinstance(given, Tensor) else wrap(as_array(declared, given))
    except (UnsupportedError, ValueError, TypeError) as error:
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


def as_array(declared: ValueInfo, given: Any) -> np.ndarray[Any, Any]:
    """Python's numbers and lists have no type of their own, so they take the declared one if it holds them."""
    array = np.asarray(given)
    if declared.dtype is None or hasattr(given, "dtype") or array.dtype.kind not in "biuf":
        return array
    converted = array.astype(declared.dtype.numpy)
    if declared.dtype.kind != "float" and not np.array_equal(converted, array):
        raise ValueError(f"{declared.dtype} cannot hold its values exactly")
    return converted
