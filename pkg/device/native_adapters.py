"""Finding this machine's adapters through wgpu, and opening one."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ..errors import DeviceError
from . import native_api as api
from .native_api import ffi, lib
from .native_device import NativeDevice
from .protocol import DEFAULT_LIMITS, LANGUAGE_FEATURES, SHARED_MEMORY, SUBGROUPS, TIMESTAMPS, Adapter

_ADVICE = {
    "linux": "Install the Vulkan loader and your GPU's Vulkan driver. On Debian or Ubuntu, "
    "`apt install libvulkan1 mesa-vulkan-drivers` covers AMD, Intel and a software adapter.",
    "win32": "Update the graphics driver: WebGPU needs Direct3D 12 or Vulkan.",
    "darwin": "WebGPU needs Metal, which some virtual machines lack.",
}
_FEATURES = {
    "shader-f16": lib.WGPUFeatureName_ShaderF16,
    SHARED_MEMORY: lib.WGPUNativeFeature_MappablePrimaryBuffers,
    SUBGROUPS: lib.WGPUNativeFeature_Subgroup,
    TIMESTAMPS: lib.WGPUFeatureName_TimestampQuery,
}
_KINDS = "DiscreteGPU", "IntegratedGPU", "Unknown", "CPU"  # best first
_PRIMARY, _OPENGL = 0b1101, 0b0010  # of WGPUInstanceBackend; the first is Vulkan, Metal and Direct3D 12
_NO_LABELS = 0b100  # of WGPUInstanceFlag. Given any, wgpu leaves out its set-up for indirect dispatches.


class _Found(NamedTuple):
    handle: Any
    kind: str
    about: Adapter

    @property
    def name(self) -> str:
        return f"{self.about.name} ({self.about.backend})"


def _limits(adapter: Any) -> Any:
    lib.wgpuAdapterGetLimits(adapter, limits := api.new("Limits"))
    return limits


def _describe(adapter: Any) -> _Found:
    lib.wgpuAdapterGetInfo(adapter, info := api.new("AdapterInfo"))
    name = " ".join(filter(None, [api.text(info.device), api.text(info.description)]))
    kind, backend = api.enum_name(info, "adapterType"), api.enum_name(info, "backendType")
    lib.wgpuAdapterInfoFreeMembers(info[0])
    lib.wgpuAdapterGetFeatures(adapter, supported := api.new("SupportedFeatures"))
    offered = {feature for feature, code in _FEATURES.items() if code in supported.features[0 : supported.featureCount]}
    lib.wgpuSupportedFeaturesFreeMembers(supported[0])
    if kind not in ("IntegratedGPU", "CPU"):
        offered.discard(SHARED_MEMORY)  # kernels would reach it across the bus
    limits = _limits(adapter)
    about = Adapter(
        name=name,
        backend=f"wgpu-py on {backend}",
        software=kind == "CPU",
        features=LANGUAGE_FEATURES | offered,  # Naga translates these for every backend, though wgpu lists none
        limits={limit: getattr(limits, limit) for limit in DEFAULT_LIMITS},
    )
    return _Found(adapter, kind, about)


@cache
def _found(backends: int) -> list[_Found]:
    api.check_process()
    extras = api.new("InstanceExtras", chain={"sType": lib.WGPUSType_InstanceExtras}, backends=backends)
    extras.flags = _NO_LABELS
    instance = lib.wgpuCreateInstance([api.extended_by(extras)])
    handles = api.array("Adapter", lib.wgpuInstanceEnumerateAdapters(instance, ffi.NULL, ffi.NULL))
    lib.wgpuInstanceEnumerateAdapters(instance, ffi.NULL, handles)
    return list(map(_describe, handles))


def _ranked() -> Iterator[_Found]:
    """Best first. OpenGL takes long to start, so it is not asked while another backend has a GPU to offer."""
    primary = sorted(_found(_PRIMARY), key=lambda it: _KINDS.index(it.kind))
    named = "VK_ICD_FILENAMES" in os.environ or "VK_DRIVER_FILES" in os.environ  # then a software driver is wanted
    first = [it for it in primary if named or not it.about.software]
    yield from first
    yield from sorted([*primary[len(first) :], *_found(_OPENGL)], key=lambda it: _KINDS.index(it.kind))


def advice() -> str:
    """For a user whose GPU is not among the adapters."""
    return _ADVICE.get(sys.platform, _ADVICE["linux"])


async def adapters() -> list[Adapter]:
    return [it.about for it in _ranked()]


def _choose(choice: str | None) -> _Found:
    if (best := next(_ranked(), None)) is None:
        raise DeviceError(f"no WebGPU adapter was found. {advice()}")
    if choice is None or choice == "high-performance":
        return best
    if choice == "low-power":
        return next((it for it in _ranked() if it.kind == "IntegratedGPU"), best)
    for found in _ranked():
        if str(choice).lower() in found.name.lower():
            return found
    raise DeviceError(f"no adapter matches {choice!r}. This machine has: {'; '.join(it.name for it in _ranked())}")


async def open_device(choice: str | None, baseline: bool) -> NativeDevice:
    handle, _, about = _choose(choice)
    about = about.baseline() if baseline else about
    limits = _limits(handle)
    for limit, value in about.limits.items():
        setattr(limits, limit, value)
    return NativeDevice(handle, about, [code for name, code in _FEATURES.items() if name in about.features], limits)
