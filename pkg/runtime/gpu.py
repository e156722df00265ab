"""An open device with its buffers and pipelines, and the settings that choose it."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..device import platform
from ..device.protocol import READBACK, Adapter, Device, Handle, Shader
from ..device.waiting import block
from ..dtypes import Array
from ..errors import SoftwareAdapterWarning, require
from ..layout import round_up
from .pool import Buffer, Pool
from .schedules import SCHEDULES, Schedule

STAGING_BUDGET = 16 << 20  # WebGPU keeps a copy of written data until the next submission

# Held while recording or launching, never while waiting for the GPU.
lock = threading.RLock()


@dataclass(frozen=True)
class Settings:
    adapter: str | None = None
    schedule: str | None = None
    baseline: bool = False
    poison: bool = False


class Gpu:
    def __init__(self, device: Device, pipelines: dict[Shader, Handle], schedule: Schedule, poison: bool) -> None:
        self.device = device
        self.adapter = device.adapter
        self.pipelines = pipelines
        self.schedule = schedule
        self.pool = Pool(device, poison)
        # A larger tensor takes several bindings, each a page of its buffer.
        self.page = self.adapter.limits["maxStorageBufferBindingSize"] & ~0xFF
        self.most_bindings = self.adapter.limits["maxStorageBuffersPerShaderStage"]
        self._unsubmitted = 0

    async def compile(self, shaders: Iterable[Shader]) -> None:
        """Put these shaders in `pipelines`."""
        if new := [shader for shader in dict.fromkeys(shaders) if shader not in self.pipelines]:
            self.pipelines.update(zip(new, await self.device.compile(new), strict=True))

    def write(self, buffer: Buffer, data: Array) -> None:
        whole = len(data) & ~3
        if whole:
            self.device.write(buffer.handle, 0, data[:whole])
        if whole < len(data):
            self.device.write(buffer.handle, whole, np.resize(data[whole:], 4))
        self._unsubmitted += len(data)
        if self._unsubmitted > STAGING_BUDGET:
            self.submit(self.device.record([]))

    def submit(self, recorded: Handle) -> None:
        self._unsubmitted = 0
        self.device.submit(recorded)

    async def read(self, buffers: Sequence[Buffer], sizes: Sequence[int]) -> list[Array]:
        """The first `sizes` bytes of each buffer, in one wait."""
        aligned = [round_up(size, 8) for size in sizes]
        with lock:
            staging = self.pool.borrow(sum(aligned), READBACK)
        data = await self.device.read([buffer.handle for buffer in buffers], aligned, staging.handle)
        self.pool.give_back(staging)  # not after a failure, which may leave it mapped
        return [data[start : start + size] for start, size in zip(accumulate(aligned, initial=0), sizes, strict=False)]

    @contextmanager
    def active(self) -> Iterator[None]:
        """Record kernels for this GPU, whatever the settings say by now."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def __repr__(self) -> str:
        return f"<Gpu {self.adapter.name}, {self.adapter.backend}, {self.schedule.name} schedule>"


_active: ContextVar[Gpu | None] = ContextVar("active", default=None)
_settings = Settings()
_devices: dict[tuple[str | None, bool], tuple[Device, dict[Shader, Handle]]] = {}
_gpus: dict[Settings, Gpu] = {}


def configure(
    adapter: str | None = None, schedule: str | None = None, baseline: bool = False, poison: bool = False
) -> None:
    """Choose how sessions and operators made from now on run. What is left out returns to its default.

    Args:
        adapter: "high-performance" or "low-power"; natively also part of a name from `adapters()`, and in browsers
            "software". The default is `ONNX_WGSL_ADAPTER`, or else the best adapter.
        schedule: "hardware" or "software". The default is `ONNX_WGSL_SCHEDULE`, or else what suits the adapter.
        baseline: Use WebGPU's default limits and no optional features.
        poison: Fill buffers with garbage before use, so that a read of unwritten memory shows.
    """
    global _settings
    _check_schedule(schedule)
    _settings = Settings(adapter, schedule, baseline, poison)


def _check_schedule(name: str | None) -> None:
    require(name is None or name in SCHEDULES, f"the schedule must be 'hardware' or 'software', not {name!r}")


async def connect() -> Gpu:
    """The GPU that the settings choose, opened on first use."""
    settings = _settings
    if active := _active.get():
        return active
    if settings not in _gpus or _gpus[settings].device.lost:
        with lock:
            opened = await _open(settings)
            if settings not in _gpus or _gpus[settings].device.lost:  # another task may have been quicker
                _gpus[settings] = opened
    return _gpus[settings]


async def _open(settings: Settings) -> Gpu:
    schedule = settings.schedule or os.environ.get("ONNX_WGSL_SCHEDULE") or None
    _check_schedule(schedule)
    key = settings.adapter or os.environ.get("ONNX_WGSL_ADAPTER") or None, settings.baseline
    if key not in _devices or _devices[key][0].lost:
        device = await platform().open_device(*key)
        if device.adapter.software and not any(known.adapter.software for known, _ in _devices.values()):
            message = f"{device.adapter.name} is a software adapter: results are right, but far slower than a GPU's"
            warnings.warn(message, SoftwareAdapterWarning, stacklevel=1)
        _devices[key] = device, {}
    device, pipelines = _devices[key]
    default = "software" if device.adapter.software else "hardware"
    return Gpu(device, pipelines, SCHEDULES[schedule or default], settings.poison)


def gpu() -> Gpu:
    """The blocking form of `connect`."""
    return block(connect(), "await onnx_wgsl.connect()")


async def adapters_async() -> list[Adapter]:
    """The adapters on offer, best first."""
    return await platform().adapters()


def adapters() -> list[Adapter]:
    """The blocking form of `adapters_async`."""
    return block(adapters_async(), "await onnx_wgsl.adapters_async()")
