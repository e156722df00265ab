"""The device protocol on wgpu-py."""

import asyncio
import os
import re
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, wraps
from http.client import HTTPException
from tempfile import TemporaryFile
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.request import urlopen

import numpy as np
import wgpu

from ..cache import cache_folder
from ..dtypes import Array
from ..errors import DeviceError
from . import native_replay as replay
from .protocol import (
    DEFAULT_LIMITS,
    OPTIONAL_FEATURES,
    PACKED_DOT,
    QUERY_RESULTS,
    READBACK,
    Adapter,
    Command,
    Download,
    Handle,
    Progress,
    Range,
    Shader,
)
from .waiting import blocking

P = ParamSpec("P")
T = TypeVar("T")

_ADVICE = {
    "linux": "Install the Vulkan loader and your GPU's Vulkan driver. On Debian or Ubuntu, "
    "`apt install libvulkan1 mesa-vulkan-drivers` covers AMD, Intel and a software adapter.",
    "win32": "Update the graphics driver: WebGPU needs Direct3D 12 or Vulkan.",
    "darwin": "WebGPU needs Metal, which some virtual machines lack.",
}
_WGPU_FEATURES = {"subgroups": "subgroup"}  # where wgpu's name is not WebGPU's
_AFTER_LOSS = "A new InferenceSession will open it again."

_owner: int | None = None  # the process that started the driver, whose threads a fork does not copy


def _check_process() -> None:
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise DeviceError("a GPU cannot be used after a fork. Use multiprocessing's 'spawn' or 'forkserver' method.")


def _checked(method: Callable[Concatenate["NativeDevice", P], T]) -> Callable[Concatenate["NativeDevice", P], T]:
    """Turn wgpu-py's exceptions into ours."""

    @wraps(method)
    def checked(device: "NativeDevice", /, *args: P.args, **kwargs: P.kwargs) -> T:
        _check_process()
        if device.lost:
            raise DeviceError(f"the device was lost. {_AFTER_LOSS}")
        try:
            return method(device, *args, **kwargs)
        except (wgpu.GPUError, wgpu.GPUPipelineError, RuntimeError) as error:
            device.lost = "device is lost" in str(error).lower()
            reason = f"the device was lost. {_AFTER_LOSS}" if device.lost else f"the GPU reported an error: {error}"
            raise DeviceError(reason) from error

    return checked


def _hyphenated(limit: str) -> str:
    return re.sub("([A-Z])", r"-\1", limit).lower()


def _describe(adapter: Any, baseline: bool = False) -> Adapter:
    offered = {name for name in OPTIONAL_FEATURES if {name, _WGPU_FEATURES.get(name)} & adapter.features}
    return Adapter(
        name=" ".join(filter(None, [adapter.info["device"], adapter.info["description"]])),
        backend=f"wgpu-py on {adapter.info['backend_type']}",
        software=adapter.info["adapter_type"] == "CPU",
        # Naga translates packed dot products for every backend, though wgpu-py lists no language features.
        features=frozenset() if baseline else frozenset({PACKED_DOT, *offered}),
        limits=DEFAULT_LIMITS if baseline else {name: adapter.limits[_hyphenated(name)] for name in DEFAULT_LIMITS},
    )


@cache
def _ranked() -> list[Any]:
    def rank(adapter: Any) -> tuple[int, bool]:
        kind = {"DiscreteGPU": 0, "IntegratedGPU": 1, "CPU": 3}.get(adapter.info["adapter_type"], 2)
        return kind, "GL" in adapter.info["backend_type"]

    _check_process()
    return sorted(wgpu.gpu.enumerate_adapters_sync(), key=rank)


def advice() -> str:
    """For a user whose GPU is not among the adapters."""
    return _ADVICE.get(sys.platform, _ADVICE["linux"])


async def adapters() -> list[Adapter]:
    return [_describe(adapter) for adapter in _ranked()]


async def open_device(choice: str | None, baseline: bool) -> "NativeDevice":
    if not _ranked():
        raise DeviceError(f"no WebGPU adapter was found. {advice()}")
    found = {f"{about.name} ({about.backend})": it for about, it in zip(await adapters(), _ranked(), strict=True)}
    if choice == "low-power":
        return NativeDevice(min(_ranked(), key=lambda it: it.info["adapter_type"] != "IntegratedGPU"), baseline)
    for name, adapter in found.items():
        if choice in (None, "high-performance") or str(choice).lower() in name.lower():
            return NativeDevice(adapter, baseline)
    raise DeviceError(f"no adapter matches {choice!r}. This machine has: {'; '.join(found)}")


class _Spooled:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()
        self.size = sum(map(self._file.write, pieces))
        self._file.flush()

    def read(self, offset: int, length: int) -> Array:
        with self._reading:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(length), np.uint8)


def _arriving(url: str, progress: Progress) -> Iterator[bytes]:
    done = 0
    try:
        with urlopen(url, timeout=60) as response:
            total = response.length
            while piece := response.read(1 << 20):
                yield piece
                progress(url, done := done + len(piece), total)
    except HTTPException as error:
        raise OSError(repr(error)) from error
    if done < (total or 0):
        raise OSError(f"the connection closed after {done:,} of {total:,} bytes")


async def fetch(url: str, progress: Progress) -> Download:
    pieces = _arriving(url, progress)
    return _Spooled(pieces) if blocking.get() else await asyncio.to_thread(_Spooled, pieces)


def set_aside(data: bytes) -> Download | None:
    try:
        return _Spooled([data])
    except OSError:
        return None


def location(name: str) -> str:
    return str(cache_folder() / name)


async def recall(name: str) -> bytes | None:
    path = cache_folder() / name
    return path.read_bytes() if path.exists() else None


async def remember(name: str, data: bytes) -> None:
    cache_folder().mkdir(parents=True, exist_ok=True)
    staged = cache_folder() / f"{name}.{os.getpid()}"  # so that no reader finds half a file
    staged.write_bytes(data)
    staged.replace(cache_folder() / name)


class NativeDevice:
    lost = False

    @_checked
    def __init__(self, adapter: Any, baseline: bool) -> None:
        self.adapter = _describe(adapter, baseline)
        features = {spelling for name in self.adapter.features for spelling in (name, _WGPU_FEATURES.get(name))}
        self._device = adapter.request_device_sync(
            required_features=list(features & adapter.features),
            required_limits={_hyphenated(name): value for name, value in self.adapter.limits.items()},
        )
        self._queue = self._device.queue

    @_checked
    def create_buffer(self, size: int, usage: int) -> Handle:
        return self._device.create_buffer(size=size, usage=usage)

    @_checked
    def write(self, buffer: Handle, offset: int, data: Array) -> None:
        replay.write(self._device, buffer, offset, data)

    async def compile(self, shaders: Sequence[Shader]) -> list[Handle]:
        return [self._compile(shader) for shader in shaders]

    @_checked
    def _compile(self, shader: Shader) -> Handle:
        layout = self._device.create_bind_group_layout(
            entries=[
                {"binding": binding, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": kind}}
                for binding, kind in enumerate(shader.binding_types)
            ]
        )
        pipeline = self._device.create_compute_pipeline(
            layout=self._device.create_pipeline_layout(bind_group_layouts=[layout]),
            compute={"module": self._device.create_shader_module(code=shader.source), "entry_point": "main"},
        )
        return pipeline, layout

    @_checked
    def bind(self, pipeline: Handle, ranges: Sequence[Range]) -> Handle:
        entries = [{"binding": binding, "resource": it._asdict()} for binding, it in enumerate(ranges)]
        return self._device.create_bind_group(layout=pipeline[1], entries=entries)

    def record(self, commands: Sequence[Command]) -> Handle:
        return commands

    @_checked
    def submit(self, recorded: Handle | None, copies: Sequence[Range] = (), staging: Handle = None) -> None:
        replay.submit(self._device, recorded or (), copies, staging)

    async def read(self, staging: Handle, size: int) -> Array:
        if not (self._map(staging, size) if blocking.get() else await asyncio.to_thread(self._map, staging, size)):
            self.lost = True  # nothing else ends a mapping that someone still waits for
        return self._take_mapped(staging, size)

    @_checked
    def _map(self, staging: Handle, size: int) -> bool:
        return replay.map_for_reading(self._device, staging, size)

    @_checked
    def _take_mapped(self, staging: Handle, size: int) -> Array:
        return replay.take_mapped(self._device, staging, size)

    async def time(self, passes: Sequence[Sequence[Command]]) -> Array:
        size = 16 * len(passes)
        ticks = (await self.read(self._submit_timed(passes, size), size)).view(np.int64)
        return np.asarray((ticks - ticks[0]) * replay.nanoseconds_in_a_tick(self._device))

    @_checked
    def _submit_timed(self, passes: Sequence[Sequence[Command]], size: int) -> Handle:
        queries = self._device.create_query_set(type="timestamp", count=2 * len(passes))
        results, staging = self.create_buffer(size, QUERY_RESULTS), self.create_buffer(size, READBACK)
        encoder = self._device.create_command_encoder()
        for at, commands in enumerate(passes):
            places = {"beginning_of_pass_write_index": 2 * at, "end_of_pass_write_index": 2 * at + 1}
            compute = encoder.begin_compute_pass(timestamp_writes={"query_set": queries, **places})
            replay.encode(compute._internal, commands)
            compute.end()
        encoder.resolve_query_set(queries, 0, 2 * len(passes), results, 0)
        encoder.copy_buffer_to_buffer(results, 0, staging, 0, size)
        self._queue.submit([encoder.finish()])
        return staging

    async def drain(self) -> None:
        self._wait() if blocking.get() else await asyncio.to_thread(self._wait)

    def destroy(self, buffer: Handle) -> None:
        if _owner and _owner == os.getpid():  # Python clears `_owner` before `os` when it exits.
            buffer.destroy()

    @_checked
    def _wait(self) -> None:
        replay.wait(self._device)
