"""Failures of the device, brought about beneath the package, which has to find out by itself."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from onnx_wgsl.runtime.gpu import Gpu

IN_BROWSER = sys.platform == "emscripten"

# Calls `action` with the device on which `probe` makes a buffer.
_WITH_DEVICE = """(probe, action) => {
  const create = GPUDevice.prototype.createBuffer;
  GPUDevice.prototype.createBuffer = function (descriptor) { action(this); return create.call(this, descriptor); };
  try { probe(); } finally { GPUDevice.prototype.createBuffer = create; }
}"""
_NEXT_ERROR_IS_OUT_OF_MEMORY = """(device) => {
  device.popErrorScope = () => {
    delete device.popErrorScope;
    return device.popErrorScope().then(() => new GPUOutOfMemoryError("Not enough memory left"));
  };
}"""


def _in_javascript(gpu: Gpu, action: str) -> None:
    from pyodide.code import run_js

    run_js(_WITH_DEVICE)(lambda: gpu.pool.create(4) and None, run_js(action))


def lose(gpu: Gpu) -> None:
    if IN_BROWSER:
        return _in_javascript(gpu, "(device) => device.destroy()")
    from onnx_wgsl.device.native_api import lib

    native: Any = gpu.device
    return lib.wgpuDeviceDestroy(native._device)  # type: ignore[no-any-return]


@contextmanager
def out_of_memory(gpu: Gpu) -> Iterator[None]:
    """The implementation's own report of it, since a software adapter would take the whole machine's memory first."""
    if IN_BROWSER:
        yield _in_javascript(gpu, _NEXT_ERROR_IS_OUT_OF_MEMORY)
        return
    from onnx_wgsl.device import native_api as api

    create = api.lib.wgpuDeviceCreateBuffer

    def refuse(*arguments: Any) -> Any:
        api.report("Not enough memory left")
        return create(*arguments)

    with patch.dict(vars(api.lib), wgpuDeviceCreateBuffer=refuse):
        yield
