"""Operators with subgraphs. The host takes each decision, and every subgraph replays plans of its own."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .. import ops
from ..device.waiting import give_way
from ..dtypes import float32
from ..errors import InputError, require
from ..kernels.joining import concatenate
from ..model.graph import Graph
from ..tensor import Tensor, Value, full, map_tensors, wrap
from .arguments import scalar
from .registry import operator
from .sequences import stack


class Body(Protocol):
    graph: Graph

    async def __call__(self, *inputs: Value) -> list[Value]: ...


def _tensor(value: Value, role: str) -> Tensor:
    if not isinstance(value, Tensor):
        raise InputError(f"{role} must be a tensor")
    return value


async def _number(value: Value, role: str) -> int:
    return int(await scalar(_tensor(value, role), role).numpy_async())


def _varying(tensor: Tensor) -> Tensor:
    """A plan is recorded for each value of a constant, so a carried value must not count as one."""
    known = tensor.known
    return tensor if known is None or not tensor.size else wrap(known)


def _collected(body: Body, output: int, steps: Sequence[Sequence[Value]], axis: int = 0) -> Tensor:
    """One output of every step, stacked. With no step, only the body's declaration tells its type and shape."""
    if steps:
        return stack([_tensor(step[output], "a scan output") for step in steps], axis)
    declared = body.graph.declared[body.graph.outputs[output]]
    shape = [size if isinstance(size, int) else 0 for size in declared.shape]
    return full([0, *shape], 0, declared.dtype or float32).moveaxis(0, axis)


@operator()
async def If(cond: Tensor, *, then_branch: Body, else_branch: Body) -> tuple[Value, ...]:
    """The outputs of one of two subgraphs."""
    return tuple(await (then_branch if await _number(cond, "the condition") else else_branch)())


@operator()
async def Loop(M: Tensor | None = None, cond: Tensor | None = None, *v_initial: Value, body: Body) -> tuple[Value, ...]:
    """Runs a subgraph up to M times, while its condition holds."""
    limit = np.inf if M is None else await _number(M, "the trip count")
    going: Value = wrap(np.array(True)) if cond is None else cond
    carried, count = list(v_initial), len(v_initial)
    steps: list[list[Value]] = []
    iteration = 0
    while iteration < limit and await _number(going, "the condition"):
        inputs = (map_tensors(_varying, value) for value in (going, *carried))
        going, *results = await body(wrap(np.array(iteration, np.int64)), *inputs)
        carried = results[:count]
        if results[count:]:
            steps.append([None] * (1 + count) + results[count:])
        iteration += 1
        await give_way()
    return *carried, *(_collected(body, output, steps) for output in range(1 + count, len(body.graph.outputs)))


async def _scan(
    body: Body,
    states: Sequence[Value],
    scanned: Sequence[Tensor],
    output_axes: Sequence[int],
    output_directions: Sequence[int],
) -> list[Value]:
    """Over the first axis of each of `scanned`."""
    lengths = {len(tensor) for tensor in scanned}
    require(len(lengths) == 1, f"the scanned inputs must be equally long, not {sorted(lengths)}")
    count = len(states)
    steps = []
    for index in range(*lengths):
        # A view would lie elsewhere at each step, and need a plan of its own.
        items = [ops.Gather(tensor, np.int64(index)) for tensor in scanned]
        steps.append(await body(*(map_tensors(_varying, state) for state in states), *items))
        states, steps[-1][:count] = steps[-1][:count], [None] * count
        await give_way()
    outputs = zip(range(count, len(body.graph.outputs)), output_axes, output_directions, strict=True)
    return [*states, *(_collected(body, at, steps[:: -1 if back else 1], axis) for at, axis, back in outputs)]


async def _scan_batches(
    body: Body, lengths: Value, states: Sequence[Tensor], scanned: Sequence[Tensor], directions: Sequence[int]
) -> list[Tensor]:
    """Opset 8: axis 0 is a batch whose items have lengths of their own, and axis 1 is scanned."""
    batch, longest = scanned[0].shape[:2]
    sizes = [longest] * batch if lengths is None else (await _tensor(lengths, "sequence_lens").numpy_async()).tolist()
    require(len(sizes) == batch and all(0 < size <= longest for size in sizes), f"the lengths {sizes} do not fit")
    zeros = [0] * (len(body.graph.outputs) - len(states))
    rows = []
    for item, size in enumerate(sizes):
        inputs = [x[item, :size][:: -1 if back else 1] for x, back in zip(scanned, directions, strict=True)]
        row = [_tensor(it, "an output") for it in await _scan(body, [it[item] for it in states], inputs, zeros, zeros)]
        padded = [concatenate([y, full((longest - size, *y.shape[1:]), 0, y.dtype)], 0) for y in row[len(states) :]]
        rows.append(row[: len(states)] + padded)
    return [stack(list(column), 0) for column in zip(*rows, strict=True)]


@operator()
async def Scan(
    *inputs: Value,
    body: Body,
    num_scan_inputs: int,
    scan_input_axes: list[int] | None = None,
    scan_input_directions: list[int] | None = None,
    scan_output_axes: list[int] | None = None,
    scan_output_directions: list[int] | None = None,
    directions: list[int] | None = None,
    opset: int,
) -> tuple[Value, ...]:
    """Runs a subgraph on each slice of its inputs, carrying state along."""
    tensors = [_tensor(value, "an input") for value in inputs[opset < 9 :]]
    require(0 < num_scan_inputs <= len(tensors), f"num_scan_inputs cannot be {num_scan_inputs}")
    states, scanned = tensors[:-num_scan_inputs], tensors[-num_scan_inputs:]
    backwards = directions or scan_input_directions or [0] * num_scan_inputs
    if opset < 9:
        return tuple(await _scan_batches(body, inputs[0], states, scanned, backwards))
    ways = zip(scanned, scan_input_axes or [0] * num_scan_inputs, backwards, strict=True)
    scanned = [x.moveaxis(axis, 0)[:: -1 if back else 1] for x, axis, back in ways]
    zeros = [0] * (len(body.graph.outputs) - len(states))
    return tuple(await _scan(body, states, scanned, scan_output_axes or zeros, scan_output_directions or zeros))


@operator()
async def SequenceMap(input_sequence: list[Tensor], *additional_inputs: Value, body: Body) -> tuple[list[Tensor], ...]:
    """Runs a subgraph on each tensor of a sequence."""
    length = len(input_sequence)
    others = [value if isinstance(value, list) else [value] * length for value in additional_inputs]
    require(all(len(other) == length for other in others), "the sequences must be equally long")
    results = [await body(*items) for items in zip(input_sequence, *others, strict=True)]
    return tuple([_tensor(result[at], "an output") for result in results] for at in range(len(body.graph.outputs)))
