"""The device protocol on wgpu's C API."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from itertools import chain, count
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from ..dtypes import Array
from ..errors import DeviceError
from . import native_api as api
from .native_api import ffi, lib
from .protocol import QUERY_RESULTS, READBACK, SHARED_INPUT, Adapter, Command, Handle, Range, Shader
from .waiting import wait_for

P = ParamSpec("P")
T = TypeVar("T")

_LOST = "the device was lost. A new InferenceSession will open it again."
_BINDING_TYPES = {
    "uniform": lib.WGPUBufferBindingType_Uniform,
    "read-only-storage": lib.WGPUBufferBindingType_ReadOnlyStorage,
    "storage": lib.WGPUBufferBindingType_Storage,
}
_SHORT_WAIT = 300e-6  # seconds. Waking up takes a good part of that, so a wait polls if the last one was shorter.
_POINTER, _INTEGER = ffi.typeof(ffi.NULL), ffi.typeof(lib.wgpuBufferGetSize).result
_REFUSED = re.compile(r"^(enable subgroups|requires subgroup_id);", re.MULTILINE)  # Naga has both without asking
_LOSS = "device is lost"  # as wgpu words it
_tickets = count(1)
_outcomes: dict[int, Any] = {}  # of the requests that have ended, by ticket


def _request(callback: Any) -> tuple[int, api.Fields]:
    ticket = next(_tickets)
    mode = lib.WGPUCallbackMode_AllowProcessEvents
    return ticket, {"mode": mode, "callback": callback, "userdata1": ffi.cast(_POINTER, ticket)}


@api.callback("BufferMapCallback")
def _on_mapped(status: int, _message: Any, ticket: Any, _unused: Any) -> None:
    _outcomes[int(ffi.cast(_INTEGER, ticket))] = status == lib.WGPUMapAsyncStatus_Success


@api.callback("RequestDeviceCallback")
def _on_device(_status: int, device: Any, message: Any, ticket: Any, _unused: Any) -> None:
    _outcomes[int(ffi.cast(_INTEGER, ticket))] = device
    if not device:
        api.report(api.text(message) or "the adapter gave no device")


@api.callback("UncapturedErrorCallback")
def _on_error(_device: Any, _kind: int, message: Any, _ticket: Any, _unused: Any) -> None:
    api.report(api.text(message))


@api.callback("DeviceLostCallback")
def _on_loss(_device: Any, _reason: int, _message: Any, _ticket: Any, _unused: Any) -> None:
    api.report(_LOSS)


def _checked(method: Callable[Concatenate["NativeDevice", P], T]) -> Callable[Concatenate["NativeDevice", P], T]:
    """Turn what wgpu reports into our exceptions."""

    @wraps(method)
    def checked(device: "NativeDevice", /, *args: P.args, **kwargs: P.kwargs) -> T:
        api.check_process()
        if device.lost:
            raise DeviceError(_LOST)
        try:
            result = method(device, *args, **kwargs)
            api.check()
        except api.ApiError as error:
            device.lost |= _LOSS in str(error).lower()
            raise DeviceError(_LOST if device.lost else f"the GPU reported an error: {error}") from None
        return result

    return checked


def _encode(encoder: Any, commands: Iterable[Command], descriptor: Any = ffi.NULL) -> None:
    compute = lib.wgpuCommandEncoderBeginComputePass(encoder, descriptor)
    for (pipeline, _), bind_group, x, y in commands:
        lib.wgpuComputePassEncoderSetPipeline(compute, pipeline)
        lib.wgpuComputePassEncoderSetBindGroup(compute, 0, bind_group, 0, ffi.NULL)
        lib.wgpuComputePassEncoderDispatchWorkgroups(compute, x, y, 1)
    lib.wgpuComputePassEncoderEnd(compute)
    lib.wgpuComputePassEncoderRelease(compute)


class NativeDevice:
    lost = False
    _polling = _SHORT_WAIT
    _destroy = staticmethod(api.finalizer(lib.wgpuBufferDestroy))

    @_checked
    def __init__(self, adapter: Any, about: Adapter, features: Iterable[int], limits: Any) -> None:
        self.adapter = about
        required = api.array("FeatureName", list(features))
        descriptor = {
            "requiredFeatureCount": len(required),
            "requiredFeatures": required,
            "requiredLimits": limits,
            "deviceLostCallbackInfo": {"mode": lib.WGPUCallbackMode_AllowSpontaneous, "callback": _on_loss},
            "uncapturedErrorCallbackInfo": {"callback": _on_error},
        }
        ticket, request = _request(_on_device)
        lib.wgpuAdapterRequestDevice(adapter, [descriptor], request)  # wgpu answers during the call
        device = _outcomes.pop(ticket)
        api.check()
        self._device = api.owned(device, lib.wgpuDeviceRelease)
        self._queue = api.owned(lib.wgpuDeviceGetQueue(device), lib.wgpuQueueRelease)

    @_checked
    def create_buffer(self, size: int, usage: int) -> Handle:
        buffer = lib.wgpuDeviceCreateBuffer(self._device, [{"size": size, "usage": usage}])
        return api.owned(buffer, lib.wgpuBufferRelease)

    @_checked
    def write(self, buffer: Handle, offset: int, data: Array) -> None:
        if lib.wgpuBufferGetUsage(buffer) != SHARED_INPUT:
            lib.wgpuQueueWriteBuffer(self._queue, buffer, offset, ffi.from_buffer(data), data.nbytes)
            return
        self._check_mapping(self._map(buffer, lib.WGPUMapMode_Write, end := offset + data.nbytes))
        ffi.memmove(lib.wgpuBufferGetMappedRange(buffer, 0, end) + offset, data, data.nbytes)
        lib.wgpuBufferUnmap(buffer)

    async def compile(self, shaders: Sequence[Shader]) -> list[Handle]:
        # OpenGL has one context, which wgpu does not wait long for, and Python starts no executor once it is exiting.
        if "OpenGL" in self.adapter.backend or not threading.main_thread().is_alive():
            return list(map(self._compile, shaders))
        with ThreadPoolExecutor() as compilers:  # cffi lets go of the GIL
            return await wait_for(list, compilers.map(self._compile, shaders))

    @_checked
    def _compile(self, shader: Shader) -> Handle:
        code, entry_point = api.string_view(_REFUSED.sub("", shader.source)), api.string_view("main")
        source = api.new("ShaderSourceWGSL", chain={"sType": lib.WGPUSType_ShaderSourceWGSL}, code=code)
        # Bounds are still checked. What goes is a 64-bit counter that wgpu would add to every loop, lest it be endless.
        checks = lib.WGPUShaderRuntimeChecks_BoundsChecks
        module = lib.wgpuDeviceCreateShaderModuleTrusted(self._device, [api.extended_by(source)], checks)
        module = api.owned(module, lib.wgpuShaderModuleRelease)
        api.check()

        bindings = [
            {"binding": binding, "visibility": lib.WGPUShaderStage_Compute, "buffer": {"type": _BINDING_TYPES[kind]}}
            for binding, kind in enumerate(shader.binding_types)
        ]
        entries = api.array("BindGroupLayoutEntry", bindings)
        group = lib.wgpuDeviceCreateBindGroupLayout(self._device, [{"entryCount": len(entries), "entries": entries}])
        group, groups = api.owned(group, lib.wgpuBindGroupLayoutRelease), api.array("BindGroupLayout", [group])
        layout = lib.wgpuDeviceCreatePipelineLayout(
            self._device, [{"bindGroupLayoutCount": 1, "bindGroupLayouts": groups}]
        )
        layout = api.owned(layout, lib.wgpuPipelineLayoutRelease)
        descriptor = {"layout": layout, "compute": {"module": module, "entryPoint": entry_point}}
        pipeline = lib.wgpuDeviceCreateComputePipeline(self._device, [descriptor])
        return api.owned(pipeline, lib.wgpuComputePipelineRelease), group

    @_checked
    def bind(self, pipeline: Handle, ranges: Sequence[Range]) -> Handle:
        entries = api.array("BindGroupEntry", [(ffi.NULL, binding, *it) for binding, it in enumerate(ranges)])
        descriptor = {"layout": pipeline[1], "entryCount": len(entries), "entries": entries}
        return api.owned(lib.wgpuDeviceCreateBindGroup(self._device, [descriptor]), lib.wgpuBindGroupRelease)

    def record(self, commands: Sequence[Command]) -> Handle:
        return commands

    @_checked
    def submit(self, recorded: Sequence[Handle], copies: Sequence[Range] = (), staging: Handle = None) -> None:
        encoder = lib.wgpuDeviceCreateCommandEncoder(self._device, ffi.NULL)
        if recorded:
            _encode(encoder, chain.from_iterable(recorded))
        self._finish(encoder, copies, staging)

    def _finish(self, encoder: Any, copies: Sequence[Range], staging: Handle) -> None:
        end = 0
        for buffer, offset, size in copies:
            lib.wgpuCommandEncoderCopyBufferToBuffer(encoder, buffer, offset, staging, end, size)
            end += size
        finished = lib.wgpuCommandEncoderFinish(encoder, ffi.NULL)
        try:
            api.check()  # submitting faulty commands would abort the process
            lib.wgpuQueueSubmit(self._queue, 1, [finished])
        finally:
            lib.wgpuCommandBufferRelease(finished)
            lib.wgpuCommandEncoderRelease(encoder)

    async def read(self, buffer: Handle, size: int) -> Array:
        # Only the wait may go to a thread: a caller that is cancelled destroys the buffer.
        return self._take(buffer, size, await wait_for(self._map, buffer, lib.WGPUMapMode_Read, size))

    @_checked
    def _take(self, buffer: Handle, size: int, mapped: bool) -> Array:
        self._check_mapping(mapped)
        data = np.empty(size, np.uint8)
        ffi.memmove(data, lib.wgpuBufferGetConstMappedRange(buffer, 0, size), size)
        lib.wgpuBufferUnmap(buffer)
        return data

    @_checked
    def _map(self, buffer: Handle, mode: int, size: int) -> bool:
        """Waits, and returns whether the buffer is mapped."""
        ticket, request = _request(_on_mapped)
        lib.wgpuBufferMapAsync(buffer, mode, 0, size, request)
        api.check()
        lib.wgpuDevicePoll(self._device, False, ffi.NULL)
        if ticket not in _outcomes:
            start = time.perf_counter()
            while ticket not in _outcomes:
                lib.wgpuDevicePoll(self._device, time.perf_counter() - start >= self._polling, ffi.NULL)
            self._polling = _SHORT_WAIT if time.perf_counter() - start < _SHORT_WAIT else 0
        return bool(_outcomes.pop(ticket))

    def _check_mapping(self, mapped: bool) -> None:
        if not mapped:
            api.report(_LOSS)  # nothing else ends a mapping that someone still waits for
        # If the device has been lost since, this reports it, where touching the mapping would abort the process.
        lib.wgpuCommandEncoderRelease(lib.wgpuDeviceCreateCommandEncoder(self._device, ffi.NULL))
        api.check()

    async def time(self, passes: Sequence[Sequence[Command]]) -> Array:
        size = 16 * len(passes)
        ticks = (await self.read(self._submit_timed(passes, size), size)).view(np.int64)
        return np.asarray((ticks - ticks[0]) * lib.wgpuQueueGetTimestampPeriod(self._queue))

    @_checked
    def _submit_timed(self, passes: Sequence[Sequence[Command]], size: int) -> Handle:
        descriptor = {"type": lib.WGPUQueryType_Timestamp, "count": 2 * len(passes)}
        queries = api.owned(lib.wgpuDeviceCreateQuerySet(self._device, [descriptor]), lib.wgpuQuerySetRelease)
        results, staging = self.create_buffer(size, QUERY_RESULTS), self.create_buffer(size, READBACK)
        encoder = lib.wgpuDeviceCreateCommandEncoder(self._device, ffi.NULL)
        for at, commands in enumerate(passes):
            places = {"beginningOfPassWriteIndex": 2 * at, "endOfPassWriteIndex": 2 * at + 1}
            writes = api.new("PassTimestampWrites", querySet=queries, **places)
            _encode(encoder, commands, [{"timestampWrites": writes}])
        lib.wgpuCommandEncoderResolveQuerySet(encoder, queries, 0, 2 * len(passes), results, 0)
        self._finish(encoder, [Range(results, 0, size)], staging)
        return staging

    async def drain(self) -> None:
        await wait_for(self._wait)

    @_checked
    def _wait(self) -> None:
        lib.wgpuDevicePoll(self._device, True, ffi.NULL)

    def destroy(self, buffer: Handle) -> None:
        self._destroy(buffer)
