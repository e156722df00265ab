"""How time and memory grow when an input does, against how the arithmetic grows."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import onnx_wgsl as ow
from onnx_wgsl.device.waiting import block

from .native import in_new_process
from .race import runner
from .report import Columns, megabytes, milliseconds
from .trial import Cache, Feeds, Model
from .workloads import Network, Weights, language, minilm, resnet, vision
from .workloads._pictures import noise


class Growth(NamedTuple):
    network: Network
    what: str
    feeds: Callable[[int], Feeds]  # For 1, and for ten times as much.

    @property
    def name(self) -> str:
        return f"{self.network.name}, {self.what}"


def _images(count: int) -> Feeds:
    return noise(batch=count)


def _pixels(times: int) -> Feeds:
    return noise(size=round(160 * times**0.5))


GROWTHS = [
    Growth(resnet.FLOAT32, "1 to 10 images", _images),
    Growth(resnet.FLOAT32, "160 to 506 pixels square", _pixels),
    Growth(resnet.QOPERATOR, "1 to 10 images", _images),
    Growth(vision.MOBILENET, "1 to 10 images", _images),
    Growth(vision.SHUFFLENET, "160 to 506 pixels square", _pixels),
    Growth(minilm.FLOAT32, "1 to 10 texts", partial(minilm.tokens, 128)),
    Growth(minilm.FLOAT32, "48 to 480 tokens", lambda times: minilm.tokens(48 * times)),
    Growth(minilm.INT8, "48 to 480 tokens", lambda times: minilm.tokens(48 * times)),
    Growth(language.GPT2, "32 to 320 tokens", lambda times: language.gpt2_tokens(32 * times)),
    Growth(language.PREFILL, "48 to 480 tokens", lambda times: language.SMOLLM2.feeds(0, 48 * times, 48 * times)),
    Growth(language.DECODE, "after 200 to 2,000", lambda times: language.SMOLLM2.feeds(200 * times, 1, 204 * times)),
]


class Cost(NamedTuple):
    multiply_adds: int
    seconds: float
    memory: int  # Bytes on the GPU that a run takes beyond the weights.


@dataclass(frozen=True)
class Scaled:
    name: str
    small: Cost
    large: Cost


COLUMNS: Columns[Scaled] = {
    "Arithmetic, times": lambda it: f"{it.large.multiply_adds / it.small.multiply_adds:.1f}",
    "Time, times": lambda it: f"{it.large.seconds / it.small.seconds:.1f}",
    "Memory, times": lambda it: f"{it.large.memory / it.small.memory:.1f}",
    "Larger run, ms": lambda it: milliseconds(it.large.seconds),
    "Its memory, MB": lambda it: megabytes(it.large.memory),
}


def _cost(model: Model, feeds: Feeds, cache: Cache, schedule: str | None, runs: int) -> Cost:
    ow.configure(schedule=schedule)
    session = ow.InferenceSession(model)
    run = runner(session, feeds, cache)
    block(run(), "run")
    session.gpu.trim()
    resident = session.gpu.memory.held
    with ow.watch() as kernels:
        block(run(), "run")
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        block(run(), "run")
        seconds.append(time.perf_counter() - start)
    work = sum(kernel.multiply_adds for kernel in kernels)
    return Cost(work, statistics.median(seconds), session.gpu.memory.held - resident)


def scale(growth: Growth, weights: Weights, schedule: str | None, runs: int) -> Scaled:
    model, cache = growth.network.model(weights), growth.network.cache
    small, large = (in_new_process(_cost, model, growth.feeds(times), cache, schedule, runs) for times in (1, 10))
    return Scaled(growth.name, small, large)
