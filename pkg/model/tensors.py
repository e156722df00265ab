"""From a TensorProto to a constant."""

from collections.abc import Callable
from math import prod

import numpy as np

from ..dtypes import Array, DType, dtype_of
from ..errors import MISFITS, ModelError, UnsupportedError, blaming
from ..layout import Layout, Shape, ceil_div
from ..limits import check_host_size, check_shape
from ..runtime.gpu import gpu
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
    return {entry.key: str(entry.value) for entry in proto.external_data} if proto.data_location == EXTERNAL else {}


def _stored_bytes(proto: Message, dtype: DType, size: int, external: ExternalData) -> Array:
    six_bits = dtype.name.startswith("float6")
    if fields := external_fields(proto):
        offset, length = fields.get("offset", "0"), fields.get("length", "0")
        needed = ceil_div(size * (6 if six_bits else dtype.bits), 8)
        if not (offset.isdecimal() and length.isdecimal()) or int(length) not in (0, needed):
            raise ModelError(f"it takes {needed:,} bytes, but its data has the offset {offset!r} and length {length!r}")
        data = external(fields.get("location", ""), int(offset), needed)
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


def _shape(proto: Message) -> Shape:
    shape = tuple(proto.dims)
    if min(shape, default=0) < 0:
        raise ModelError(f"its shape {shape} has a negative size")
    check_shape(shape)
    return shape


def read_tensor(proto: Message, external: ExternalData) -> Tensor:
    with blaming(f"the tensor {proto.name!r}"):
        dtype, shape = dtype_of(proto.data_type), _shape(proto)
        needed = ceil_div(prod(shape) * dtype.bits, 8)
        gpu().pool.check_size(needed)
        data = _stored_bytes(proto, dtype, prod(shape), external)
        if len(data) != needed:
            raise ModelError(f"it has {len(data):,} bytes, but {dtype} {shape} takes {needed:,}. Export it again.")
    return constant_from_bytes(data, dtype, Layout.dense(shape))


def column_major(tensor: Tensor) -> Tensor:
    """A matrix that is still on the host, stored column by column. Anything else stays as it is."""
    if tensor.ndim != 2 or (bits := tensor.raw.on_host()) is None:
        return tensor
    data = np.ascontiguousarray(bits.T).reshape(-1).view(np.uint8)
    return constant_from_bytes(data, tensor.dtype, Layout.dense(tensor.shape, (1, 0)))


def read_sparse_tensor(proto: Message, external: ExternalData) -> Tensor:
    values, indices = read_tensor(proto.values, external), read_tensor(proto.indices, external).on_host()
    with blaming(f"the sparse tensor {proto.values.name!r}"):
        check_host_size(*(shape := _shape(proto)))
        if (bits := values.raw.on_host()) is None or indices is None:
            raise UnsupportedError("its elements are narrower than a byte")
        dense = np.zeros(prod(shape), bits.dtype)
        coordinates, sizes = ([indices], dense.shape) if indices.ndim == 1 else (indices.T, shape)
        try:
            dense[np.ravel_multi_index(tuple(coordinates), sizes).reshape(bits.shape)] = bits
        except MISFITS as error:
            raise ModelError(f"its indices do not fit its {bits.size} values and its shape {shape}") from error
    return constant_from_bytes(dense.view(np.uint8), values.dtype, Layout.dense(shape))
