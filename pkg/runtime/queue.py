"""The order and pace at which work goes to the device."""

import time
from collections.abc import Sequence

import numpy as np

from ..device.protocol import Device, Handle, Range
from ..dtypes import Array
from .pool import Buffer

STAGING_BUDGET = 16 << 20  # WebGPU keeps a copy of written data until the next submission
_SUBMISSION_WORK = 1 << 24  # what any submission counts as, so that tiny ones cannot pile up without end
_SHORT_WAIT, _LONG_WAIT = 0.15, 1.0  # seconds
_GARBAGE = 0x7FC5A5A5  # a NaN


class Queue:
    """The newest commands are held back until something else needs the queue, so that a readback can join them."""

    def __init__(self, device: Device, piece: int) -> None:
        self._device = device
        self._held: tuple[Handle, object] | None = None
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
        self.flush()
        self._held = recorded, resources
        self._backlog += max(work, _SUBMISSION_WORK)

    def flush(self) -> None:
        if self._held:
            self._submit()

    def copy(self, ranges: Sequence[Range], staging: Buffer) -> None:
        """The caller waits for the copy, and so for all work before it."""
        self._submit(ranges, staging.handle)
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
        held, self._held, self._written = self._held, None, 0
        self._device.submit(held and held[0], copies, staging)
