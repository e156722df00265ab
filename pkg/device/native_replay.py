"""The calls of every run, made on the C API (webgpu.h) that wgpu-py wraps.

Its Python objects cost more than a small model's kernels do. `lib` is that API, and `libf` the same with errors
raised. Encoding reports its errors at `finish`, so only the calls around it need the check.
"""

import time
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from wgpu.backends.wgpu_native._api import libf
from wgpu.backends.wgpu_native._ffi import ffi, lib

from ..dtypes import Array
from .protocol import Command, Handle, Range

_NO_BINDINGS = ffi.new("WGPUBindGroupLayoutDescriptor *")
_SPIN = 300e-6  # seconds of polling before a wait sleeps: waking up takes longer than a small run does
_tickets = count(1)
_statuses: dict[int, int] = {}  # of the mappings that have ended, by ticket


def _on_mapped(status: int, _message: Any, ticket: Any, _unused: Any) -> None:
    _statuses[int(ffi.cast(_INTEGER, ticket))] = status


_INTEGER, _POINTER = ffi.typeof("intptr_t"), ffi.typeof(ffi.NULL)
_CALLBACK = ffi.callback("WGPUBufferMapCallback", _on_mapped)


def write(device: Any, buffer: Handle, offset: int, data: Array) -> None:
    libf.wgpuQueueWriteBuffer(device.queue._internal, buffer._internal, offset, ffi.from_buffer(data), data.nbytes)


def encode(compute: Any, commands: Sequence[Command]) -> None:
    for (pipeline, _), bind_group, x, y in commands:
        lib.wgpuComputePassEncoderSetPipeline(compute, pipeline._internal)
        lib.wgpuComputePassEncoderSetBindGroup(compute, 0, bind_group._internal, 0, ffi.NULL)
        lib.wgpuComputePassEncoderDispatchWorkgroups(compute, x, y, 1)


def submit(device: Any, commands: Sequence[Command], copies: Sequence[Range], staging: Handle) -> None:
    encoder = libf.wgpuDeviceCreateCommandEncoder(device._internal, ffi.NULL)
    try:
        if commands:
            compute = lib.wgpuCommandEncoderBeginComputePass(encoder, ffi.NULL)
            encode(compute, commands)
            lib.wgpuComputePassEncoderEnd(compute)
            lib.wgpuComputePassEncoderRelease(compute)
        end = 0
        for buffer, offset, size in copies:
            lib.wgpuCommandEncoderCopyBufferToBuffer(encoder, buffer._internal, offset, staging._internal, end, size)
            end += size
        finished = libf.wgpuCommandEncoderFinish(encoder, ffi.NULL)
    finally:
        lib.wgpuCommandEncoderRelease(encoder)
    try:
        libf.wgpuQueueSubmit(device.queue._internal, 1, [finished])
    finally:
        lib.wgpuCommandBufferRelease(finished)


def wait(device: Any) -> None:
    """For the work submitted so far, on this thread and without the GIL."""
    libf.wgpuDevicePoll(device._internal, True, ffi.NULL)


def map_for_reading(device: Any, staging: Handle, size: int) -> bool:
    """Waits, and returns whether the buffer is mapped."""
    ticket = next(_tickets)
    callback = {"mode": lib.WGPUCallbackMode_AllowProcessEvents, "callback": _CALLBACK}
    callback["userdata1"] = ffi.cast(_POINTER, ticket)
    libf.wgpuBufferMapAsync(staging._internal, lib.WGPUMapMode_Read, 0, size, callback)
    deadline = time.perf_counter() + _SPIN
    while ticket not in _statuses:
        lib.wgpuDevicePoll(device._internal, time.perf_counter() > deadline, ffi.NULL)
    return bool(_statuses.pop(ticket) == lib.WGPUMapAsyncStatus_Success)


def take_mapped(device: Any, staging: Handle, size: int) -> Array:
    """Copies a mapped buffer, and unmaps it."""
    # If the device has been lost since the mapping, this raises, where reading would abort the process.
    lib.wgpuBindGroupLayoutRelease(libf.wgpuDeviceCreateBindGroupLayout(device._internal, _NO_BINDINGS))
    data = np.empty(size, np.uint8)
    ffi.memmove(data, lib.wgpuBufferGetConstMappedRange(staging._internal, 0, size), size)
    libf.wgpuBufferUnmap(staging._internal)
    return data


def nanoseconds_in_a_tick(device: Any) -> float:
    return float(lib.wgpuQueueGetTimestampPeriod(device.queue._internal))
