"""From tensors with recorded steps to a plan that computes them."""

from collections.abc import Hashable, Iterable, Sequence

from ..kernels.lowering import lower
from ..kernels.steps import pending_steps
from ..runtime.gpu import Gpu, lock
from ..runtime.plan import Plan, check_limits
from ..runtime.storage import Storage
from ..tensor import Tensor, Value, map_tensors, tensors_in

COMPARED_BY_VALUE = 64  # elements; larger constants are told apart by identity


def signature(value: Value) -> Hashable:
    """Equal for values that one plan can serve."""
    if not isinstance(value, Tensor):
        return None if value is None else tuple(map(signature, value))
    if not value.storage.constant:
        return value.dtype.code, value.layout
    if value.size <= COMPARED_BY_VALUE and (known := value.known) is not None:
        return value.dtype.code, value.shape, known.tobytes()
    return value.dtype.code, value.layout, value.storage


def placeholder(value: Value) -> Value:
    """A stand-in for `value` and for all that have its signature."""

    def blank(tensor: Tensor) -> Tensor:
        if tensor.storage.constant:
            return tensor
        return Tensor.of(Storage(tensor.storage.nbytes), tensor.dtype, tensor.layout)

    return map_tensors(blank, value)


def _variables(values: Iterable[Value]) -> list[Storage]:
    return [tensor.storage for tensor in tensors_in(values) if not tensor.storage.constant]


class Recording:
    """Computes `outputs` from any values that have the signatures of the placeholders `inputs`."""

    def __init__(self, gpu: Gpu, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        self._gpu = gpu
        self._inputs = _variables(inputs)
        self._outputs = outputs
        self._computed = [storage for storage in dict.fromkeys(_variables(outputs)) if storage.writers]
        self._plan: Plan | None = None

    async def build(self) -> None:
        """Compile the shaders, and compute the constants that they read."""
        gpu = self._gpu
        with lock:
            steps, constants = pending_steps((it.storage for it in tensors_in(self._outputs)), constant=False)
            once = lower(gpu, pending_steps(constants, constant=True)[0], set(constants))
            always = lower(gpu, steps, set(self._computed))
            check_limits(gpu, [*once, *always])
            await gpu.compile(dispatch.kernel.shader for dispatch in (*once, *always))
            if once:
                Plan(gpu, once, [], constants).run([], constants)
            if always:
                self._plan = Plan(gpu, always, self._inputs, self._computed)

    def replay(self, inputs: Sequence[Value]) -> list[Value]:
        given = _variables(inputs)
        actual = dict(zip(self._inputs, given, strict=True))
        if self._plan:
            results = {storage: Storage(storage.nbytes) for storage in self._computed}
            with lock:
                self._plan.run(given, list(results.values()))
            actual |= results

        def rebased(tensor: Tensor) -> Tensor:
            return (
                Tensor.of(actual[tensor.storage], tensor.dtype, tensor.layout) if tensor.storage in actual else tensor
            )

        return [map_tensors(rebased, output) for output in self._outputs]

    def keep(self) -> None:
        """Run once, with no inputs, and leave the results in the recorded tensors themselves."""
        if self._plan:
            with lock:
                self._plan.run([], self._computed)


async def compute(gpu: Gpu, values: Sequence[Value]) -> None:
    """Run whatever steps these values still wait for."""
    if any(tensor.storage.writers for tensor in tensors_in(values)):
        recording = Recording(gpu, [], values)
        await recording.build()
        recording.keep()
