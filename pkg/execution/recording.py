"""From tensors with recorded steps to a plan that computes them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ..kernels.lowering import lower
from ..kernels.steps import Map, Step, pending_steps
from ..runtime.gpu import Gpu, lock
from ..runtime.plan import Plan
from ..runtime.storage import Storage
from ..tensor import Tensor, Value, map_tensors, tensors_in

COMPARED_BY_VALUE = 64  # elements; larger constants are told apart by identity
REPACKING_BUDGET = 2 << 20  # bytes of weights that are held in both their old and their new layout


def signature(value: Value) -> Hashable:
    """Equal for values that one plan can serve."""
    if not isinstance(value, Tensor):
        return None if value is None else tuple(map(signature, value))
    if not value.storage.constant:
        return value.dtype.code, value.layout, value.storage.nbytes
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


def _batches(constants: Sequence[Storage]) -> Iterator[list[Storage]]:
    batch: list[Storage] = []
    size = 0
    for storage in constants:
        if batch and size + storage.nbytes > REPACKING_BUDGET:
            yield batch
            batch, size = [], 0
        batch.append(storage)
        size += storage.nbytes
    if batch:
        yield batch


class Recording:
    """Computes `outputs` from any values that have the signatures of the placeholders `inputs`."""

    def __init__(
        self, gpu: Gpu, inputs: Sequence[Value], outputs: Sequence[Value], donated: Sequence[Value] = ()
    ) -> None:
        """The plan may overwrite the inputs that are `donated`."""
        self._gpu = gpu
        self._donated = set(_variables(donated)) - set(_variables(outputs))
        self._inputs = _variables(inputs)
        self.outputs = outputs
        self.computed = [storage for storage in dict.fromkeys(_variables(outputs)) if storage.writers]
        self.plan: Plan | None = None
        self._constants = {it.storage for it in tensors_in([*inputs, *outputs]) if it.storage.constant}

    @property
    def retained(self) -> int:
        """Bytes of constants that live as long as this does."""
        return sum(storage.nbytes for storage in self._constants.union(self.plan.weights if self.plan else ()))

    async def build(self) -> None:
        """Compile the shaders, and compute the constants that they read."""
        gpu = self._gpu
        with lock:
            steps, constants = pending_steps((it.storage for it in tensors_in(self.outputs)), constant=False)
            copies = self._needless_copies(steps)
            in_place = {step.result.storage: step.reads["0"].storage for step in copies}
            always = lower(gpu, [step for step in steps if step not in copies], set(self.computed))
            once = [(lower(gpu, pending_steps(it, constant=True)[0], set(it)), it) for it in _batches(constants)]
            shaders = [it.kernel.shader for dispatches in (always, *(batch[0] for batch in once)) for it in dispatches]
        pipelines = await gpu.compile(shaders)
        while once:  # so that each weight is freed as soon as it has been repacked
            dispatches, batch = once.pop()
            with lock:
                plan = Plan(gpu, dispatches, pipelines, [], batch)
            await plan.run([], batch)
        if always:
            with lock:
                self.plan = Plan(gpu, always, pipelines, self._inputs, self.computed, in_place)

    def _needless_copies(self, steps: Sequence[Step]) -> set[Map]:
        """Copies of a donated input that nothing else reads, made only to be written into and returned."""
        if not self._donated:
            return set()
        readers = Counter(tensor.storage for step in steps for tensor in step.reads.values())

        def needless(step: Map) -> bool:
            source, copy = step.reads["0"], step.result.storage
            whole = source.layout.contiguous and source.storage.nbytes == copy.nbytes
            free = source.storage in self._donated and readers[source.storage] == 1
            updated = copy in self.computed and len(copy.writers) > 1
            return whole and free and updated and source.dtype is step.result.dtype

        return {step for step in steps if isinstance(step, Map) and step.formula == "{0}" and needless(step)}

    async def replay(self, inputs: Sequence[Value]) -> list[Value]:
        given = _variables(inputs)
        actual = dict(zip(self._inputs, given, strict=True))
        if self.plan:
            results = {storage: Storage(storage.nbytes) for storage in self.computed}
            await self.plan.run(given, list(results.values()))
            actual |= results

        def rebased(tensor: Tensor) -> Tensor:
            if tensor.storage not in actual:
                return tensor
            return Tensor.of(actual[tensor.storage], tensor.dtype, tensor.layout)

        return [map_tensors(rebased, output) for output in self.outputs]

    async def keep(self) -> None:
        """Run once, with no inputs, and leave the results in the recorded tensors themselves."""
        if self.plan:
            await self.plan.run([], self.computed)


async def compute(gpu: Gpu, values: Sequence[Value]) -> None:
    """Run whatever steps these values still wait for."""
    if any(tensor.storage.writers for tensor in tensors_in(values)):
        recording = Recording(gpu, [], values)
        await recording.build()
        await recording.keep()
