"""Finds, by timing them on this adapter, the best tile and split for each of a model's products."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..context import holding
from ..device.waiting import block
from ..dtypes import Array
from ..errors import DeviceError, LimitError
from ..execution.recording import compute
from ..kernels import winograd
from ..kernels.choosing import Arguments, Rule, chooser, describe
from ..kernels.operands import is_inline
from ..kernels.product import Blocks, product
from ..kernels.steps import current_node
from ..model.sources import Source
from ..runtime import store
from ..runtime.dispatch import watch
from ..runtime.gpu import Gpu, connect, lock
from ..runtime.schedules import Schedule, Tile
from ..runtime.storage import Storage
from ..runtime.store import Choice
from ..session import InferenceSession
from ..tensor import Tensor, constant, wrap
from .stopwatch import Job

TILES_TRIED = 8  # for each product: those that the schedule's rule likes best
BUSY_GROUPS = (1, 8, 32, 128, 512, 2048)
HEATS, FINALS = 3, 7  # timings of each candidate, and then of the best one and the default in turns
CLEAR_GAIN = 1.1


@dataclass(frozen=True)
class Outcome:
    product: str
    nodes: list[str]
    default: Choice
    chosen: Choice  # the default, unless another is clearly faster
    default_seconds: float
    chosen_seconds: float
    tried: int
    rejected: list[str]  # candidates that failed, or gave another result than the default


@dataclass(frozen=True)
class Tuning:
    outcomes: list[Outcome]
    store: str | None  # where the choices are kept


@dataclass
class _Problem:
    rule: Rule
    arguments: Arguments  # with the tensors' layouts, but without their data
    nodes: dict[str, None] = field(default_factory=dict)


async def tune_async(
    source: Source,
    feeds: Mapping[str, Any],
    *,
    save: bool = True,
    allow_winograd: bool = True,
    progress: Callable[[int, int], object] | None = None,
) -> Tuning:
    """Tune the products that the model has for the shapes of `feeds`. Sessions opened afterwards use the winners.

    With `save`, so do later programs on this adapter and driver. `progress(done, total)` counts products.
    Winograd's convolution can be faster, and takes more memory.
    """
    gpu = await connect()
    problems = await _problems(source, feeds)
    outcomes: list[Outcome] = []
    for name, problem in problems.items():
        if progress:
            progress(len(outcomes), len(problems))
        outcomes.append(await _contest(gpu, name, problem, allow_winograd))
    winners = {it.product: it.chosen for it in outcomes if it.chosen != it.default}

    def updated(choices: dict[str, Choice]) -> dict[str, Choice]:
        return {name: choice for name, choice in choices.items() if name not in problems} | winners

    gpu.tuned = updated(gpu.tuned)
    return Tuning(outcomes, await store.save(gpu, updated(await store.load(gpu))) if save and outcomes else None)


def tune(source: Source, feeds: Mapping[str, Any], **options: Any) -> Tuning:
    """The blocking form of `tune_async`."""
    return block(tune_async(source, feeds, **options), "await onnx_wgsl.tools.tune_async(...)")


async def _problems(source: Source, feeds: Mapping[str, Any]) -> dict[str, _Problem]:
    """The distinct products that every run computes."""
    problems: dict[str, _Problem] = {}

    def note(rule: Rule, arguments: Arguments) -> None:
        a, b = arguments["a"], arguments["b"]
        if a.size and b.size and not (a.storage.constant and b.storage.constant):
            problem = problems.setdefault(describe(arguments), _Problem(rule, _mapped(_hollow, arguments)))
            problem.nodes[current_node.get() or ""] = None

    with holding(chooser, note), await InferenceSession.create(source) as session:
        await session.run_async(None, feeds)
    return problems


def _mapped(change: Callable[[Tensor], Tensor], arguments: Arguments) -> Arguments:
    def mapped(value: Any) -> Any:
        if isinstance(value, Blocks):
            return Blocks(*map(mapped, value))
        return change(value) if isinstance(value, Tensor) else value

    return {name: mapped(value) for name, value in arguments.items()}


def _hollow(x: Tensor) -> Tensor:
    """Without its data, unless that can shape the kernel, as a known zero point does."""
    shapes_kernel = x.storage.static and (x.dtype.kind != "float" or is_inline(x))
    return x if shapes_kernel else Tensor.of(Storage(x.storage.nbytes, constant=x.storage.constant), x.dtype, x.layout)


async def _with_data(gpu: Gpu, arguments: Arguments) -> Arguments:
    """Floats get small whole numbers. Their sums are exact in any order, so right results are equal bit for bit."""
    rng = np.random.default_rng(0)
    made: list[Tensor] = []

    def filled(x: Tensor) -> Tensor:
        if x.storage.static:
            return x
        if x.dtype.kind == "float":
            values = rng.integers(-3, 4, x.storage.nbytes * 8 // x.dtype.bits, np.int8)
            made.append((constant if x.storage.constant else wrap)(values).astype(x.dtype))
        else:
            made.append(wrap(rng.integers(0, 256, x.storage.nbytes, np.uint8)))
        return Tensor.of(made[-1].storage, x.dtype, x.layout)

    with lock, gpu.active():
        arguments = _mapped(filled, arguments)
    await compute(gpu, made)
    return arguments


def _ranked_tiles(rule: Rule, schedule: Schedule) -> Iterator[Tile]:
    left = list(store.tiles_by_name(schedule).values())
    for _ in range(min(TILES_TRIED, len(left))):
        left.remove(best := rule(replace(schedule, tiles=tuple(left))))
        yield best


class _Field:
    """The candidates for one product. Each must give the result of the first."""

    def __init__(self, gpu: Gpu, arguments: Arguments) -> None:
        self._gpu, self.arguments = gpu, arguments
        self._expected: Array | None = None
        self._seen: set[object] = set()
        self.jobs: dict[Choice, Job] = {}
        self.seconds: dict[Choice, float] = {}
        self.rejected: list[str] = []

    @property
    def leader(self) -> Choice:
        return min(self.seconds, key=self.seconds.__getitem__)

    async def enter(self, choice: Choice) -> None:
        with lock, self._gpu.active(), holding(chooser, lambda *_: choice):
            job = Job(self._gpu, product(**self.arguments))
        self._gpu.trim()  # A reused buffer would still hold the right result, and hide what a candidate leaves out.
        try:
            with watch() as kernels:
                result = await job.run()
        except (DeviceError, LimitError) as error:
            if self._expected is None or self._gpu.device.lost:
                raise
            self.rejected.append(f"{choice.name}: {error}")
            return
        if (work := tuple(kernels)) in self._seen:  # Many values of `busy_groups` come to the same split.
            return
        self._seen.add(work)
        got = (await result.numpy_async()).view(np.uint32)
        self._expected = got if self._expected is None else self._expected
        if np.array_equal(got, self._expected):
            self.jobs[choice], self.seconds[choice] = job, min([await job.seconds() for _ in range(HEATS)])
        else:
            self.rejected.append(f"{choice.name}: its result differs")


async def _contest(gpu: Gpu, name: str, problem: _Problem, allow_winograd: bool) -> Outcome:
    default = Choice(problem.rule(gpu.schedule), gpu.schedule.busy_groups)
    entries = _Field(gpu, await _with_data(gpu, problem.arguments))
    for tile in dict.fromkeys([default.tile, *_ranked_tiles(problem.rule, gpu.schedule)]):
        await entries.enter(default._replace(tile=tile))
    if allow_winograd and winograd.suits(*(entries.arguments[name] for name in ("a", "b", "window"))):
        for tile in dict.fromkeys([entries.leader.tile, *gpu.schedule.tiles[:3]]):
            await entries.enter(default._replace(tile=tile, winograd=True))
    for groups in BUSY_GROUPS:
        await entries.enter(entries.leader._replace(busy_groups=groups))

    # The best of many noisy timings flatters its owner, so the leader must win again, on fresh ones.
    leader = entries.leader
    finals = [{it: await entries.jobs[it].seconds() for it in dict.fromkeys([default, leader])} for _ in range(FINALS)]
    best = {it: min(times[it] for times in finals) for it in (default, leader)}
    wins = sum(times[default] > CLEAR_GAIN * times[leader] for times in finals)
    chosen = leader if best[default] > CLEAR_GAIN * best[leader] and wins > FINALS // 2 else default
    tried = len(entries.jobs) + len(entries.rejected)
    return Outcome(name, list(problem.nodes), default, chosen, best[default], best[chosen], tried, entries.rejected)
