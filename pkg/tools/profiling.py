"""Where a model's GPU time goes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import accumulate
from statistics import fmean, median
from typing import Any, Literal

from ..device.waiting import block
from ..errors import require
from ..runtime.dispatch import Kernel
from ..session import InferenceSession
from .ceilings import Ceilings, measure_ceilings
from .stopwatch import has_timestamps, time_kernels


@dataclass(frozen=True)
class KernelTime:
    """A kernel's calls in one run. There are several in the body of a loop."""

    kernel: Kernel
    calls: int
    seconds: float
    bandwidth_share: float | None  # of the adapter's ceilings
    arithmetic_share: float | None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | self.kernel.to_dict()


@dataclass(frozen=True)
class Profile:
    adapter: str
    software: bool
    schedule: str
    # Without timestamp queries each kernel is submitted alone, and its time includes the trip to the GPU and back.
    method: Literal["timestamps", "submissions"]
    runs: int
    ceilings: Ceilings
    kernels: list[KernelTime]  # in the order in which they first run

    @property
    def seconds(self) -> float:
        return sum(it.seconds for it in self.kernels)

    def to_dict(self) -> dict[str, Any]:
        """In the types of JSON."""
        kernels = [it.to_dict() for it in self.kernels]
        return vars(self) | {"ceilings": asdict(self.ceilings), "seconds": self.seconds, "kernels": kernels}

    def trace(self) -> dict[str, Any]:
        """The kernels end to end, in the Trace Event Format. Perfetto opens its JSON."""
        track = {"pid": 1, "tid": 1}
        names = {"process_name": self.adapter, "thread_name": f"Kernels, timed by {self.method}"}
        starts = accumulate((it.seconds for it in self.kernels), initial=0.0)
        slices = [
            {"ph": "X", "name": ", ".join(it.kernel.nodes) or it.kernel.name, "cat": it.kernel.name, **track}
            | {"ts": start * 1e6, "dur": it.seconds * 1e6, "args": it.to_dict()}
            for start, it in zip(starts, self.kernels, strict=False)
        ]
        labels = [{"ph": "M", "name": key, "args": {"name": name}, **track} for key, name in names.items()]
        return {"traceEvents": labels + slices, "displayTimeUnit": "ms"}


async def profile_async(
    session: InferenceSession,
    feeds: Mapping[str, Any],
    *,
    runs: int = 5,
    ceilings: Ceilings | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Profile:
    """Time each kernel of a run, as the median of `runs`. `progress(done, total)` is called after each.

    `ceilings` may come from an earlier profile, to save measuring them again.
    """
    require(runs > 0, "a profile needs at least one run")
    gpu, run = session.gpu, partial(session.run_async, None, feeds)
    await run()  # which compiles the shaders and packs the weights
    samples: dict[int, tuple[Kernel, list[float]]] = {}  # by identity, since two layers can have equal kernels
    for done in range(runs):
        for kernel, seconds in await time_kernels(gpu, run):
            samples.setdefault(id(kernel), (kernel, []))[1].append(seconds)
        if progress:
            progress(done + 1, runs)
    ceilings = ceilings or await measure_ceilings(gpu)
    return Profile(
        adapter=f"{gpu.adapter.name} ({gpu.adapter.backend})",
        software=gpu.adapter.software,
        schedule=gpu.schedule.name,
        method="timestamps" if has_timestamps(gpu) else "submissions",
        runs=runs,
        ceilings=ceilings,
        kernels=[_summary(kernel, times, runs, ceilings) for kernel, times in samples.values()],
    )


def profile(session: InferenceSession, feeds: Mapping[str, Any], **options: Any) -> Profile:
    """The blocking form of `profile_async`."""
    return block(profile_async(session, feeds, **options), "await onnx_wgsl.tools.profile_async(...)")


def _summary(kernel: Kernel, times: Sequence[float], runs: int, ceilings: Ceilings) -> KernelTime:
    each = median(times) or fmean(times)  # a coarse clock reads zero for most calls of a short kernel

    def share(amount: int, ceiling: float) -> float | None:
        return amount / each / ceiling if amount and each else None

    return KernelTime(
        kernel,
        calls=max(round(len(times) / runs), 1),
        seconds=each * len(times) / runs,
        bandwidth_share=share(kernel.bytes_bound, ceilings.bytes_per_second),
        arithmetic_share=share(kernel.multiply_adds, ceilings.multiply_adds_per_second),
    )
