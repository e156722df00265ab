"""Runs a graph as a series of recorded segments.

Most graphs are one segment. A segment ends where a node asks for a value that only the GPU has, such as a computed
shape, or where an async operator, such as `Loop`, must run anew each time.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..context import holding
from ..dtypes import Array
from ..model.graph import OURS, Graph, Node
from ..ops.binding import BoundNode
from ..runtime.gpu import Gpu, lock
from ..runtime.storage import Storage
from ..tensor import NeedsValue, Tensor, Value, answers, tensors_in, wrap
from .memo import Memo
from .recording import Recording, compute, placeholder, signature
from .round_trip import RoundTrip
from .transfer import read

MAX_RECORDINGS = 64  # for each graph; the least recently used one goes
MAX_REMEMBERED_ANSWER = 4096  # bytes; a plan that depends on more data than this is used once
RUN = f"{OURS}run"  # the name of the run's number

_serials = count()


@dataclass(frozen=True)
class Segment:
    end: int  # the first node that it does not cover
    names: list[str]  # the values that later nodes need
    recording: Recording  # of those values, and then of the one that node `end` asks for, if any


def _expendable(values: Mapping[str, Value], donated: Set[Storage]) -> tuple[str, ...]:
    """The names of the donated tensors that no other value shares."""
    if not donated:
        return ()
    holders = Counter(tensor.storage for tensor in tensors_in(values.values()))
    tensors = ((name, value) for name, value in values.items() if isinstance(value, Tensor))
    return tuple(name for name, it in tensors if it.storage in donated and holders[it.storage] == 1)


class Program:
    def __init__(self, graph: Graph, gpu: Gpu, segments: Memo[Segment] | None = None) -> None:
        """Several programs may keep their recordings in the same `segments`."""
        self._gpu = gpu
        self._constants = graph.constants
        self._outputs = graph.outputs
        self._nodes = [BoundNode(self._with_bodies(node)) for node in graph.nodes]
        self._last_read = {name: at for at, node in enumerate(graph.nodes) for name in node.reads}
        self._last_read |= dict.fromkeys(graph.outputs, len(graph.nodes))
        self._last_read.update((RUN, at) for at, node in enumerate(self._nodes) if node.counts_runs)
        self._runs = count()
        self._segments = segments or Memo(MAX_RECORDINGS)
        self._serial = next(_serials)

    def _with_bodies(self, node: Node) -> Node:
        bodies = {name: Body(graph, Program(graph, self._gpu)) for name, graph in node.subgraphs.items()}
        return replace(node, attributes=node.attributes | bodies) if bodies else node

    async def run(self, inputs: Mapping[str, Value], donated: Set[Storage] = frozenset()) -> list[Value]:
        """The graph's outputs. Their work is submitted, and may still be running. It may overwrite `donated`."""
        values = {name: value for name, value in inputs.items() if name in self._last_read}
        if RUN in self._last_read:
            values[RUN] = wrap(np.array(next(self._runs) % 2**32, np.uint32))
        await compute(self._gpu, list(values.values()))
        at = 0
        given: list[Array] = []
        while at < len(self._nodes):
            if self._nodes[at].is_async:
                values = await self._run_async_node(at, values)
                at += 1
                continue
            segment = await self._segment(at, given, values, _expendable(values, donated))
            *results, question = await segment.recording.replay(list(values.values()))
            values = dict(zip(segment.names, results, strict=True))
            given = given if segment.end == at else []
            if isinstance(question, Tensor):
                given += await read(self._gpu, [question])
            at = segment.end
        outputs = [self._look_up(name, values) for name in self._outputs]
        await compute(self._gpu, outputs)  # an output may be a constant that no node has read
        return outputs

    async def round_trip(self, inputs: Mapping[str, Value]) -> RoundTrip | None:
        """For inputs that are arrays as they were given. None unless one plan computes all the outputs from them."""
        values = {name: value for name, value in inputs.items() if name in self._last_read}
        fed = [(name, it) for name, it in values.items() if isinstance(it, Tensor) and not it.storage.constant]
        if RUN in self._last_read or any(it.on_host() is None for _, it in fed):
            return None
        if not self._nodes or any(node.is_async for node in self._nodes):
            return None
        await compute(self._gpu, list(values.values()))
        segment = await self._segment(0, [], values, ())
        recording = segment.recording
        if segment.end < len(self._nodes) or not recording.plan:
            return None
        places = {storage: at for at, storage in enumerate(recording.computed)}
        outputs = []
        for value in map(dict(zip(segment.names, recording.outputs, strict=False)).get, self._outputs):
            if not isinstance(value, Tensor) or value.storage not in places:
                return None
            outputs.append((places.pop(value.storage), value))  # each once, since results must not share memory
        return RoundTrip(recording.plan, fed, outputs)

    def _look_up(self, name: str, values: Mapping[str, Value]) -> Value:
        return values[name] if name in values else self._constants[name] if name else None

    def _live(self, values: Mapping[str, Value], at: int) -> dict[str, Value]:
        return {name: value for name, value in values.items() if self._last_read.get(name, -1) >= at}

    async def _run_async_node(self, at: int, values: dict[str, Value]) -> dict[str, Value]:
        node = self._nodes[at]
        bodies = {name: body for name, body in node.attributes.items() if isinstance(body, Body)}
        scopes = {
            name: body.within({it: self._look_up(it, values) for it in body.captures}) for name, body in bodies.items()
        }
        with self._gpu.active():
            results = await node.call_async([self._look_up(name, values) for name in node.inputs], scopes)
        values = self._live(values | results, at + 1)
        await compute(self._gpu, list(values.values()))
        return values

    async def _segment(
        self, start: int, given: Sequence[Array], values: Mapping[str, Value], donated: tuple[str, ...]
    ) -> Segment:
        remembered = all(answer.nbytes <= MAX_REMEMBERED_ANSWER for answer in given)
        told = tuple((answer.shape, answer.tobytes()) for answer in given) if remembered else None
        key = self._serial, start, told, donated, tuple(values), tuple(map(signature, values.values()))
        with lock:
            if segment := self._segments.get(key):
                return segment
            segment = self._trace(start, given, values, donated)
        await segment.recording.build()
        if remembered:
            with lock:
                self._segments.put(key, segment, segment.recording.retained)
        return segment

    def _trace(
        self, start: int, given: Sequence[Array], actual: Mapping[str, Value], donated: Sequence[str]
    ) -> Segment:
        values = {name: placeholder(value) for name, value in actual.items()}
        inputs = list(values.values())
        end, question = start, None
        try:
            with self._gpu.active(), holding(answers, iter(given)):
                while end < len(self._nodes) and not (node := self._nodes[end]).is_async:
                    values |= node.call([self._look_up(name, values) for name in node.inputs], values.get(RUN))
                    end += 1
        except NeedsValue as request:
            question = request.tensor
        live = self._live(values, end)
        recording = Recording(self._gpu, inputs, [*live.values(), question], [values[name] for name in donated])
        return Segment(end, list(live), recording)


@dataclass(frozen=True)
class Body:
    """A graph attribute as its operator gets it: `await body(*inputs)` gives the graph's outputs."""

    graph: Graph
    program: Program
    scope: Mapping[str, Value] | None = None

    @property
    def captures(self) -> list[str]:
        return self.graph.captures

    def within(self, scope: Mapping[str, Value]) -> "Body":
        return replace(self, scope=scope)

    async def __call__(self, *inputs: Value) -> list[Value]:
        return await self.program.run({**(self.scope or {}), **dict(zip(self.graph.inputs, inputs, strict=True))})
