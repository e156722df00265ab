"""The order and pace at which work goes to the device."""

import time
from collections.abc import Sequence

import numpy as np

from ..device.protocol import Device, Handle, Range
from ..dtypes import Array
from .pool import Buffer

STAGING_BUDGET = 16 << 20  # WebGPU keeps a copy of written data until the next submission
_LEAST_WORK = 1 << 24  # what any commands count as, so that tiny ones cannot pile up without end
_SLIGHT = 1 / 4096  # of a piece: work that takes less time than a submission does
_MOST_HELD = 16
_SHORT_WAIT, _LONG_WAIT = 0.15, 1.0  # seconds
_GARBAGE = 0x7FC5A5A5  # a NaN


class Queue:
    """The newest commands are held back, so that a readback can join them. Slight ones wait for more of their kind."""

    def __init__(self, device: Device, piece: int) -> None:
        self._device = device
        self._held: list[tuple[Handle, object]] = []
        self._held_work = 0
        self._written = 0
        self._backlog = 0
        self._piece = self._allowance = piece

    def write(self, buffer: Buffer, data: Array) -> None:
        if self._held or self._written > STAGING_BUDGET:
            self._submit()
        whole = len(data) & ~3
        if whole:
            self._device.write(buffer.handle, 0, data[:whole])
        if whole < len(data):
            self._device.write(buffer.handle, whole, np.resize(data[whole:], 4))
        self._written += len(data)

    def poison(self, buffer: Buffer) -> None:
        self.write(buffer, np.full(buffer.size // 4, _GARBAGE, np.uint32).view(np.uint8))

    def enqueue(self, recorded: Handle, work: int, resources: object) -> None:
        """`resources` are kept alive until the commands are submitted."""
        self.start()
        self._held.append((recorded, resources))
        self._held_work += work
        self._backlog += max(work, _LEAST_WORK)

    def start(self) -> None:
        """Submit what is held, if it is worth a submission."""
        if self._held_work > _SLIGHT * self._piece or len(self._held) == _MOST_HELD:
            self._submit()

    def flush(self) -> None:
        if self._held:
            self._submit()

    def send(self, copies: Sequence[Range] = (), staging: Handle = None) -> None:
        """Submit what is held, and then these copies. The caller waits for the last of that, and so for all work."""
        self._submit(copies, staging)
        self._backlog = 0

    @property
    def is_ahead(self) -> bool:
        """Whether so much work is queued that an interrupt or a cancellation would come too late to stop it."""
        return self._backlog >= self._allowance

    async def catch_up(self) -> None:
        """Wait for the submitted work, and learn how much of it this GPU does in about half a second."""
        self._backlog = 0
        start = time.monotonic()
        await self._device.drain()
        waited = time.monotonic() - start
        if waited < _SHORT_WAIT:
            self._allowance = min(self._allowance * 2, self._piece << 10)
        elif waited > _LONG_WAIT:
            self._allowance = max(self._allowance // 4, self._piece)

    def _submit(self, copies: Sequence[Range] = (), staging: Handle = None) -> None:
        held, self._held, self._held_work, self._written = self._held, [], 0, 0
        self._device.submit([recorded for recorded, _ in held], copies, staging)
