"""What running a model costs, apart from time. The same natively and in a browser."""

import gc
import tracemalloc
from dataclasses import dataclass
from unittest.mock import patch

import onnx_wgsl as ow
from onnx_wgsl.execution import program

from .race import runner
from .trial import Feeds, Trial, WrongResultError

# A value can reach the host in no other way than between segments, so if those are all small, it did no tensor work.
MAX_HOST_ELEMENTS = 64


@dataclass(frozen=True)
class Audit:
    error: float
    dispatches: int
    segments: int
    host_elements: int  # Of the largest value that the host asked for during a run.
    peak_bytes: int
    host_bytes: int  # What Python and NumPy hold for the model, once it is open.
    shaders: int
    resized_shaders: int | None


async def audit(trial: Trial, resized: Feeds | None) -> Audit:
    """Call this in a new process or browser, so that nothing else is on the GPU."""
    ow.configure(baseline=trial.baseline)
    gpu = await ow.connect()
    tracemalloc.start()
    session = await ow.InferenceSession.create(trial.model)
    gc.collect()
    host_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    run = runner(session, trial.feeds, trial.cache)
    trial.check("onnx-wgsl", await run())
    with ow.watch() as kernels, patch.object(program, "read", wraps=vars(program)["read"]) as reads:
        error = trial.check("a replay in onnx-wgsl", await run())
    largest = max((tensor.size for call in reads.call_args_list for tensor in call.args[1]), default=0)
    if largest > MAX_HOST_ELEMENTS:
        raise WrongResultError(f"{trial.name}: the host asked for a tensor of {largest:,} elements")

    peak, shaders = gpu.pool.peak, len(gpu.pipelines)
    if resized:
        await runner(session, resized, trial.cache)()
    compiled = len(gpu.pipelines) - shaders if resized else None
    return Audit(error, len(kernels), reads.call_count + 1, largest, peak, host_bytes, shaders, compiled)
