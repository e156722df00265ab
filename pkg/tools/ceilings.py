"""The most that an adapter does in a second, measured with kernels that do nothing else."""

from dataclasses import dataclass

import numpy as np

from ..dtypes import float32
from ..errors import DeviceError
from ..kernels import launch
from ..runtime.gpu import Gpu, connect, lock
from ..tensor import Tensor, empty, wrap
from .stopwatch import Job

_TRIES = 5
_CHAINS, _UNROLLED, _TURNS = 3, 16, 64


@dataclass(frozen=True)
class Ceilings:
    bytes_per_second: float  # read and written together
    multiply_adds_per_second: float  # in float32


async def measure_ceilings(gpu: Gpu | None = None) -> Ceilings:
    """Each is the best of a few tries, since other programs can only slow a try down."""
    gpu = gpu or await connect()
    # A copy must be too large for the caches, and a GPU needs far more invocations than a CPU to fill it.
    elements, invocations = (1 << 22, 1 << 13) if gpu.adapter.software else (1 << 24, 1 << 19)
    with lock, gpu.active():
        x = wrap(np.ones(elements, np.float32))
        copied, chained = -x, _chains(x[:invocations], gpu.schedule.threads)
    multiply_adds = invocations * 4 * _CHAINS * _UNROLLED * _TURNS
    return Ceilings(2 * x.nbytes / await _best(Job(gpu, copied)), multiply_adds / await _best(Job(gpu, chained)))


def _chains(x: Tensor, threads: int) -> Tensor:
    y = empty(x.shape, float32)
    launch(
        "ceiling",
        groups=x.size // threads,
        threads=threads,
        reads={"x": x},
        result=y,
        uniforms={"turns": _TURNS, "factor": 0.5},
        chains=_CHAINS,
        unrolled=_UNROLLED,
    )
    return y


async def _best(job: Job) -> float:
    await job.run()
    if times := [seconds for _ in range(_TRIES) if (seconds := await job.seconds())]:
        return min(times)
    raise DeviceError("this adapter's timestamps stand still. With the `baseline` setting, the host's clock is used.")
