"""Race through wgpu-py, against the onnxruntime-ep-webgpu plug-in."""

import asyncio
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import onnxruntime
import onnxruntime_ep_webgpu

from .race import Provider, Race, Result, Run, run_race
from .trial import Array, Feeds


def race_natively(race: Race) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_race_here, race).result()


def _race_here(race: Race) -> Result:
    onnxruntime.set_default_logger_severity(3)  # Errors only.
    onnxruntime.register_execution_provider_library("webgpu", onnxruntime_ep_webgpu.get_library_path())
    return asyncio.run(run_race(race, _open_peer, time.thread_time))


async def _open_peer(model: bytes, provider: Provider) -> Run:
    name = onnxruntime_ep_webgpu.get_ep_name() if provider == "webgpu" else "CPUExecutionProvider"
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == name]
    if not devices:
        raise RuntimeError(f"ONNX Runtime found no device for its {name}")
    options = onnxruntime.SessionOptions()
    options.add_provider_for_devices(devices[:1], {})
    session = onnxruntime.InferenceSession(model, options, enable_fallback=False)

    async def run(feeds: Feeds) -> list[Array]:
        return list(session.run(None, feeds))

    return run
