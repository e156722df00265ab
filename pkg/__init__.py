"""Run ONNX operators and models on WebGPU, natively and in the browser."""

from typing import TYPE_CHECKING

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
from .runtime.pool import Memory
from .tensor import Tensor

if TYPE_CHECKING:
    from .session import InferenceSession
else:

    def __getattr__(name: str) -> object:
        """The reader and the passes load with the first session, since Pyodide compiles each module on every visit."""
        if name != "InferenceSession":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .session import InferenceSession

        return InferenceSession

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "BlockingError",
    "DeviceError",
    "Error",
    "InferenceSession",
    "InputError",
    "LimitError",
    "Memory",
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
