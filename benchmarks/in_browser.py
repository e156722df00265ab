"""Race in Chromium, against onnxruntime-web: the half that runs in Pyodide."""

import time
from functools import partial
from typing import Any

import js
import numpy as np
from pyodide.code import run_js
from pyodide.ffi import to_js

from .race import Provider, Race, Result, Run, run_race
from .trial import Array, Feeds


async def race_here(race: Race, peer_url: str) -> Result:
    ort = await run_js("(url) => import(url)")(peer_url)
    ort.env.logLevel = "error"
    ort.env.webgpu.powerPreference = "high-performance"
    return await run_race(race, partial(_open_peer, ort), time.perf_counter)


async def _open_peer(ort: Any, model: bytes, provider: Provider) -> Run:
    options = {"executionProviders": ["webgpu" if provider == "webgpu" else "wasm"]}
    session = await ort.InferenceSession.create(to_js(model), _plain_object(options))

    async def run(feeds: Feeds) -> list[Array]:
        tensors = {name: ort.Tensor.new(x.dtype.name, to_js(x.ravel()), to_js(x.shape)) for name, x in feeds.items()}
        results = await session.run(_plain_object(tensors))
        outputs = [getattr(results, name) for name in session.outputNames]
        return [np.frombuffer(y.data.to_bytes(), y.type).reshape(y.dims.to_py()) for y in outputs]

    return run


def _plain_object(entries: dict[str, Any]) -> Any:
    return to_js(entries, dict_converter=js.Object.fromEntries)
