"""From a TensorProto to a constant."""

from collections.abc import Callable
from math import prod

import numpy as np

from ..dtypes import Array, DType, dtype_of
from ..errors import ModelError
from ..layout import Layout, ceil_div
from ..tensor import Tensor, constant_from_bytes
from .proto import Message

# Bytes of a file beside the model, by its location, an offset and a length.
ExternalData = Callable[[str, int, int], Array]

EXTERNAL = 1  # TensorProto.DataLocation
_FIELDS = {
    "float32": "float_data",
    "float64": "double_data",
    "int64": "int64_data",
    "uint32": "uint64_data",
    "uint64": "uint64_data",
}


def external_fields(proto: Message) -> dict[str, str]:
    return {entry.key: entry.value for entry in proto.external_data} if proto.data_location == EXTERNAL else {}


def _stored_bytes(proto: Message, dtype: DType, size: int, external: ExternalData) -> Array:
    six_bits = dtype.name.startswith("float6")
    if fields := external_fields(proto):
        offset, length = fields.get("offset", "0"), fields.get("length", "0")
        if not (offset.isdecimal() and length.isdecimal()):
            raise ModelError(f"the external data of {proto.name!r} has the offset {offset!r} and length {length!r}")
        needed = ceil_div(size * (6 if six_bits else dtype.bits), 8)
        data = external(fields.get("location", ""), int(offset), int(length) or needed)
    elif proto.HasField("raw_data"):
        data = np.frombuffer(proto.raw_data, np.uint8)
    elif dtype.name in _FIELDS:
        return np.array(getattr(proto, _FIELDS[dtype.name])).astype(dtype.numpy).view(np.uint8)
    else:  # each item holds the bits of one element, or of one byte of smaller ones
        return np.array(proto.int32_data, np.int32).astype(f"u{ceil_div(dtype.bits, 8)}").view(np.uint8)
    if six_bits and len(data) == ceil_div(size * 6, 8):
        bits = np.unpackbits(data, count=size * 6, bitorder="little").reshape(size, 6)
        return np.packbits(bits, axis=1, bitorder="little").reshape(-1)
    return data


def read_tensor(proto: Message, external: ExternalData) -> Tensor:
    dtype, shape = dtype_of(proto.data_type), tuple(proto.dims)
    if min(shape, default=0) < 0:
        raise ModelError(f"the tensor {proto.name!r} has the negative shape {shape}")
    data = _stored_bytes(proto, dtype, prod(shape), external)
    needed = ceil_div(prod(shape) * dtype.bits, 8)
    if len(data) != needed:
        raise ModelError(f"the tensor {proto.name!r} has {len(data):,} bytes, but {dtype} {shape} takes {needed:,}")
    return constant_from_bytes(data, dtype, Layout.dense(shape))


def read_sparse_tensor(proto: Message, external: ExternalData) -> Tensor:
    values, shape = read_tensor(proto.values, external), tuple(proto.dims)
    bits, indices = values.raw.on_host(), read_tensor(proto.indices, external).on_host()
    try:
        assert bits is not None and indices is not None
        dense = np.zeros(shape, bits.dtype)
        dense.flat[indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), shape)] = bits
    except (AssertionError, IndexError, ValueError, MemoryError) as error:
        raise ModelError(f"the sparse tensor {proto.values.name!r} does not fit its shape {shape}") from error
    return constant_from_bytes(dense.reshape(-1).view(np.uint8), values.dtype, Layout.dense(shape))
