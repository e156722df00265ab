"""ONNX Runtime on a native Python, for races. Its WebGPU provider is the package `onnxruntime-ep-webgpu`."""

import os
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from typing import Any

from ..dtypes import Array
from ..errors import DeviceError
from .race import Provider, Run


def installed_providers() -> list[Provider]:
    if not find_spec("onnxruntime"):
        return []
    return ["webgpu", "cpu"] if find_spec("onnxruntime_ep_webgpu") else ["cpu"]


@cache
def load_plugin() -> str:
    """Register the WebGPU provider, and give its name."""
    import onnxruntime
    import onnxruntime_ep_webgpu

    os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
    onnxruntime.set_default_logger_severity(3)  # Errors only.
    onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())
    return str(onnxruntime_ep_webgpu.get_ep_name())


def open_session(model: str | os.PathLike[str] | bytes, provider: Provider) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Failures arrive as exceptions.
    if provider == "cpu":
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    name = load_plugin()
    if not (devices := [device for device in onnxruntime.get_ep_devices() if device.ep_name == name]):
        raise DeviceError(f"ONNX Runtime found no device for its {name}")
    options.add_provider_for_devices(devices[:1], {})
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def runner(session: Any, feeds: Mapping[str, Any]) -> Run:
    async def run() -> list[Array]:
        return list(session.run(None, feeds))

    return run
