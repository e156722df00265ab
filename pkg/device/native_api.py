"""WebGPU's C API, webgpu.h, as wgpu-py loads it.

wgpu-py's own objects go unused: they cost more than a small model's kernels do, and half a second to start.
"""

import os
import sys
from collections.abc import Callable, Sequence
from inspect import getargvalues
from threading import get_ident
from types import TracebackType
from typing import Any

from wgpu.backends.wgpu_native._ffi import ffi as ffi
from wgpu.backends.wgpu_native._ffi import lib as lib

from ..errors import DeviceError

_STRUCTS = "AdapterInfo", "InstanceExtras", "Limits", "PassTimestampWrites", "ShaderSourceWGSL", "SupportedFeatures"
_CALLBACKS = "BufferMapCallback", "DeviceLostCallback", "RequestDeviceCallback", "UncapturedErrorCallback"
_ARRAYS = "Adapter", "BindGroupEntry", "BindGroupLayout", "BindGroupLayoutEntry", "FeatureName"
_SPELLINGS = {name: f"WGPU{name} *" for name in _STRUCTS + _CALLBACKS} | {name: f"WGPU{name} (*)[]" for name in _ARRAYS}
# cffi parses all the header's names again for each type that it is asked for, so one function type asks for them all.
_TYPES = dict(zip(_SPELLINGS, ffi.typeof(f"void (*)({', '.join(_SPELLINGS.values())})").args, strict=True))

Fields = dict[str, Any]  # of a struct. Where C wants a pointer to one, a call takes a list of one of these.

_owner: int | None = None  # the process that started the driver, whose threads a fork does not copy
_errors: dict[int, BaseException] = {}  # the first of each thread: wgpu reports one during the call that caused it


class ApiError(Exception):
    """What wgpu reported."""


def new(name: str, **fields: Any) -> Any:
    """A struct. What its fields point to must be kept alive separately."""
    return ffi.new(_TYPES[name], fields)


def array(name: str, items: Sequence[Any] | int) -> Any:
    return ffi.new(_TYPES[name].item, items)


def callback(name: str) -> Callable[[Callable[..., None]], Any]:
    """A decorator for a function of named arguments, which is safe to call again."""

    def wrapped(function: Callable[..., None]) -> Any:
        def on_interrupt(_kind: object, interrupt: BaseException, trace: TracebackType) -> None:
            """Ctrl-C during a wait strikes the callback that ends it, and cffi would drop both."""
            call = getargvalues(trace.tb_frame)
            function(*(call.locals[argument] for argument in call.args))
            _errors[get_ident()] = interrupt

        return ffi.callback(_TYPES[name].item, function, onerror=on_interrupt)

    return wrapped


def extended_by(extension: Any) -> Fields:
    return {"nextInChain": ffi.addressof(extension[0], "chain")}


def string_view(value: str) -> Fields:
    data = ffi.from_buffer(value.encode())
    return {"data": data, "length": len(data)}


def text(view: Any) -> str:
    return str(ffi.unpack(view.data, view.length).decode(errors="replace")) if view.data else ""


def enum_name(struct: Any, field: str) -> str:
    """Such as "Vulkan" for `WGPUBackendType_Vulkan`."""
    return str(dict(ffi.typeof(struct).item.fields)[field].type.elements[getattr(struct, field)].partition("_")[2])


def check_process() -> None:
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise DeviceError("a GPU cannot be used after a fork. Use multiprocessing's 'spawn' or 'forkserver' method.")


def finalizer(release: Callable[[Any], object]) -> Callable[[Any], object]:
    """`release`, unless this is a forked child or Python is exiting."""
    is_exiting = sys.is_finalizing  # by then, this module's globals may be gone
    return lambda handle: not is_exiting() and _owner == os.getpid() and release(handle)


def owned(handle: Any, release: Callable[[Any], object]) -> Any:
    """The handle, released when Python drops it."""
    return ffi.gc(handle, finalizer(release))


def report(message: str) -> None:
    _errors.setdefault(get_ident(), ApiError(message.strip()))


def check() -> None:
    """Raise what the calls since the last check reported. A failed call's object only fails the calls that use it."""
    if _errors and (error := _errors.pop(get_ident(), None)):
        raise error
