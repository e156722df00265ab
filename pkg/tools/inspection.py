"""What becomes of a model on this adapter: its kernels, the place of each node, and its memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..context import holding
from ..device.waiting import block
from ..model.graph import Node
from ..model.proto import Message
from ..model.sources import Source, load
from ..ops.binding import observer
from ..runtime.dispatch import Kernel, watch
from ..runtime.gpu import Gpu, connect
from ..session import InferenceSession
from ..tensor import Value, tensors_in

Place = Literal["gpu", "once", "host", "view", "control", "merged"]
PLACES: dict[Place, str] = {
    "gpu": "on the GPU, in every run",
    "once": "on the GPU, once, on weights",
    "host": "on the host, while the plan is recorded: shapes, small constants and float64",
    "view": "no work: the result is a view of the input, or only its shape is used",
    "control": "the host runs the node's subgraphs",
    "merged": "merged into another node, or not needed with these inputs",
}


@dataclass(frozen=True)
class Placement:
    node: str
    place: Place
    kernels: list[int]  # numbered from 1


@dataclass(frozen=True)
class Inspection:
    nodes: list[Placement]  # of the model as it is written, with those in subgraphs
    kernels: list[Kernel]  # in the order in which they first run
    weight_bytes: int  # GPU memory that the session holds between runs
    peak_bytes: int  # and during one


async def inspect_async(source: Source, feeds: Mapping[str, Any]) -> Inspection:
    """Open the model and run it twice. One that cannot run raises the error that a session would."""
    gpu = await connect()
    called: dict[str, tuple[str, Place]] = {}  # by output: the node that gave it, which a pass may have written

    def note(node: Node, results: Sequence[Value]) -> None:
        on_host = all(tensor.known is not None for tensor in tensors_in(results))
        place: Place = "control" if node.subgraphs else "host" if on_host else "view"
        called.update(dict.fromkeys(filter(None, node.outputs), (node.label, place)))

    others, tally = _settled_bytes(gpu), gpu.pool.tally
    with holding(observer, note), watch() as ever, await InferenceSession.create(source) as session:
        await session.run_async(None, feeds)
        weights = _settled_bytes(gpu)
        earlier, tally.peak = tally.peak, weights
        with watch() as again:
            await session.run_async(None, feeds)
        peak, tally.peak = tally.peak, max(tally.peak, earlier)

    kernels = list({id(kernel): kernel for kernel in again}.values())
    numbers: dict[str, list[int]] = {}
    for number, kernel in enumerate(kernels, 1):
        for label in kernel.nodes:
            numbers.setdefault(label, []).append(number)
    dispatched = {label for kernel in ever for label in kernel.nodes}

    def placement(node: Node) -> Placement:
        unseen: tuple[str, Place] = node.label, "host" if node.op_type == "Constant" else "merged"
        label, place = next((called[name] for name in node.outputs if name in called), unseen)
        if place == "view" and label != node.label:  # It is a part of what a node that a pass wrote computes.
            place = "merged"
        place = "gpu" if label in numbers else "once" if label in dispatched else place
        return Placement(node.label, place, numbers.get(label, []))

    nodes = [*map(placement, _written_nodes((await load(source))[0].graph))]
    return Inspection(nodes, kernels, max(weights - others, 0), max(peak - others, 0))


def inspect(source: Source, feeds: Mapping[str, Any]) -> Inspection:
    """The blocking form of `inspect_async`."""
    return block(inspect_async(source, feeds), "await onnx_wgsl.tools.inspect_async(...)")


def _settled_bytes(gpu: Gpu) -> int:
    gpu.trim()
    return gpu.pool.held


def _written_nodes(graph: Message) -> Iterator[Node]:
    for node in graph.node:
        yield Node(node.op_type, list(node.input), list(node.output), name=node.name)
        for attribute in node.attribute:
            yield from _written_nodes(attribute.g)
