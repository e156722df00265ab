"""Joins steps into kernels: a chain of pointwise steps, with at most one template at its head."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

from ..runtime.gpu import Gpu
from ..runtime.storage import Storage
from ..tensor import Tensor
from .linking import has_loop
from .operands import bindings
from .steps import Launch, Map, Step

MAX_CHAIN = 48  # formulas in one kernel; longer shaders gain nothing and compile slowly


def access(tensor: Tensor) -> Hashable:
    """Equal for tensors that give the same element at each index."""
    return tensor.storage, tensor.dtype, tensor.layout.merged()


@dataclass(eq=False)
class Chain:
    head: Launch | None = None
    maps: list[Map] = field(default_factory=list)

    def preceded_by(self, step: Step) -> "Chain":
        if isinstance(step, Map):
            return Chain(self.head, [step, *self.maps])
        assert isinstance(step, Launch)
        return Chain(step, self.maps)

    @property
    def steps(self) -> list[Step]:
        return [self.head, *self.maps] if self.head else [*self.maps]

    @property
    def operands(self) -> dict[Hashable, Tensor]:
        """What the pointwise steps read from outside the chain."""
        inside = {step.result.storage for step in self.steps if step.result is not None}
        reads = (tensor for step in self.maps for tensor in step.reads.values())
        return {access(tensor): tensor for tensor in reads if tensor.storage not in inside}

    def bindings(self, gpu: Gpu) -> int:
        tensors = [*self.operands.values(), *(self.maps[-1].outputs if self.maps else ())]
        if self.head:
            tensors += [*self.head.reads.values(), *(self.head.writes.values() if self.maps else self.head.outputs)]
        return sum(bindings(tensor, gpu) for tensor in tensors) + bool(self.head and self.head.fault)


def _loops(step: Step) -> bool:
    return isinstance(step, Map) and has_loop(step.formula)


def feeds_in_step(result: Tensor, reader: Step) -> bool:
    """Whether `reader` takes position i of `result` for its own position i, and no other."""
    views = (tensor for tensor in reader.reads.values() if tensor.storage is result.storage)
    return isinstance(reader, Map) and all(
        view.layout.contiguous and view.size == result.size and view.dtype.bits == result.dtype.bits for view in views
    )


def readers_of(steps: Sequence[Step]) -> defaultdict[Storage, list[Step]]:
    readers: defaultdict[Storage, list[Step]] = defaultdict(list)
    for step in steps:
        for tensor in step.reads.values():
            readers[tensor.storage].append(step)
    return readers


def fuse(steps: Sequence[Step], wanted: Collection[Storage], gpu: Gpu) -> list[Chain]:
    """Working backwards, a step joins the chain that holds all its readers. A chain runs where its last step did."""
    readers = readers_of(steps)
    chains: list[Chain] = []
    chain_of: dict[Step, int] = {}

    def host_chain(step: Step) -> int | None:
        result = step.result
        if result is None or result.storage in wanted or not (users := readers[result.storage]):
            return None
        if not step.writes_alone or (isinstance(step, Map) and step.destination):
            return None
        at = chain_of[users[0]]
        # Joining delays the step, so its other outputs must not be read until after that chain.
        if any(chain_of[user] >= at for output in step.writes.values() for user in readers[output.storage]):
            return None
        if not all(chain_of[user] == at and feeds_in_step(result, user) for user in users):
            return None
        if len(chains[at].maps) >= MAX_CHAIN or (isinstance(step, Launch) and chains[at].head):
            return None
        # Mesa 22 counts all of an invocation's loops together, so a formula that loops shares a kernel with no other.
        if (isinstance(step, Launch) or _loops(step)) and any(map(_loops, chains[at].maps)):
            return None
        if _loops(step) and chains[at].head:
            return None
        return at if chains[at].preceded_by(step).bindings(gpu) <= gpu.most_bindings else None

    for step in reversed(steps):
        if (at := host_chain(step)) is None:
            at = len(chains)
            chains.append(Chain())
        chains[at] = chains[at].preceded_by(step)
        chain_of[step] = at
    return chains[::-1]
