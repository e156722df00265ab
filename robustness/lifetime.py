"""Who owns memory and for how long, sharing a session, and life after a failure of the device."""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import numpy as np

import onnx_wgsl as ow
from onnx_wgsl.dtypes import Array
from onnx_wgsl.model.proto import Message
from onnx_wgsl.runtime.gpu import Gpu

from . import devices
from .building import assert_equal, model, node, refused, replaced, run, whole

W = whole(256, 256)
ANSWERS = np.maximum(W @ W, 0)


def layer() -> Message:
    """Its rows are picked by indices, so that a run can also fail on the GPU."""
    return model([node("Gather", "w x", "rows"), node("MatMul", "rows w", "t"), node("Relu", "t", "y")], w=W)


def ids(count: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).integers(0, len(W), count, np.int64)


def expected(x: Array) -> list[Array]:
    return [ANSWERS[x]]


@contextmanager
def _without_the_collector(gpu: Gpu) -> Iterator[int]:
    """Gives the memory in use."""
    gc.collect()
    gc.disable()
    gpu.trim()
    try:
        yield gpu.memory.held
    finally:
        gc.enable()


async def check_closing_or_dropping_a_session_frees_at_once() -> None:
    gpu, x = await ow.connect(), ids(100)
    with _without_the_collector(gpu) as before:
        with await ow.InferenceSession.create(layer()) as session:
            await session.run_async(None, {"x": x})
            assert gpu.memory.peak >= gpu.memory.held >= before + W.nbytes
        assert gpu.memory.held == before
        session = await ow.InferenceSession.create(layer())
        await session.run_async(None, {"x": x})
        del session
        assert gpu.memory.held == before


async def check_results_outlive_their_session_and_then_free_themselves() -> None:
    gpu, x = await ow.connect(), ids(100)
    with _without_the_collector(gpu) as before:
        with await ow.InferenceSession.create(layer()) as session:
            results = await session.run_async(None, {"x": x}, on_gpu=True)
        assert_equal([await results[0].numpy_async()], expected(x))
        del results
        assert gpu.memory.held - gpu.memory.idle == before


async def check_operators_keep_no_large_tensor_alive() -> None:
    gpu, size = await ow.connect(), 5 << 20
    with _without_the_collector(gpu) as before:
        counted = ow.ops.Range(np.int32(0), np.int32(size), np.int32(1))  # a constant, which plans may hold
        assert_equal(await ow.ops.ReduceMax(counted, keepdims=0).numpy_async(), size - 1)
        del counted
        gpu.trim()
        assert gpu.memory.held - before < 1 << 16


async def check_the_pipeline_cache_is_bounded_and_plans_outlive_it() -> None:
    session, x = await ow.InferenceSession.create(layer()), ids(3)
    with replaced(import_module("onnx_wgsl.runtime.gpu"), "MAX_PIPELINES", 1), replaced(session.gpu, "pipelines", {}):
        kept = [await session.run_async(None, {"x": x}, on_gpu=True) for _ in range(2)]  # each binds anew
        assert len(session.gpu.pipelines) == 1
    assert_equal([await kept[1][0].numpy_async()], expected(x))


async def check_results_are_never_overwritten() -> None:
    session, feeds = await ow.InferenceSession.create(layer()), [ids(70, seed) for seed in range(12)]
    arrays = [await session.run_async(None, {"x": x}) for x in feeds]
    tensors = [await session.run_async(None, {"x": x}, on_gpu=True) for x in feeds]
    for x, array, (tensor,) in zip(feeds, arrays, tensors, strict=True):
        assert_equal(array, expected(x))
        assert_equal([await tensor.numpy_async()], expected(x))


async def check_results_share_nothing_with_feeds_or_weights() -> None:
    for size in (4, 100_000):
        x = whole(size)
        session = await ow.InferenceSession.create(model([], "x", "x w", w=x))
        fed = x.copy()
        arrays, tensors = [await session.run_async(None, {"x": fed}, on_gpu=on_gpu) for on_gpu in (False, True)]
        fed += 1
        assert_equal(arrays, [x, x])
        for array in arrays:
            array += 1
        assert_equal([await tensor.numpy_async() for tensor in tensors], [x, x])


async def check_one_tensor_passed_twice() -> None:
    x = whole(8, 8)
    tensor = ow.Tensor(x)
    nodes = [node("MatMul", "a b", "p"), node("Sub", "p p", "q"), node("Concat", "a a q p", "y", axis=0)]
    assert_equal(await run(model(nodes, "a b"), a=tensor, b=tensor), [np.concatenate([x, x, 0 * x, x @ x])])
    assert_equal(await ow.ops.MatMul(tensor, tensor).numpy_async(), x @ x)


async def client(session: ow.InferenceSession, seed: int, runs: int = 12) -> None:
    """One of several that share a session. Some of its runs fail, which the others must never see."""
    for turn in range(runs):
        x = ids(1 + (seed + turn) % 3, 100 * seed + turn)
        if (seed + turn) % 5:
            assert_equal(await session.run_async(None, {"x": x}), expected(x))
        else:
            with refused(ow.InputError, "out of range"):
                await session.run_async(None, {"x": x + len(W)})


async def check_tasks_share_a_session() -> None:
    ow.configure(poison=True)
    session = await ow.InferenceSession.create(layer())
    await asyncio.gather(*(client(session, seed) for seed in range(6)))


async def check_cancelling_the_wait_for_a_result() -> None:
    session, x = await ow.InferenceSession.create(layer()), ids(4000)
    for turns in range(12):
        assert_equal(await session.run_async(None, {"x": x}), expected(x))
        pending = asyncio.ensure_future(session.run_async(None, {"x": x}))
        for _ in range(1 + turns % 3):
            await asyncio.sleep(0)
        pending.cancel()
        await asyncio.gather(pending, return_exceptions=True)
        del pending
        gc.collect(1)  # which destroys the buffers that it was waiting for
    assert_equal(await session.run_async(None, {"x": x}), expected(x))


async def check_a_lost_device() -> None:
    ow.configure(baseline=True)  # a device of its own, which few other tests have compiled shaders for
    session, x = await ow.InferenceSession.create(layer()), ids(4000)
    (tensor,) = await session.run_async(None, {"x": x}, on_gpu=True)
    pending = asyncio.ensure_future(session.run_async(None, {"x": x}))
    await asyncio.sleep(0)
    devices.lose(session.gpu)
    (outcome,) = await asyncio.gather(pending, return_exceptions=True)
    if not isinstance(outcome, ow.DeviceError):  # its work was done before the loss
        assert_equal(outcome, expected(x))
    with refused(ow.DeviceError, "lost", "new InferenceSession"):
        await tensor.numpy_async()
    with refused(ow.DeviceError, "lost", "new InferenceSession"):
        await session.run_async(None, {"x": x})
    session.close()
    assert_equal(await run(layer(), x=x[:9]), expected(x[:9]))


async def check_running_out_of_memory() -> None:
    ow.configure(baseline=True)
    session, x = await ow.InferenceSession.create(layer()), ids(9)
    session.gpu.trim()
    with devices.out_of_memory(session.gpu), refused(ow.DeviceError, "Not enough memory"):
        await session.run_async(None, {"x": x})
    assert_equal(await run(layer(), x=x), expected(x))
