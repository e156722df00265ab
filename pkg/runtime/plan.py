"""A list of dispatches with its memory worked out, ready to run again and again."""

import struct
from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..device.protocol import UNIFORM, Command, Handle, Range, Shader
from ..layout import ceil_div, round_up
from .dispatch import VERDICT, Dispatch, Kernel, submitter, watchers
from .faults import FIRST_CODE, Verdict, outstanding
from .gpu import Gpu, lock
from .pool import Buffer
from .storage import Storage

GRID_WIDTH = 65535  # workgroups in one dimension; templates fold the second dimension back in
_UNIFORM_ALIGNMENT = 256
_REMEMBERED_BINDINGS = 8


def share_by_lifetime(dispatches: Sequence[Dispatch], kept: set[Storage]) -> tuple[dict[Storage, int], list[int]]:
    """Give each intermediate a slot that no live one has. Returns the slots, and the size of each."""
    last_use = {storage: at for at, dispatch in enumerate(dispatches) for storage in dispatch.storages}
    slots: dict[Storage, int] = {}
    sizes: list[int] = []
    free: list[tuple[int, int]] = []  # sizes and slots, in order
    for at, dispatch in enumerate(dispatches):
        for storage in dispatch.writes:
            if storage in slots or storage in kept:
                continue
            if not free:
                free.append((0, len(sizes)))
                sizes.append(0)
            # The tightest fit, or else the slot that must grow least.
            _, slot = free.pop(min(bisect_left(free, (storage.nbytes, 0)), len(free) - 1))
            slots[storage], sizes[slot] = slot, max(sizes[slot], storage.nbytes)
        for slot in {slots[storage] for storage in dispatch.storages if storage in slots and last_use[storage] == at}:
            insort(free, (sizes[slot], slot))
    return slots, sizes


class Part(NamedTuple):
    """Some workgroups of one dispatch."""

    dispatch: int
    groups: range
    work: int


def _pieces(dispatches: Sequence[Dispatch], most_work: int) -> Iterator[list[Part]]:
    """Submissions short enough for a GPU watchdog. A dispatch that is too long for one is cut up."""
    piece: list[Part] = []
    total = 0
    for at, dispatch in enumerate(dispatches):
        groups, work = dispatch.kernel.groups, dispatch.kernel.work
        step = max(ceil_div(groups, ceil_div(work, most_work) or 1), 1)
        for first in range(0, groups, step):
            part = Part(at, range(first, min(first + step, groups)), work * step // groups)
            if piece and total + part.work > most_work:
                yield piece
                piece, total = [], 0
            piece.append(part)
            total += part.work
    yield piece


class Plan:
    """Owns only its uniforms. Inputs, outputs and scratch memory come from the pool for each run."""

    def __init__(
        self,
        gpu: Gpu,
        dispatches: Sequence[Dispatch],
        pipelines: Mapping[Shader, Handle],
        inputs: Sequence[Storage],
        outputs: Sequence[Storage],
        in_place: Mapping[Storage, Storage] | None = None,
    ) -> None:
        """The data that the dispatches read must be computed, `inputs` apart.

        `in_place` names, for some outputs, the input whose buffer they take over.
        """
        self.gpu = gpu
        self.kernels = [dispatch.kernel for dispatch in dispatches]
        self._pipelines = pipelines
        used = dict.fromkeys(storage for dispatch in dispatches for storage in dispatch.storages)
        scratch, self._scratch_sizes = share_by_lifetime(dispatches, {*outputs, VERDICT})
        self.outputs = [(storage.nbytes, storage.constant) for storage in outputs]
        self._in_place = {outputs.index(output): inputs.index(source) for output, source in (in_place or {}).items()}
        self._faults = [dispatch.fault for dispatch in dispatches] if VERDICT in used else []
        self.used_inputs = [at for at, storage in enumerate(inputs) if storage in used]

        # A run's buffers are listed as inputs, outputs, verdict, scratch, and last the weights, which never change.
        changing = [*(inputs[at] for at in self.used_inputs), *outputs, *([VERDICT] if self._faults else [])]
        slots = {storage: at for at, storage in enumerate(changing)}
        self.weights = [storage for storage in used if storage not in slots and storage not in scratch]
        first_scratch, first_weight = len(slots), len(slots) + len(self._scratch_sizes)
        slots |= {storage: first_scratch + slot for storage, slot in scratch.items()}
        slots |= {storage: first_weight + at for at, storage in enumerate(self.weights)}
        self._slots = [[slots[storage] for storage in dispatch.storages] for dispatch in dispatches]
        self._pages = [[storage.pages(gpu) for storage in dispatch.storages] for dispatch in dispatches]

        self._pieces = list(_pieces(dispatches, gpu.schedule.piece))
        self._work = [sum(part.work for part in piece) for piece in self._pieces]
        self._blocks: dict[Part, tuple[int, int]] = {}  # the offset and size of its uniforms
        uniforms = bytearray()
        for part in (part for piece in self._pieces for part in piece):
            block = struct.pack("<3I", FIRST_CODE - part.dispatch, part.groups.start, part.groups.stop)
            block += dispatches[part.dispatch].uniforms
            self._blocks[part] = len(uniforms), (size := round_up(len(block), _UNIFORM_ALIGNMENT))
            uniforms += block.ljust(size, b"\0")
        self._uniforms = gpu.pool.create(len(uniforms), UNIFORM)
        gpu.queue.write(self._uniforms, np.frombuffer(uniforms, np.uint8))

        self._inherited = outstanding(verdict for storage in self.weights for verdict in storage.verdicts)
        self._recorded: dict[tuple[int, ...], list[Handle]] = {}
        self._commands: dict[Part, tuple[list[int], Command]] = {}

    async def run(self, inputs: Sequence[Storage], results: Sequence[Storage]) -> None:
        """Queue the work, and give each of `results` a buffer with its output."""
        gpu, pool = self.gpu, self.gpu.pool
        with lock:
            given = [inputs[at].on(gpu) for at in self.used_inputs]
            outputs = [
                inputs[self._in_place[at]].on(gpu)
                if at in self._in_place
                else (pool.create if constant else pool.borrow)(size)
                for at, (size, constant) in enumerate(self.outputs)
            ]
            for at in self._in_place.values():
                inputs[at].surrender()
        own = await self.launch(given, outputs)
        with lock:
            verdicts = outstanding([*(verdict for storage in inputs for verdict in storage.verdicts), *own])
            for result, buffer in zip(results, outputs, strict=True):
                if result.buffer is None:  # another task may have computed the same constant meanwhile
                    result.adopt(gpu, buffer, verdicts)

    async def launch(self, given: list[Buffer], outputs: list[Buffer]) -> tuple[Verdict, ...]:
        """Queue the work on the buffers of the `used_inputs` and the `outputs`. Only a long run waits on its way."""
        gpu, pool = self.gpu, self.gpu.pool
        verdicts = self._inherited
        with lock:
            scratch = list(map(pool.borrow, self._scratch_sizes))
            word = [pool.borrow(4)] if self._faults else []
            for buffer in word:
                gpu.queue.write(buffer, np.zeros(4, np.uint8))
                verdicts += (Verdict(buffer, self._faults),)
            buffers = [*given, *outputs, *word, *scratch]
            pieces = self._record(buffers)
        for piece, recorded, work in zip(self._pieces, pieces, self._work, strict=True):
            if submit := submitter.get():
                await submit(self._described(piece, buffers))
                continue
            await gpu.keep_pace()
            with lock:
                gpu.queue.enqueue(recorded, work, (self, buffers))
        for buffer in scratch:
            pool.give_back(buffer)
        for watcher in watchers.get():
            watcher += self.kernels
        return verdicts

    def _described(self, piece: list[Part], changing: list[Buffer]) -> list[tuple[Kernel, int, Command]]:
        with lock:
            buffers = changing + [storage.on(self.gpu) for storage in self.weights]
            return [(self.kernels[it.dispatch], it.groups.start, self._command(it, buffers)) for it in piece]

    def _record(self, changing: list[Buffer]) -> list[Handle]:
        key = tuple([buffer.serial for buffer in changing])
        if key not in self._recorded:
            if len(self._recorded) == _REMEMBERED_BINDINGS:
                del self._recorded[next(iter(self._recorded))]
            buffers = changing + [storage.on(self.gpu) for storage in self.weights]
            record = self.gpu.device.record
            self._recorded[key] = [record([self._command(part, buffers) for part in piece]) for piece in self._pieces]
        return self._recorded[key]

    def _command(self, part: Part, by_slot: list[Buffer]) -> Command:
        """Bound anew only if its own buffers have changed."""
        buffers = [by_slot[slot] for slot in self._slots[part.dispatch]]
        serials = [buffer.serial for buffer in buffers]
        if part not in self._commands or self._commands[part][0] != serials:
            pipeline, page = self._pipelines[self.kernels[part.dispatch].shader], self.gpu.page
            ranges = [
                Range(buffer.handle, offset, min(page, buffer.size - offset))
                for buffer, pages in zip(buffers, self._pages[part.dispatch], strict=True)
                for offset in range(0, pages * page, page)
            ]
            bind_group = self.gpu.device.bind(pipeline, [Range(self._uniforms.handle, *self._blocks[part]), *ranges])
            rows = ceil_div(len(part.groups), GRID_WIDTH)
            self._commands[part] = serials, Command(pipeline, bind_group, ceil_div(len(part.groups), rows), rows)
        return self._commands[part][1]
