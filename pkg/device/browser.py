"""The device protocol on `navigator.gpu`, under Pyodide."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

import js
import numpy as np
from pyodide.code import run_js
from pyodide.ffi import JsException, can_run_sync, create_proxy, run_sync, to_js

from ..dtypes import Array
from ..errors import BlockingError, DeviceError
from .protocol import (
    DEFAULT_LIMITS,
    LANGUAGE_FEATURES,
    OPTIONAL_FEATURES,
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

_ADVICE = (
    "Use a current Chrome, Edge, Firefox or Safari, and serve the page over HTTPS or from localhost. "
    "On Linux, Chrome may need chrome://flags/#enable-unsafe-webgpu, and Firefox dom.webgpu.enabled in about:config."
)
_CHOICES: dict[str | None, dict[str, object]] = {
    None: {"powerPreference": "high-performance"},
    "high-performance": {"powerPreference": "high-performance"},
    "low-power": {"powerPreference": "low-power"},
    "software": {"forceFallbackAdapter": True},
}


def _to_js(value: object) -> Any:
    return to_js(value, dict_converter=js.Object.fromEntries, create_pyproxies=False)


async def _wait(start: Callable[[], Awaitable[Any]], failure: type[Exception] = DeviceError) -> Any:
    """Start a promise and wait for it. Nothing is started where waiting is impossible."""
    async_form = blocking.get()
    if async_form and not can_run_sync():
        raise BlockingError(
            f"this call cannot block here, for lack of JavaScript Promise Integration: use `{async_form}`"
        )
    try:
        return run_sync(start()) if async_form else await start()
    except JsException as error:
        raise failure(error.message) from None


async def _request_adapter(choice: str | None) -> Any:
    if choice not in _CHOICES:
        raise DeviceError(f"browsers choose by 'high-performance', 'low-power' or 'software', not by {choice!r}")
    gpu = getattr(js.navigator, "gpu", None)
    return gpu and await _wait(lambda: gpu.requestAdapter(_to_js(_CHOICES[choice])))


def _describe(adapter: Any) -> Adapter:
    info = adapter.info
    name = " ".join(filter(None, [info.vendor, info.architecture, info.device, info.description]))
    features = {feature for feature in OPTIONAL_FEATURES if adapter.features.has(feature)}
    features |= LANGUAGE_FEATURES & set(js.navigator.gpu.wgslLanguageFeatures)
    return Adapter(
        name=name or "unnamed adapter",
        backend="navigator.gpu",
        software=bool(getattr(info, "isFallbackAdapter", False)),
        features=frozenset(features),
        limits={limit: int(getattr(adapter.limits, limit)) for limit in DEFAULT_LIMITS},
    )


async def adapters() -> list[Adapter]:
    found = [_describe(adapter) for choice in _CHOICES if choice and (adapter := await _request_adapter(choice))]
    return list({adapter.name: adapter for adapter in found}.values())


async def open_device(choice: str | None, baseline: bool) -> "BrowserDevice":
    adapter = await _request_adapter(choice)
    if not adapter:
        raise DeviceError(f"this browser offers no WebGPU adapter. {_ADVICE}")
    about = _describe(adapter).baseline() if baseline else _describe(adapter)
    descriptor = {"requiredFeatures": list(about.features - LANGUAGE_FEATURES), "requiredLimits": about.limits}
    return BrowserDevice(about, await _wait(lambda: adapter.requestDevice(_to_js(descriptor))))


@cache
def _script(name: str) -> Any:
    return run_js(files(__package__).joinpath(name).read_text("utf-8"))


class _Fetched:
    def __init__(self, data: Any) -> None:
        self._data, self.size = data, int(data.length)

    def read(self, offset: int, length: int) -> Array:
        piece = np.empty(length, np.uint8)
        self._data.subarray(offset, offset + length).assign_to(piece)
        return piece


async def fetch(url: str, progress: Progress) -> Download:
    report = create_proxy(lambda done, total: progress(url, done, total or None))
    try:
        return _Fetched(await _wait(lambda: _script("download.js")(url, report), OSError))
    finally:
        report.destroy()


def set_aside(data: bytes) -> Download | None:
    return None


def location(name: str) -> str:
    return f"{name}, in this site's Cache Storage"


async def recall(name: str) -> bytes | None:
    if blocking.get() and not can_run_sync():
        return None
    data = await _wait(lambda: _script("storage.js").recall(name), OSError)
    return None if data is None else bytes(data.to_bytes())


async def remember(name: str, data: bytes) -> None:
    await _wait(lambda: _script("storage.js").remember(name, to_js(data)), OSError)


class BrowserDevice:
    def __init__(self, adapter: Adapter, device: Any) -> None:
        self.adapter = adapter
        self._glue = _script("browser.js")(device)

    @property
    def lost(self) -> bool:
        return bool(self._glue.lost())

    def create_buffer(self, size: int, usage: int) -> Handle:
        return self._glue.createBuffer(size, usage)

    def write(self, buffer: Handle, offset: int, data: Array) -> None:
        self._glue.write(buffer, offset, data)

    async def compile(self, shaders: Sequence[Shader]) -> list[Handle]:
        described = _to_js([[shader.source, shader.binding_types] for shader in shaders])
        if blocking.get() and not can_run_sync():
            return list(self._glue.compile(described))  # so that `ops` work without JSPI
        return list(await _wait(lambda: self._glue.compileAsync(described)))

    def bind(self, pipeline: Handle, ranges: Sequence[Range]) -> Handle:
        return self._glue.bind(pipeline, *chain.from_iterable(ranges))

    def record(self, commands: Sequence[Command]) -> Handle:
        return _to_js([list(command) for command in commands])

    def submit(self, recorded: Sequence[Handle], copies: Sequence[Range] = (), staging: Handle = None) -> None:
        self._glue.submit(staging, len(recorded), *recorded, *chain.from_iterable(copies))

    async def read(self, buffer: Handle, size: int) -> Array:
        mapped = await _wait(lambda: self._glue.map(buffer, size))
        data = np.empty(size, np.uint8)
        mapped.assign_to(data)
        buffer.unmap()
        return data

    async def time(self, passes: Sequence[Sequence[Command]]) -> Array:
        size = 16 * len(passes)
        results, staging = self.create_buffer(size, QUERY_RESULTS), self.create_buffer(size, READBACK)
        self._glue.submitTimed(results, staging, *map(self.record, passes))
        return (await self.read(staging, size)).view(np.int64)

    async def drain(self) -> None:
        if not blocking.get() or can_run_sync():
            await _wait(lambda: self._glue.drain())

    def destroy(self, buffer: Handle) -> None:
        buffer.destroy()
