"""A list of dispatches with its memory worked out, ready to run again and again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from ..device.protocol import UNIFORM, Command, Handle, Range, Shader
from ..layout import ceil_div, round_up
from .faults import Verdict, outstanding
from .gpu import Gpu
from .pool import Buffer
from .storage import Storage

GRID_WIDTH = 65535  # workgroups in one dimension; templates fold the second dimension back in
_UNIFORM_ALIGNMENT = 256
_REMEMBERED_BINDINGS = 8

VERDICT = Storage(4)  # in a dispatch's bindings, this stands for the run's `Verdict`


@dataclass(frozen=True)
class Kernel:
    """One dispatch, as `watch` reports it."""

    name: str
    nodes: tuple[str, ...]
    groups: int
    bytes_bound: int
    shader: Shader = field(repr=False)

    @property
    def source(self) -> str:
        return self.shader.source


@dataclass(frozen=True)
class Dispatch:
    kernel: Kernel
    uniforms: bytes
    reads: Sequence[Storage]  # in binding order
    writes: Sequence[Storage]
    fault: str | None = None  # what it means when the kernel calls `fail()`

    @property
    def storages(self) -> list[Storage]:
        return [*self.reads, *self.writes]


_watchers: ContextVar[tuple[list[Kernel], ...]] = ContextVar("watchers", default=())


@contextmanager
def watch() -> Iterator[list[Kernel]]:
    """Collect every kernel that is dispatched inside the `with` block."""
    kernels: list[Kernel] = []
    token = _watchers.set((*_watchers.get(), kernels))
    try:
        yield kernels
    finally:
        _watchers.reset(token)


def share_by_lifetime(dispatches: Sequence[Dispatch], kept: set[Storage]) -> tuple[dict[Storage, int], list[int]]:
    """Give each intermediate a slot that no live one has. Returns the slots, and the size of each."""
    last_use = {storage: at for at, dispatch in enumerate(dispatches) for storage in dispatch.storages}
    slots: dict[Storage, int] = {}
    sizes: list[int] = []
    free: set[int] = set()
    for at, dispatch in enumerate(dispatches):
        for storage in dispatch.writes:
            if storage in slots or storage in kept:
                continue
            if not free:
                free.add(len(sizes))
                sizes.append(0)
            # The tightest fit, or else the slot that must grow least.
            *_, slot = min((sizes[it] < storage.nbytes, abs(sizes[it] - storage.nbytes), it) for it in free)
            free.remove(slot)
            slots[storage], sizes[slot] = slot, max(sizes[slot], storage.nbytes)
        free.update(slots[storage] for storage in dispatch.storages if storage in slots and last_use[storage] == at)
    return slots, sizes


class Plan:
    """Owns only its uniforms. Inputs, outputs and scratch memory come from the pool for each run."""

    def __init__(
        self,
        gpu: Gpu,
        dispatches: Sequence[Dispatch],
        inputs: Sequence[Storage],
        outputs: Sequence[Storage],
        in_place: Mapping[Storage, Storage] | None = None,
    ) -> None:
        """The dispatches' shaders must be compiled, and the data that they read computed, `inputs` apart.

        `in_place` names, for some outputs, the input whose buffer they take over.
        """
        self.gpu = gpu
        self.kernels = [dispatch.kernel for dispatch in dispatches]
        used = dict.fromkeys(storage for dispatch in dispatches for storage in dispatch.storages)
        scratch, self._scratch_sizes = share_by_lifetime(dispatches, {*outputs, VERDICT})
        self._outputs = [(storage.nbytes, storage.constant) for storage in outputs]
        self._in_place = {outputs.index(output): inputs.index(source) for output, source in (in_place or {}).items()}
        self._faults = [dispatch.fault for dispatch in dispatches] if VERDICT in used else []
        self._used_inputs = [at for at, storage in enumerate(inputs) if storage in used]

        # A run's buffers are listed as inputs, outputs, verdict, scratch, and last the weights, which never change.
        changing = [*(inputs[at] for at in self._used_inputs), *outputs, *([VERDICT] if self._faults else [])]
        slots = {storage: at for at, storage in enumerate(changing)}
        self._weights = [storage for storage in used if storage not in slots and storage not in scratch]
        first_scratch, first_weight = len(slots), len(slots) + len(self._scratch_sizes)
        slots |= {storage: first_scratch + slot for storage, slot in scratch.items()}
        slots |= {storage: first_weight + at for at, storage in enumerate(self._weights)}
        self._slots = [[slots[storage] for storage in dispatch.storages] for dispatch in dispatches]

        self._pages = [[storage.pages(gpu) for storage in dispatch.storages] for dispatch in dispatches]

        blocks = [it.uniforms.ljust(round_up(len(it.uniforms), _UNIFORM_ALIGNMENT), b"\0") for it in dispatches]
        self._uniform_offsets = list(accumulate(map(len, blocks), initial=0))
        self._uniforms = gpu.pool.create(self._uniform_offsets[-1], UNIFORM)
        gpu.write(self._uniforms, np.frombuffer(b"".join(blocks), np.uint8))

        self._inherited = outstanding(verdict for storage in self._weights for verdict in storage.verdicts)
        self._recorded: dict[tuple[int, ...], Handle] = {}
        self._commands: dict[int, tuple[list[int], Command]] = {}

    def run(self, inputs: Sequence[Storage], results: Sequence[Storage]) -> None:
        """Submit the work without waiting, and give each of `results` a fresh buffer with its output."""
        gpu, pool = self.gpu, self.gpu.pool
        given = [inputs[at].on(gpu) for at in self._used_inputs]
        outputs = [
            inputs[self._in_place[at]].on(gpu)
            if at in self._in_place
            else (pool.create if constant else pool.borrow)(size)
            for at, (size, constant) in enumerate(self._outputs)
        ]
        scratch = [pool.borrow(size) for size in self._scratch_sizes]
        verdicts = [*self._inherited, *(verdict for storage in inputs for verdict in storage.verdicts)]
        word = [pool.borrow(4)] if self._faults else []
        for buffer in word:
            gpu.write(buffer, np.zeros(4, np.uint8))
            verdicts.append(Verdict(buffer, self._faults))
        gpu.submit(self._record([*given, *outputs, *word, *scratch]))
        for at in self._in_place.values():
            inputs[at].surrender()
        for buffer in scratch:
            pool.give_back(buffer)
        for watcher in _watchers.get():
            watcher += self.kernels
        for result, buffer in zip(results, outputs, strict=True):
            if result.buffer is None:  # another task may have computed the same constant meanwhile
                result.adopt(gpu, buffer, outstanding(verdicts))

    def _record(self, buffers: list[Buffer]) -> Handle:
        key = tuple(buffer.serial for buffer in buffers)
        if key not in self._recorded:
            if len(self._recorded) == _REMEMBERED_BINDINGS:
                del self._recorded[next(iter(self._recorded))]
            buffers += [storage.on(self.gpu) for storage in self._weights]
            commands = [self._command(at, [buffers[slot] for slot in slots]) for at, slots in enumerate(self._slots)]
            self._recorded[key] = self.gpu.device.record(commands)
        return self._recorded[key]

    def _command(self, at: int, buffers: list[Buffer]) -> Command:
        """Dispatch `at`, bound anew only if its own buffers have changed."""
        serials = [buffer.serial for buffer in buffers]
        if at not in self._commands or self._commands[at][0] != serials:
            kernel = self.kernels[at]
            pipeline = self.gpu.pipelines[kernel.shader]
            start, end = self._uniform_offsets[at : at + 2]
            page = self.gpu.page
            ranges = [
                Range(buffer.handle, offset, min(page, buffer.size - offset))
                for buffer, pages in zip(buffers, self._pages[at], strict=True)
                for offset in range(0, pages * page, page)
            ]
            bind_group = self.gpu.device.bind(pipeline, [Range(self._uniforms.handle, start, end - start), *ranges])
            rows = ceil_div(kernel.groups, GRID_WIDTH)
            self._commands[at] = serials, Command(pipeline, bind_group, ceil_div(kernel.groups, rows), rows)
        return self._commands[at][1]
