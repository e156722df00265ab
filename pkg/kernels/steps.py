"""Recorded work. Steps hang on the storage that they write, so the tensors of a trace form a graph."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..layout import Layout
from ..limits import MAX_ELEMENTS, check_shape
from ..runtime.storage import Storage
from ..tensor import Tensor

if TYPE_CHECKING:
    from jinja2 import Template

# An int becomes a u32 (negative ones wrap), a float an f32, and a sequence one uniform for each item: name0, name1.
Uniforms = Mapping[str, int | float | Sequence[int] | Sequence[float]]

current_node: ContextVar[str | None] = ContextVar("current_node", default=None)
_serials = count()


class _WeakView(Tensor):
    """A step's only output. The storage holds the step, so a strong reference would leave both to the collector."""

    __slots__ = ("_storage",)

    def __init__(self, tensor: Tensor) -> None:
        self._storage, self.dtype, self.layout = weakref.ref(tensor.storage), tensor.dtype, tensor.layout

    @property
    def storage(self) -> Storage:  # type: ignore[override]
        return cast(Storage, self._storage())


class Move(NamedTuple):
    """A copy of `source` to these positions, of the same shape, in the storage of a result."""

    source: Tensor
    destination: Layout


@dataclass(eq=False, kw_only=True)
class Step:
    reads: dict[str, Tensor]
    result: Tensor | None = None  # the output whose elements may pass through fused pointwise steps
    writes: dict[str, Tensor] = field(default_factory=dict)  # other outputs
    node: str | None = field(default_factory=current_node.get)
    serial: int = field(default_factory=lambda: next(_serials))

    @property
    def outputs(self) -> list[Tensor]:
        return [*self.writes.values(), *([] if self.result is None else [self.result])]

    @property
    def writes_alone(self) -> bool:
        return all(len(output.storage.writers) == 1 for output in self.outputs)

    def record(self) -> None:
        if not any(output.size for output in self.outputs):
            return
        for tensor in (*self.reads.values(), *self.outputs):
            if tensor.size > MAX_ELEMENTS:
                check_shape(tensor.shape)
        # Repacking may move a weight later; this step keeps the layout that it was made for.
        self.reads = {name: tensor.viewed(tensor.layout) for name, tensor in self.reads.items()}
        self.writes = {name: tensor.viewed(tensor.layout) for name, tensor in self.writes.items()}
        if self.result is not None:
            self.result = self.result.viewed(self.result.layout) if self.writes else _WeakView(self.result)
        constant = all(tensor.storage.constant for tensor in self.reads.values())
        for output in self.outputs:
            output.storage.writers.append(self)
            output.storage.constant &= constant


@dataclass(eq=False, kw_only=True)
class Map(Step):
    """Element i of the result's storage is `formula` of element i, in row-major order, of each tensor read."""

    formula: str
    result: Tensor
    destination: Layout | None = None  # the positions that take the elements, if not those; see `placing`


@dataclass(eq=False, kw_only=True)
class Launch(Step):
    """A template. See `launch` and `generate`."""

    template: "str | Template"
    parameters: Mapping[str, Any]
    uniforms: Uniforms
    places: Mapping[str, Layout]
    quads: bool
    fault: str | None
    work: int
    grid: tuple[int, int] | None  # workgroups, and invocations in each; None for `generate`
    moves: Sequence[Move] = ()  # what it comes to, if it only copies


def pending_steps(wanted: Iterable[Storage], *, constant: bool) -> tuple[list[Step], list[Storage]]:
    """The steps that compute `wanted`, in order.

    Unless `constant`, this stops at constants that are not computed yet, and lists those too.
    """
    steps: set[Step] = set()
    constants: list[Storage] = []
    seen: set[Storage] = set()
    stack = list(wanted)
    while stack:
        storage = stack.pop()
        if storage in seen or not storage.writers:
            continue
        seen.add(storage)
        if storage.constant and not constant:
            constants.append(storage)
            continue
        steps.update(storage.writers)
        stack += [tensor.storage for step in storage.writers for tensor in (*step.reads.values(), *step.outputs)]
    return sorted(steps, key=lambda step: step.serial), constants
