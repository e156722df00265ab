"""`InferenceSession`: a model, opened on a GPU."""

import weakref
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from .compat import OnnxRuntimeMethods, Providers, RunOptions, SessionOptions
from .device.protocol import Progress
from .device.waiting import block
from .errors import Error, InputError, require
from .execution.memo import Memo
from .execution.program import MAX_RECORDINGS, Program
from .execution.round_trip import RoundTrip, kind_of
from .execution.transfer import detach, read
from .feeds import as_value
from .model.graph import OURS, Node, ValueInfo
from .model.origin import Origin
from .model.reader import read_graph
from .model.sources import Source, load
from .ops.binding import check_supported
from .ops.registry import INTERNAL
from .passes import optimize
from .passes.folding import prune
from .printing import session_line, session_table
from .runtime.gpu import connect, lock
from .tensor import Tensor, map_tensors, tensors_in

OVERRIDABLE_SINCE = 4  # before this IR version, every initializer had to be listed as an input


class InferenceSession(OnnxRuntimeMethods):
    """Runs an ONNX model. The first run with each set of input shapes records a plan, and later ones replay it."""

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        *,
        progress: Progress | None = None,
        **ignored: object,
    ) -> None:
        """Open a model from a path, a URL, bytes or an `onnx.ModelProto`.

        During a download, `progress(url, done, total)` is called with counts of bytes. `total` may be None.
        The other arguments are there for onnxruntime's programs, and change nothing.
        """
        block(self._open(path_or_bytes, sess_options, progress), "await InferenceSession.create(source)")

    @classmethod
    async def create(
        cls,
        source: Source,
        sess_options: SessionOptions | None = None,
        *,
        progress: Progress | None = None,
        **_: object,
    ) -> Self:
        """The async form of the constructor, which works in every browser."""
        session = cls.__new__(cls)
        await session._open(source, sess_options, progress)
        return session

    async def _open(self, source: Source, options: SessionOptions | None, progress: Progress | None) -> None:
        source = source.SerializeToString() if hasattr(source, "SerializeToString") else source
        model, external = await load(source, progress)
        self._describe(model, options)
        self._origin = Origin(source)
        self.gpu = await connect()
        weakref.finalize(self, self.gpu.pool.release)  # its weights free themselves, but what its runs borrowed is idle
        with lock, self.gpu.active():
            graph = read_graph(model, external)
        check_supported(graph)
        self._inputs = {name: graph.declared[name] for name in graph.inputs if name not in graph.constants}
        self._outputs = [graph.declared[name] for name in graph.outputs]
        self._defaults = {
            name: graph.constants.pop(name)
            for name in graph.inputs
            if name in graph.constants and model.ir_version >= OVERRIDABLE_SINCE
        }
        with lock, self.gpu.active():
            self._graph = optimize(graph)
        self._programs: dict[tuple[tuple[str, ...], bool], Program] = {}
        self._round_trips = Memo[RoundTrip | Literal[False]](MAX_RECORDINGS)
        self._closed = False
        self._program(tuple(graph.outputs), on_gpu=False)  # so that a faulty node is reported now

    def get_inputs(self) -> list[ValueInfo]:
        return list(self._inputs.values())

    def get_outputs(self) -> list[ValueInfo]:
        return list(self._outputs)

    def get_overridable_initializers(self) -> list[ValueInfo]:
        """Inputs that have a default, and need no feed."""
        return [self._graph.declared[name] for name in self._defaults]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
        *,
        on_gpu: bool = False,
        donate: Collection[str] = (),
    ) -> list[Any]:
        """Compute the named outputs, or all of them.

        Feeds are arrays or Tensors. Results are new arrays, or with `on_gpu` Tensors, for which nothing waits.
        A sequence is a list, and an absent optional is None.

        `donate` names inputs whose Tensors the run may overwrite, so that a cache is updated without a copy.
        They cannot be used afterwards.
        """
        return block(
            self.run_async(output_names, input_feed, run_options, on_gpu=on_gpu, donate=donate),
            "await session.run_async(...)",
        )

    async def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
        *,
        on_gpu: bool = False,
        donate: Collection[str] = (),
    ) -> list[Any]:
        """The async form of `run`, which works in every browser."""
        if self._closed:
            raise Error("this session is closed")
        if run_options is not None:
            require(hasattr(run_options, "terminate"), "`run_options` takes RunOptions. For a callback, await the run.")
            require(not run_options.terminate, "the run was not started, since `run_options.terminate` is set")
        wanted = tuple(output_names or self._graph.outputs)
        kind = None if on_gpu or donate else kind_of(input_feed)
        with lock:
            trip = self._round_trips.get((wanted, kind))
        if trip:  # feeds of this kind have passed the checks before
            return await trip.run(input_feed)
        program = self._program(wanted, on_gpu)
        values = self._checked(input_feed)
        if kind and trip is None:
            trip = await program.round_trip(values)
            with lock:
                self._round_trips.put((wanted, kind), trip or False, 0)
            if trip:
                return await trip.run({name: it.on_host() for name, it in values.items() if isinstance(it, Tensor)})
        for name in donate:
            require(name in input_feed, f"{name!r} cannot be donated, since it is not fed")
        donated = {it.storage for it in tensors_in(values[name] for name in donate) if not it.storage.constant}
        results = await program.run(values, donated)
        for storage in donated - {tensor.storage for tensor in tensors_in(results)}:
            if storage.buffer:  # it was not needed for a result, but is spent all the same
                self.gpu.pool.give_back(storage.buffer)
            storage.surrender()
        if on_gpu:
            detach(self.gpu, results)
            return results
        arrays = iter(await read(self.gpu, list(tensors_in(results))))
        return [map_tensors(lambda _: next(arrays), result) for result in results]

    def close(self) -> None:
        """Free the model's GPU memory now."""
        self._closed = True
        self._programs.clear()
        self._round_trips = Memo(0)
        self._defaults.clear()
        self._graph = replace(self._graph, nodes=[], constants={})
        self.gpu.trim()

    def __repr__(self) -> str:
        return session_line(self)

    def _repr_html_(self) -> str:
        return session_table(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle names the model, and opens it again on the adapter of the process that loads it."""
        return InferenceSession, (self._origin.source(), self._options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _checked(self, feed: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(feed, Mapping):
            raise InputError(f"the feeds must be a dict of the inputs {list(self._inputs)}, not {type(feed).__name__}")
        for name in feed:
            if name not in self._inputs and name not in self._defaults:
                raise InputError(f"the model has no input {name!r}. Its inputs are {list(self._inputs)}.")
        for name, declared in self._inputs.items():
            if name not in feed and not declared.type.startswith("optional("):
                raise InputError(f"the input {name!r}, a {declared.type} of shape {declared.shape}, is missing")
        given = {name: as_value(self._graph.declared[name], value, self.gpu) for name, value in feed.items()}
        return dict.fromkeys(self._inputs) | self._defaults | given

    def _program(self, wanted: tuple[str, ...], on_gpu: bool) -> Program:
        if (program := self._programs.get((wanted, on_gpu))) is None:
            for name in set(wanted).difference(self._graph.outputs):
                raise InputError(f"the model has no output {name!r}. Its outputs are {self._graph.outputs}.")
            graph = replace(self._graph, outputs=list(wanted))
            if not on_gpu:  # as part of the graph, the change to NumPy's layout can fuse with the last kernel
                exports = [Node("Export", [name], [name + OURS], domain=INTERNAL, name=name) for name in wanted]
                graph = replace(graph, nodes=graph.nodes + exports, outputs=[node.outputs[0] for node in exports])
            program = self._programs[wanted, on_gpu] = Program(prune(graph), self.gpu)
        return program
