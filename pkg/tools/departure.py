"""Finds where a model departs from ONNX Runtime's CPU provider. This needs the `check` extra.

Each node gets the reference's values as its inputs, so that an error shows where it arises and nowhere after it.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
import onnx

from ..device.waiting import block
from ..dtypes import float16
from ..execution.program import Program
from ..fixtures.reference import onnxruntime_reference
from ..model.graph import Graph, Node
from ..model.reader import read_graph
from ..model.sources import load
from ..ops.binding import BoundNode, check_supported
from ..runtime.gpu import gpu, lock
from ..tensor import Tensor, Value, map_tensors, tensors_in, wrap
from .distance import relative_error

ModelFile = str | os.PathLike[str] | bytes

TOLERANCE = 1e-4
NARROW_TOLERANCE = 5e-3  # a few steps of float16, since ONNX Runtime may pass float32 from one node to the next
CASCADING_TOLERANCE = 0.02  # a few steps of int8, for a node that rounds its own state again and again
_NO_ASYNC_FORM = "a native Python, where ONNX Runtime is"


@dataclass(frozen=True)
class Comparison:
    """One output of one node, computed by both sides from equal inputs."""

    node: str
    output: str
    got: str  # its type and shape
    want: str
    error: float  # by `relative_error`
    tolerance: float

    @property
    def departs(self) -> bool:
        return self.error > self.tolerance

    def __str__(self) -> str:
        if self.got != self.want:
            return f"{self.node}: {self.output!r} is {self.got}, not {self.want}"
        return f"{self.node}: {self.output!r} is off by {self.error:.2g} of its largest value"


def exact_model(source: ModelFile) -> onnx.ModelProto:
    """The model without the attribute that lets ONNX Runtime round a 4-bit product's activations to int8."""
    model = onnx.load_from_string(source) if isinstance(source, bytes) else onnx.load(source)
    for node in model.graph.node:
        for attribute in node.attribute:
            if attribute.name == "accuracy_level":
                attribute.i = 0
    return model


def reference_values(source: ModelFile, feeds: Mapping[str, Any]) -> dict[str, Any]:
    """What each node of the main graph gives in ONNX Runtime, by name."""
    model = exact_model(source)
    stated = {output.name for output in model.graph.output}
    names = (name for node in model.graph.node for name in node.output if name and name not in stated)
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    return dict(zip((output.name for output in model.graph.output), onnxruntime_reference(model, feeds), strict=True))


def compare_nodes(
    source: ModelFile, feeds: Mapping[str, Any], reference: Mapping[str, Any] | None = None
) -> Iterator[Comparison]:
    """Run the nodes one by one, in order. Those that draw random numbers cannot be compared, and are left out.

    `reference` is the result of `reference_values`, for a caller who has it already.
    """
    reference = reference_values(source, feeds) if reference is None else reference
    model, external = block(load(source), _NO_ASYNC_FORM)
    with lock, gpu().active():
        graph = read_graph(model, external)
    check_supported(graph)
    given = {**feeds, **reference}
    ours = dict(graph.constants)  # and the values inside functions, which the reference does not name
    for node in graph.nodes:
        results = _run(node, {name: _as_value(given[name]) if name in given else ours[name] for name in node.reads})
        for name, result in results.items():
            if name not in reference:
                ours[name] = result
            elif not BoundNode(node).counts_runs:
                yield _compared(node, name, result, reference[name])


def first_departure(source: ModelFile, feeds: Mapping[str, Any], tolerance: float | None = None) -> Comparison | None:
    """The first output whose error is above `tolerance`: by default 1e-4, 5e-3 in float16, and 0 for integers."""
    comparisons = compare_nodes(source, feeds)
    return next((it for it in comparisons if (it.departs if tolerance is None else it.error > tolerance)), None)


def _as_value(given: Any) -> Value:
    if given is None:
        return None
    return [wrap(item) for item in given] if isinstance(given, list) else wrap(np.asarray(given))


def _run(node: Node, inputs: Mapping[str, Value]) -> dict[str, Value]:
    outputs = [*filter(None, node.outputs)]
    program = Program(Graph([node], list(inputs), outputs), gpu())
    return dict(zip(outputs, block(program.run(inputs), _NO_ASYNC_FORM), strict=True))


def _tolerance(node: Node, result: Value) -> float:
    if node.op_type == "DynamicQuantizeLSTM":
        return CASCADING_TOLERANCE
    dtype = next((tensor.dtype for tensor in tensors_in([result])), None)
    return NARROW_TOLERANCE if dtype is float16 else TOLERANCE if dtype and dtype.kind == "float" else 0


def _compared(node: Node, name: str, result: Value, want: Any) -> Comparison:
    got = map_tensors(Tensor.numpy, result)
    got_items, want_items = ([] if it is None else it if isinstance(it, list) else [it] for it in (got, want))
    described = (", ".join(f"{x.dtype}{list(x.shape)}" for x in it) or "absent" for it in (got_items, want_items))
    errors = map(relative_error, got_items, want_items) if len(got_items) == len(want_items) else [inf]
    got_text, want_text = described
    return Comparison(node.label, name, got_text, want_text, max(errors, default=0), _tolerance(node, result))
