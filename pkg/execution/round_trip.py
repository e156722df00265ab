"""The commonest run, from arrays through one plan to arrays, with as little work on the host as it can take."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ..device.protocol import SHARED_INPUT, SHARED_MEMORY, SHARED_OUTPUT, STORAGE
from ..dtypes import Array, to_bytes
from ..runtime.gpu import lock
from ..runtime.plan import Plan
from ..tensor import Tensor
from .transfer import fetch

WORTH_MAPPING = 32 << 10  # bytes; smaller outputs are quicker to gather in one buffer than to map one by one


def kind_of(feeds: Mapping[str, Any]) -> Hashable | None:
    """Equal for feeds that one `RoundTrip` serves, and None unless they are all plain arrays."""
    if type(feeds) is not dict or any(type(array) is not np.ndarray for array in feeds.values()):
        return None
    return tuple([(name, array.dtype, array.shape) for name, array in feeds.items()])


class RoundTrip:
    """Nothing else sees its inputs and outputs. So where the GPU shares the host's memory, they need no staging."""

    def __init__(self, plan: Plan, inputs: Sequence[tuple[str, Tensor]], outputs: Sequence[tuple[int, Tensor]]) -> None:
        """`inputs` are the plan's, with their names. `outputs` are the results, each with its place in the plan's."""
        self._plan = plan
        shared = SHARED_MEMORY in plan.gpu.adapter.features
        self._input_usage = SHARED_INPUT if shared else STORAGE
        self._inputs = [(inputs[at][0], inputs[at][1].dtype) for at in plan.used_inputs]
        self._outputs = [(at, tensor.nbytes, tensor.dtype.numpy, tensor.shape) for at, tensor in outputs]
        self._sizes = [size for size, _ in plan.outputs]
        mapped = (shared and (size >= WORTH_MAPPING or len(outputs) == 1) for size in self._sizes)
        self._output_usages = [SHARED_OUTPUT if it else STORAGE for it in mapped]

    async def run(self, feeds: Mapping[str, Any]) -> list[Array]:
        gpu = self._plan.gpu
        given = []
        with lock:
            for name, dtype in self._inputs:
                data = to_bytes(feeds[name], dtype)
                given.append(gpu.pool.borrow(len(data), self._input_usage))
                gpu.queue.write(given[-1], data)
            outputs = list(map(gpu.pool.borrow, self._sizes, self._output_usages))
        verdicts = await self._plan.launch(given, outputs)
        results = await fetch(gpu, outputs, self._sizes, verdicts)
        for buffer in given + outputs:  # not after a failure, which may leave one mapped or in use
            gpu.pool.give_back(buffer)
        return [results[at][:size].view(dtype).reshape(shape) for at, size, dtype, shape in self._outputs]
