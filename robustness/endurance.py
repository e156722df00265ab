"""Long runs, which must leave every kind of memory flat, and long graphs, which must load in linear time."""

import gc
import sys
import time
from collections.abc import Awaitable, Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

import onnx_wgsl as ow
from onnx_wgsl.model.proto import Message

from .building import assert_equal, model, node, run, whole
from .devices import IN_BROWSER
from .lifetime import expected, ids, layer

Usage = dict[str, int]

# Allocators and bounded caches wobble by this much. A leak of one object or one buffer in each round is far more.
SLACK = {"GPU bytes": 1 << 16, "objects": 200, "resident bytes": 24 << 20, "wasm bytes": 0, "JavaScript proxies": 8}


def _usage() -> Usage:
    gc.collect()
    memory, objects = ow.gpu().memory, gc.get_objects()
    usage = {"GPU bytes": memory.held, "objects": len(objects)}
    if IN_BROWSER:
        import pyodide_js

        module = pyodide_js._module
        return usage | {"wasm bytes": module.HEAP8.length, "JavaScript proxies": module._hiwire_num_refs()}
    if sys.platform == "linux":
        import resource

        usage["resident bytes"] = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    return usage


async def _flat(rounds: int, period: int, action: Callable[[int], Awaitable[None]]) -> tuple[Usage, Usage]:
    """The usage after a warm-up, and again after `rounds` more, which must be a multiple of the action's `period`."""
    gc.collect()  # or a session left over from before would empty the pool of idle buffers, just as it is measured
    usages = []
    for count in (max(2 * period, rounds // 5 // period * period), rounds):
        for at in range(count):
            await action(at % period)
        usages.append(_usage())
    before, after = usages
    assert all(after[key] - before[key] <= SLACK[key] for key in before), f"{before} grew to {after}"
    return before, after


async def changing_shapes(runs: int, shapes: int) -> tuple[Usage, Usage]:
    """With more `shapes` than a session remembers, every run records a plan."""
    with await ow.InferenceSession.create(layer()) as session:

        async def one_run(at: int) -> None:
            x = ids(1 + at, at)
            results = await session.run_async(None, {"x": x}, on_gpu=at % 2 == 1)
            assert_equal([await ow.ops.Identity(results[0]).numpy_async()] if at % 2 else results, expected(x))

        return await _flat(runs, shapes, one_run)


async def reopening(rounds: int) -> tuple[Usage, Usage]:
    source, x = layer().SerializeToString(), ids(5)

    async def one_round(_: int) -> None:
        assert_equal(await run(source, x=x), expected(x))

    return await _flat(rounds, 1, one_round)


def _chain(count: int) -> Message:
    """Each node reads the one before it, and a weight of its own."""
    names = ["x", *(f"t{at}" for at in range(1, count)), "y"]
    nodes = [node("Add", [a, f"w{at}"], b) for at, (a, b) in enumerate(pairwise(names))]
    return model(nodes, **{f"w{at}": np.int32([at]) for at in range(count)})


def _fan(count: int) -> Message:
    """All nodes read the input, and one sums them all."""
    nodes = [node("Add", f"x w{at}", f"t{at}") for at in range(count)]
    nodes += [node("Concat", [f"t{at}" for at in range(count)], "all", axis=0), node("ReduceSum", "all", "y")]
    return model(nodes, **{f"w{at}": np.int32([at]) for at in range(count)})


async def long_graph(kind: str, count: int) -> dict[str, float]:
    """The processor's seconds to open a "chain" or "fan" of this many nodes, and for its first run."""
    source, clock = {"chain": _chain, "fan": _fan}[kind](count).SerializeToString(), time.process_time
    start = clock()
    with await ow.InferenceSession.create(source) as session:
        opened = clock()
        assert_equal(await session.run_async(None, {"x": np.int32([0])}), [[count * (count - 1) // 2]])
        return {"open": round(opened - start, 2), "first run": round(clock() - opened, 2)}


async def long_lazy_chain(count: int) -> None:
    """Neither computing nor dropping a deep chain of recorded steps may recurse."""
    x = whole(4)
    computed = dropped = ow.Tensor(x)
    for _ in range(count):
        computed, dropped = -computed, -dropped
    del dropped
    assert_equal(await computed.numpy_async(), x * (-1) ** count)


async def past_one_binding() -> None:
    """A tensor that is truly larger than WebGPU's default binding, through each family that must split it."""
    ow.configure(baseline=True)
    x, w, picks = np.tile(whole(1031, 1024), (33, 1)), whole(1024, 4), np.int64([0, 32767, 32768, -1])
    assert x.nbytes > (await ow.connect()).page
    nodes = [
        node("Neg", "x", "negated"),
        node("MatMul", "negated w", "product"),
        node("Gather", "negated picks", "rows"),
        node("Transpose", "x", "turned"),
        node("Reshape", "x shape", "image"),
        node("Conv", "image one", "sampled", strides=[1, 1024]),
    ]
    weights = {"w": w, "picks": picks, "shape": np.int64([1, 1, -1, 1024]), "one": np.float32([[[[1]]]])}
    results = await run(model(nodes, "x", "product rows turned sampled", **weights), x=x)
    for got, want in zip(results, (-(x @ w), -x[picks], x.T, x[None, None, :, :1]), strict=True):
        assert_equal(got, want)
