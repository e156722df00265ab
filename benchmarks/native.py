"""Race through wgpu-py, against the onnxruntime-ep-webgpu plug-in."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import Any, TypeVar

import onnxruntime

from onnx_wgsl.device.waiting import block
from onnx_wgsl.tools import peer
from onnx_wgsl.tools.race import Provider, Run

from .race import Race, Result, run_race
from .trial import Array, Forfeit, Trial

T = TypeVar("T")


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def race_natively(race: Race) -> Result | Forfeit:
    return in_new_process(_race_here, race)


def _race_here(race: Race) -> Result | Forfeit:
    peer.load_plugin()
    for module in ("onnx_wgsl.device.native", "jinja2"):  # We import these late, but no side's first run has imports.
        import_module(module)
    return block(run_race(race, _open_peer, time.thread_time), "run_race")  # As `run` waits, and the peer too.


async def _open_peer(trial: Trial, provider: Provider) -> Run:
    session = peer.open_session(trial.model, provider)
    return _with_cache(session, trial, provider) if trial.cache.inputs else peer.runner(session, trial.feeds)


def _with_cache(session: Any, trial: Trial, provider: Provider) -> Run:
    """Bind each cache as both input and output, as onnxruntime-genai does."""
    kept = {name: _on_device(session, trial.feeds[name], provider) for name in trial.cache.inputs}
    overwritten = {output: kept[name] for name, output in trial.cache.updates.items()}
    first, *others = (output.name for output in session.get_outputs())

    async def run() -> list[Array]:
        binding = session.io_binding()
        for name, array in trial.feeds.items():
            binding.bind_ortvalue_input(name, kept.get(name) or onnxruntime.OrtValue.ortvalue_from_numpy(array))
        binding.bind_output(first)
        for name in others:
            if name in overwritten:
                binding.bind_ortvalue_output(name, overwritten[name])
            else:
                binding.bind_output(name, provider)
        session.run_with_iobinding(binding)
        return [binding.get_outputs()[0].numpy()]

    return run


def _on_device(session: Any, array: Array, provider: Provider) -> Any:
    value = session.create_ortvalue_from_shape_and_type(array.shape, array.dtype.type, provider)
    value.update_inplace(array)
    return value
