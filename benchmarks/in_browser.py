"""Race in Chromium, against onnxruntime-web: the half that runs in Pyodide."""

import time
from typing import Any

import js
import numpy as np
from pyodide.code import run_js
from pyodide.ffi import JsException, jsnull, to_js

from onnx_wgsl.tools.race import Provider, Run

from .race import Race, Result, run_race
from .trial import Array, Forfeit, Trial


async def race_here(race: Race, peer_url: str) -> Result | Forfeit:
    ort = await _import(peer_url)
    ort.env.webgpu.powerPreference = "high-performance"

    async def open_peer(trial: Trial, provider: Provider) -> Run:
        try:
            return await _open_peer(ort, trial, provider)
        except JsException:
            if provider != "cpu":
                raise
        # The WebGPU bundle leaves some kernels out of its CPU provider.
        return await _open_peer(await _import(peer_url.replace("ort.webgpu.", "ort.wasm.")), trial, provider)

    return await run_race(race, open_peer, time.perf_counter)


async def _import(url: str) -> Any:
    ort = await run_js("(url) => import(url)")(url)
    ort.env.logLevel = "error"
    return ort


async def _open_peer(ort: Any, trial: Trial, provider: Provider) -> Run:
    options: dict[str, Any] = {"executionProviders": ["webgpu" if provider == "webgpu" else "wasm"]}
    if isinstance(trial.model, str) and (await js.fetch(data := f"{trial.model}.data", method="HEAD")).ok:
        options["externalData"] = [{"path": data.rpartition("/")[2], "data": data}]
    cached = trial.cache.inputs if provider == "webgpu" else ()
    if cached:
        options["preferredOutputLocation"] = "gpu-buffer"
    session = await ort.InferenceSession.create(to_js(trial.model), _plain_object(options))
    names = list(session.outputNames)
    kept = {name: await _on_gpu(ort, trial.feeds[name]) for name in cached}
    overwritten = {output: kept[name] for name, output in trial.cache.updates.items() if name in kept}
    fetches = _plain_object({name: overwritten.get(name, jsnull) for name in names})

    async def run() -> list[Array]:
        tensors = {
            name: kept[name] if name in kept else ort.Tensor.new(x.dtype.name, to_js(x.ravel()), to_js(x.shape))
            for name, x in trial.feeds.items()
        }
        results = await session.run(_plain_object(tensors), fetches)
        outputs = {name: getattr(results, name) for name in names if name not in overwritten}
        arrays = [await _as_array(outputs[name]) for name in names[: len(trial.expected)]]
        for output in outputs.values():
            output.dispose()
        return arrays

    return run


async def _as_array(tensor: Any) -> Array:
    return np.frombuffer((await tensor.getData()).to_bytes(), tensor.type).reshape(tensor.dims.to_py())


async def _on_gpu(ort: Any, array: Array) -> Any:
    device, usage = await js.Promise.resolve(ort.env.webgpu.device), js.GPUBufferUsage
    buffer = device.createBuffer(size=array.nbytes, usage=usage.STORAGE | usage.COPY_SRC | usage.COPY_DST)
    device.queue.writeBuffer(buffer, 0, to_js(array.ravel()))
    return ort.Tensor.fromGpuBuffer(buffer, dataType=array.dtype.name, dims=to_js(array.shape))


def _plain_object(entries: dict[str, Any]) -> Any:
    return to_js(entries, dict_converter=js.Object.fromEntries)
