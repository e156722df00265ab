"""An open device with its buffers and pipelines, and the settings that choose it."""

import os
import threading
import warnings
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate

from ..context import holding
from ..device import platform
from ..device.protocol import READBACK, SHARED_OUTPUT, SUBGROUP_ID, SUBGROUPS, Adapter, Device, Handle, Range, Shader
from ..device.waiting import block
from ..dtypes import Array
from ..errors import DeviceError, SoftwareAdapterWarning, require
from ..layout import round_up
from . import store
from .pool import Buffer, Memory, Pool
from .queue import Queue
from .schedules import SCHEDULES, Schedule

MAX_PIPELINES = 2048  # for each device, beside those that live plans hold

# Held while recording or launching, never while waiting for a run.
lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # or a child could inherit it locked, and hang before it reports the fork
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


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
        self.tuned: dict[str, store.Choice] = {}
        self.queue = Queue(device, schedule.piece)
        self.pool = Pool(device, self.queue.poison if poison else None)
        # A larger tensor takes several bindings, each a page of its buffer.
        self.page = self.adapter.limits["maxStorageBufferBindingSize"] & ~0xFF
        self.most_bindings = self.adapter.limits["maxStorageBuffersPerShaderStage"]
        self.numbers_subgroups = {SUBGROUPS, SUBGROUP_ID} <= self.adapter.features

    async def compile(self, shaders: Iterable[Shader]) -> dict[Shader, Handle]:
        """The pipeline of each shader. The most recently wanted ones are remembered."""
        found = {shader: self.pipelines.get(shader) for shader in shaders}
        if new := [shader for shader, pipeline in found.items() if pipeline is None]:
            found.update(zip(new, await self.device.compile(new), strict=True))
        with lock:
            for shader, pipeline in found.items():
                self.pipelines.pop(shader, None)
                self.pipelines[shader] = pipeline
            while len(self.pipelines) > MAX_PIPELINES:
                del self.pipelines[next(iter(self.pipelines))]
        return found

    @property
    def memory(self) -> Memory:
        """The bytes of GPU memory that are `held`, how many of those are `idle`, and the `peak` so far."""
        with lock:
            return self.pool.memory()

    def trim(self) -> None:
        """Free the idle memory now."""
        with lock, suppress(DeviceError):
            self.queue.flush()  # queued commands keep their buffers alive
        self.pool.release()

    async def keep_pace(self) -> None:
        if self.queue.is_ahead:
            with lock:
                self.queue.flush()
            await self.queue.catch_up()

    async def read(self, buffers: Sequence[Buffer], sizes: Sequence[int]) -> list[Array]:
        """The first `sizes` bytes of each buffer, in one wait."""
        staged = [(buffer, size) for buffer, size in zip(buffers, sizes, strict=True) if buffer.usage != SHARED_OUTPUT]
        copies = iter(await self._read_through_staging(staged) if staged else ())
        if not staged:
            with lock:
                self.queue.send()
        return [
            (await self.device.read(it.handle, round_up(size, 8)))[:size] if it.usage == SHARED_OUTPUT else next(copies)
            for it, size in zip(buffers, sizes, strict=True)
        ]

    async def _read_through_staging(self, parts: Sequence[tuple[Buffer, int]]) -> list[Array]:
        ranges = [Range(buffer.handle, 0, round_up(size, 8)) for buffer, size in parts]
        *starts, total = accumulate([it.size for it in ranges], initial=0)
        if total > self.pool.largest and len(parts) > 1:
            return [(await self._read_through_staging([part]))[0] for part in parts]
        with lock:
            staging = self.pool.borrow(total, READBACK)
            self.queue.send(ranges, staging.handle)
        data = await self.device.read(staging.handle, total)
        self.pool.give_back(staging)  # not after a failure, which may leave it mapped
        return [data[start : start + size] for start, (_, size) in zip(starts, parts, strict=True)]

    def active(self) -> AbstractContextManager[None]:
        """Record kernels for this GPU, whatever the settings say by now."""
        return holding(_active, self)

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
    opened = Gpu(device, pipelines, SCHEDULES[schedule or default], settings.poison)
    if os.environ.get("ONNX_WGSL_TUNING") != "off":
        opened.tuned = await store.load(opened)
    return opened


def gpu() -> Gpu:
    """The blocking form of `connect`."""
    return _active.get() or block(connect(), "await onnx_wgsl.connect()")


async def adapters_async() -> list[Adapter]:
    """The adapters on offer, best first."""
    return await platform().adapters()


def adapters() -> list[Adapter]:
    """The blocking form of `adapters_async`."""
    return block(adapters_async(), "await onnx_wgsl.adapters_async()")
