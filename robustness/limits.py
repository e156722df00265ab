"""Work past a limit of WebGPU's is split. Work past one of ours is refused before anything is allocated."""

import asyncio
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

import onnx_wgsl as ow
from onnx_wgsl import limits
from onnx_wgsl.model import proto as parsing
from onnx_wgsl.model.proto import Message
from onnx_wgsl.runtime.gpu import Gpu
from onnx_wgsl.runtime.queue import Queue

from .building import Fields, assert_equal, graph, model, node, normal, refused, replaced, run, tensor, whole

HUGE = 2**40


@contextmanager
def _refused_at_once(*phrases: str) -> Iterator[None]:
    """With a `LimitError`, and next to no memory on the host or the GPU."""
    gpu = ow.gpu()
    tracemalloc.start()
    try:
        with replaced(gpu.pool.tally, "peak", gpu.memory.held), refused(ow.LimitError, *phrases):
            before = gpu.memory.held
            try:
                yield
            finally:
                assert max(gpu.memory.peak - before, tracemalloc.get_traced_memory()[1]) < 16 << 20, phrases
    finally:
        tracemalloc.stop()


def _sized_by(size: int) -> Iterator[tuple[str, list[Any], Fields]]:
    """Operators whose output is as large as a number says, with their inputs and attributes."""
    x, image, one = normal(1), normal(1, 1, 1, 1), np.int64(1)
    yield "Expand", [x, np.int64([size])], {}
    yield "ConstantOfShape", [np.int64([size])], {}
    yield "Tile", [normal(2), np.int64([size])], {}
    yield "Pad", [x, np.int64([0, size])], {}
    yield "Pad", [x.astype(np.float64), np.int64([size, 0])], {"mode": "edge"}
    yield "CenterCropPad", [x, np.int64([size])], {}
    yield "Range", [np.int64(0), np.int64(size), one], {}
    yield "Range", [np.float64(0), np.float64(size), np.float64(1)], {}
    yield "OneHot", [np.int64([0, 1]), np.int64(size), normal(2)], {}
    yield "HannWindow", [np.int64(size)], {}
    yield "DFT", [normal(1, 4, 1), np.int64(size)], {}
    yield "MelWeightMatrix", [np.int64(size), np.int64(8), np.int64(8), np.float32(0), np.float32(4)], {}
    yield "Resize", [x, np.float32([]), np.float32([size])], {"mode": "linear"}
    yield "AffineGrid", [normal(1, 2, 3), np.int64([1, 1, 1, size])], {}
    yield "RandomUniform", [], {"shape": [size]}
    yield "Split", [x], {"num_outputs": size}
    yield "Conv", [image, image], {"pads": [0, 0, 0, size]}
    yield "Conv", [image.astype(np.float64)] * 2, {"pads": [0, 0, 0, size]}
    yield "ConvTranspose", [normal(1, 1, 2, 2), image], {"strides": [1, size]}
    yield "AveragePool", [image], {"kernel_shape": [1, 2], "pads": [0, 0, 0, size]}
    yield "MaxUnpool", [image, np.int64([[[[0]]]])], {"kernel_shape": [1, size]}


async def check_huge_sizes_are_refused_at_once() -> None:
    gpu = await ow.connect()
    for size in (gpu.pool.largest // 4 + 1024, 2**32 + 1, 2**62):  # past a buffer, an index, and everything
        for operator, inputs, attributes in _sized_by(size):
            named = {f"x{at}": value for at, value in enumerate(inputs)}
            nodes = [node(operator, [*named], "big", **attributes)]
            with _refused_at_once("'big'"):
                await run(model(nodes, "", "big", **named))
            with _refused_at_once("'big'"):
                await run(model(nodes, " ".join(named), "big"), **named)


async def check_a_refusal_gives_the_node_the_size_and_the_limit() -> None:
    gpu = await ow.connect()
    outer = model([node("Mul", "x z", "y", "outer")], "x z")
    with _refused_at_once("Mul 'outer'", "(65536, 65536)", "2,147,483,647"):
        await run(outer, x=normal(65536, 1), z=normal(65536))
    with _refused_at_once("Mul 'outer'", "6,400,000,000 bytes", f"{gpu.pool.largest:,}"):
        await run(outer, x=normal(40000, 1), z=normal(40000))
    with replaced(gpu.pool, "largest", 1 << 20), _refused_at_once("the input 'x'", "400,000,000 bytes"):
        await run(outer, x=np.broadcast_to(np.float32(1), 10**8), z=normal(1))
    with _refused_at_once("Reshape 'deep'", "rank 33"):
        await run(model([node("Reshape", "x s", "y", "deep")], s=np.ones(33, np.int64)), x=normal(1))
    with _refused_at_once("Expand 'hollow'", str(HUGE)):
        await run(model([node("Expand", "x s", "y", "hollow")], s=np.int64([0, HUGE])), x=normal(1))
    with _refused_at_once("Conv 'wraps'", str(2**32 + 2)):
        wraps = node("Conv", "x x", "y", "wraps", pads=[2**32 + 1, 0], strides=[2**32 + 1])
        await run(model([wraps]), x=normal(1, 1, 1))


def _nested(depth: int) -> Fields:
    branch = graph([node("Neg", "x", "y0")], "", "y0")
    for at in range(1, depth + 1):
        other = graph([node("Identity", "x", f"z{at}")], "", f"z{at}")
        branch = graph([node("If", "c", f"y{at}", then_branch=branch, else_branch=other)], "", f"y{at}")
    return branch


def _calling(levels: int, calls: int, innermost: Fields) -> Message:
    """A model in which each level of functions calls the next several times."""
    proto = model([node("my.f0", "x", "y")])
    for level in range(levels):
        names = ["x", *(f"t{at}" for at in range(calls - 1)), "y"]
        body = [node(f"my.f{level + 1}", a, b) for a, b in pairwise(names)]
        proto.functions.add(name=f"f{level}", domain="my", input=["x"], output=["y"], node=body)
    proto.functions.add(name=f"f{levels}", domain="my", input=["x"], output=["y"], node=[innermost])
    return proto


async def check_nesting() -> None:
    x, most = normal(2), limits.MAX_NESTING
    assert_equal(await run(model(_nested(most)["node"], "x c", f"y{most}"), x=x, c=np.True_), [-x])
    with _refused_at_once(f"{most} deep"):
        await run(model(_nested(most + 1)["node"], "x c", f"y{most + 1}"), x=x, c=np.True_)
    assert_equal(await run(_calling(most - 1, 1, node("Neg", "x", "y")), x=x), [-x])
    with _refused_at_once("a function recurses"):
        await run(_calling(1, 2, node("my.f0", "x", "y")), x=x)


async def check_model_size() -> None:
    await ow.connect()
    with _refused_at_once("nodes", "1,000,000"):
        await run(_calling(25, 2, node("Neg", "x", "y")))
    heavy = _calling(17, 2, node("Constant", "", "y", value=np.zeros(1 << 20, np.uint8)))
    with _refused_at_once("weights", f"{limits.MAX_WEIGHT_BYTES:,}"):
        await run(heavy)
    sparse = model([node("Identity", "w", "y")], "")
    sparse.graph.sparse_initializer.add(values=tensor("w", normal(1)), indices=tensor("", np.int64([0])), dims=[2**30])
    with _refused_at_once("'w'", f"{2**30:,}"):
        await run(sparse)
    with replaced(parsing, "MAX_FILE_BYTES", 10), _refused_at_once("external data"):
        await run(sparse)


def _families() -> dict[str, tuple[Fields, dict[str, Any]]]:
    """In each, some tensors take two or three pages of 16 KiB."""
    x, image, ids = whole(96, 100), whole(1, 8, 30, 34), np.arange(95, -1, -1, dtype=np.int64)
    octets = whole(200, 201).astype(np.int8)
    return {
        "pointwise": (node("Add", "a b", "y"), {"a": x, "b": x[0]}),
        "narrow": (node("Add", "a a", "y"), {"a": octets}),
        "wide": (node("Cast", "a", "y", to=7), {"a": x[:50]}),
        "product": (node("MatMul", "a b", "y"), {"a": x[:70], "b": x.T}),
        "integer product": (node("MatMulInteger", "a b", "y"), {"a": octets[:9, :200], "b": octets}),
        "convolution": (node("Conv", "a b", "y", pads=[1] * 4), {"a": image, "b": whole(8, 8, 3, 3)}),
        "depthwise": (node("Conv", "a b", "y", group=8), {"a": image, "b": whole(8, 1, 3, 3)}),
        "gather": (node("Gather", "a b", "y"), {"a": x, "b": ids}),
        "transpose": (node("Transpose", "a", "y"), {"a": x}),
        "concatenation": (node("Concat", "a a", "y", axis=1), {"a": x[:50]}),
        "padding": (node("Pad", "a b", "y"), {"a": x, "b": np.int64([1, 2, 3, 4])}),
        "reduction": (node("ReduceSum", "a b", "y"), {"a": x, "b": np.int64([0])}),
    }


async def check_tensors_larger_than_a_binding() -> None:
    for schedule in ("hardware", "software"):
        ow.configure(schedule=schedule, baseline=True, poison=True)
        gpu = await ow.connect()
        for family, (only, feeds) in _families().items():
            proto = model([only], " ".join(feeds))
            want = await run(proto, **feeds)
            with replaced(gpu, "page", 16 << 10), ow.watch() as kernels:
                assert_equal(await run(proto, **feeds), want)
            assert any("_page1" in kernel.source for kernel in kernels), family
        with replaced(gpu, "page", 4 << 10), refused(ow.LimitError, "Neg 'y'", "38,400 bytes", "8 bindings of 4,096"):
            await run(model([node("Neg", "x", "y")]), x=whole(96, 100))


@contextmanager
def in_pieces(gpu: Gpu, most_work: int, on_piece: Callable[[int], object]) -> Iterator[None]:
    """As on an adapter so weak that a submission may only hold this much work."""

    class Watched(Queue):
        def enqueue(self, recorded: Any, work: int, resources: object) -> None:
            super().enqueue(recorded, work, resources)
            on_piece(work)

    gpu.trim()
    weak = replace(gpu.schedule, piece=most_work)
    with replaced(gpu, "schedule", weak), replaced(gpu, "queue", Watched(gpu.device, most_work)):
        yield


async def check_long_work_is_submitted_in_pieces() -> None:
    gpu, x, most = await ow.connect(), whole(1, 4, 128, 32), 1 << 19
    for only in (node("MatMul", "x w", "y"), node("Attention", "x x x", "y"), node("Conv", "x f", "y", group=4)):
        proto = model([only], w=whole(32, 256), f=whole(4, 1, 21, 21))
        proto.opset_import[0].version = 23
        want = await run(proto, x=x)
        pieces: list[int] = []
        with in_pieces(gpu, most, pieces.append):
            assert_equal(await run(proto, x=x), want)
        assert len(pieces) > 3 and max(pieces) <= 2 * most, (only["op_type"], pieces)


def endless_loop() -> Message:
    body = graph([node("Identity", "c", "again"), node("Neg", "v", "next")], "i c v", "again next")
    return model([node("Loop", ["", "yes", "x"], "y", body=body)], yes=True)


def products(count: int) -> Message:
    names = ["x", *(f"t{at}" for at in range(1, count)), "y"]
    return model([node("MatMul", [a, "x"], b) for a, b in pairwise(names)])


async def _pieces_until_cancelled(proto: Message) -> int:
    session, x = await ow.InferenceSession.create(proto), whole(64, 64)
    pieces: asyncio.Queue[int] = asyncio.Queue()
    with in_pieces(session.gpu, 64**3, pieces.put_nowait):
        task = asyncio.ensure_future(session.run_async(None, {"x": x}))
        await pieces.get()
        task.cancel()
        with refused(asyncio.CancelledError):
            await task
    assert_equal(await run(products(1), x=x), [x @ x])
    return pieces.qsize()


async def check_cancelling_stops_a_run() -> None:
    await _pieces_until_cancelled(endless_loop())
    assert await _pieces_until_cancelled(products(200)) < 100
