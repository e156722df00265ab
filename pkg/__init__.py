"""Run ONNX operators and models on WebGPU, natively and in the browser."""

from . import kernels, ops
from .errors import (
    BlockingError,
    DeviceError,
    Error,
    InputError,
    LimitError,
    ModelError,
    SoftwareAdapterWarning,
    UnsupportedError,
)
from .ops.registry import operator
from .runtime.dispatch import watch
from .runtime.gpu import adapters, adapters_async, configure, connect, gpu
from .session import InferenceSession
from .tensor import Tensor

__all__ = [
    "BlockingError",
    "DeviceError",
    "Error",
    "InferenceSession",
    "InputError",
    "LimitError",
    "ModelError",
    "SoftwareAdapterWarning",
    "Tensor",
    "UnsupportedError",
    "adapters",
    "adapters_async",
    "configure",
    "connect",
    "gpu",
    "kernels",
    "operator",
    "ops",
    "watch",
]
