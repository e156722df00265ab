"""What a plan is made of, and a way to watch it run."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ..context import holding
from ..device.protocol import Command, Shader
from .storage import Storage

# Every shader's uniforms start with these, which the plan fills in.
HEADER = ("fault_code", "first_group", "end_group")
VERDICT = Storage(4)  # in a dispatch's bindings, this stands for the run's `Verdict`


@dataclass(frozen=True)
class Kernel:
    """One dispatch, as `watch` reports it."""

    name: str
    nodes: tuple[str, ...]
    groups: int
    bytes_bound: int
    work: int  # an estimate, in multiply-adds
    shader: Shader = field(repr=False)
    multiply_adds: int = 0  # where its template counts them

    @property
    def source(self) -> str:
        return self.shader.source

    def to_dict(self) -> dict[str, object]:
        """In the types of JSON, without the source."""
        figures = {"workgroups": self.groups, "bytes_bound": self.bytes_bound, "multiply_adds": self.multiply_adds}
        return {"kernel": self.name, "nodes": list(self.nodes), **figures}


@dataclass(frozen=True)
class Dispatch:
    kernel: Kernel
    uniforms: bytes  # after the header
    reads: Sequence[Storage]  # in binding order
    writes: Sequence[Storage]
    fault: str | None = None  # what it means when the kernel calls `fail()`

    @property
    def storages(self) -> list[Storage]:
        return [*self.reads, *self.writes]


watchers: ContextVar[tuple[list[Kernel], ...]] = ContextVar("watchers", default=())

# While set, this submits each piece of a plan in the queue's place. It gets each command's kernel and first workgroup.
Submitter = Callable[[list[tuple[Kernel, int, Command]]], Awaitable[None]]
submitter: ContextVar[Submitter | None] = ContextVar("submitter", default=None)


@contextmanager
def watch() -> Iterator[list[Kernel]]:
    """Collect every kernel that is dispatched inside the `with` block."""
    kernels: list[Kernel] = []
    with holding(watchers, (*watchers.get(), kernels)):
        yield kernels
