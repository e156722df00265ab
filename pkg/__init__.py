"""Run ONNX operators and models on WebGPU, natively and in the browser."""

from importlib import import_module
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
    TuningWarning,
    UnsupportedError,
)
from .ops.registry import operator
from .runtime.dispatch import watch
from .runtime.gpu import adapters, adapters_async, configure, connect, gpu
from .runtime.pool import Memory
from .tensor import Tensor

if TYPE_CHECKING:
    from . import tools
    from .compat import (
        ExecutionMode,
        ExecutionOrder,
        GraphOptimizationLevel,
        ModelMetadata,
        NodeArg,
        RunOptions,
        SessionOptions,
        disable_telemetry_events,
        enable_telemetry_events,
        get_all_providers,
        get_available_providers,
        get_device,
        get_version_string,
        preload_dlls,
        set_default_logger_severity,
        set_default_logger_verbosity,
    )
    from .session import InferenceSession

    __version__: str
else:

    def __getattr__(name: str) -> object:
        """What serves whole models loads on first use, since Pyodide compiles each module on every visit."""
        if name == "__version__":
            return __getattr__("get_version_string")()
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "tools":
            return import_module(".tools", __name__)
        return getattr(import_module(".session" if name == "InferenceSession" else ".compat", __name__), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "BlockingError",
    "DeviceError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InputError",
    "LimitError",
    "Memory",
    "ModelError",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "SoftwareAdapterWarning",
    "Tensor",
    "TuningWarning",
    "UnsupportedError",
    "adapters",
    "adapters_async",
    "configure",
    "connect",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "get_version_string",
    "gpu",
    "kernels",
    "operator",
    "ops",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "tools",
    "watch",
]
