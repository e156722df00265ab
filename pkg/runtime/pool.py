"""GPU buffers, kept for reuse."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from ..device.protocol import SHARED_OUTPUT, STORAGE, Device, Handle
from ..errors import DeviceError, LimitError
from ..layout import round_up

IDLE_BUDGET = 128 << 20
_GRANULE = 256  # also leaves room for kernels that write four elements at a time

_serials = count()


class Memory(NamedTuple):
    """Bytes of GPU memory."""

    held: int  # by sessions and Tensors, or idle
    idle: int  # kept for reuse
    peak: int  # the most that has been held


@dataclass
class _Tally:
    held: int = 0
    peak: int = 0


class Buffer:
    """A GPU buffer that frees itself when dropped."""

    def __init__(self, pool: "Pool", size: int, usage: int) -> None:
        self.handle: Handle = pool.device.create_buffer(size, usage)
        self.device, self.size, self.usage, self.serial = pool.device, size, usage, next(_serials)
        self._tally = pool.tally
        self._tally.held += size
        self._tally.peak = max(self._tally.peak, self._tally.held)

    def __lt__(self, other: "Buffer") -> bool:
        return self.serial < other.serial

    def __del__(self) -> None:
        if hasattr(self, "_tally"):
            self._tally.held -= self.size
            self.device.destroy(self.handle)


Shelves = dict[tuple[int, int], list[Buffer]]  # heaps by size and usage, least recently used first


def _total(shelves: Shelves) -> int:
    return sum(size * len(shelf) for (size, _), shelf in shelves.items())


@lru_cache(maxsize=4096)
def _size_class(nbytes: int, largest: int) -> int:
    """At most an eighth more than asked, so that nearby sizes share buffers."""
    size = round_up(max(nbytes, 1), max(_GRANULE, 1 << max(nbytes.bit_length() - 4, 0)))
    return size if size <= largest else round_up(nbytes, _GRANULE)


class Pool:
    """Lends buffers. One may come back while the GPU still uses it, since the queue runs in order.

    Equal requests get the same buffers run after run, which keeps recorded bind groups valid.
    """

    def __init__(self, device: Device, prepare: Callable[[Buffer], None] | None) -> None:
        self.device = device
        self._prepare = prepare
        self.tally = _Tally()
        self.largest = device.adapter.limits["maxBufferSize"] & -_GRANULE
        self._idle: Shelves = {}
        self._returned: deque[Buffer] = deque()
        # Buffers that a finalizer will give back. Unless held here, one in a garbage cycle would be finalized too.
        self.awaited: set[Buffer] = set()

    @property
    def held(self) -> int:
        """Bytes of GPU memory, in use or idle."""
        return self.tally.held

    @property
    def peak(self) -> int:
        return self.tally.peak

    def memory(self) -> Memory:
        return Memory(self.held, _total(self._shelves()), self.peak)

    def check_size(self, nbytes: int, owner: str = "") -> None:
        if nbytes > self.largest:
            raise LimitError(
                f"{owner}a tensor of {nbytes:,} bytes is larger than this adapter's limit of {self.largest:,} bytes "
                "for one buffer. Use a smaller batch or input."
            )

    def create(self, nbytes: int, usage: int = STORAGE) -> Buffer:
        """A buffer of its own for long-lived data."""
        self.check_size(nbytes)
        size = round_up(max(nbytes, 1), _GRANULE)
        try:
            buffer = Buffer(self, size, usage)
        except DeviceError as error:
            self.release()  # so that the next attempt has more room
            raise DeviceError(f"{size:,} bytes could not be added to the {self.held:,} in use: {error}") from error
        return self._prepared(buffer)

    def borrow(self, nbytes: int, usage: int = STORAGE) -> Buffer:
        size = _size_class(nbytes, self.largest)
        if shelf := self._shelves().get((size, usage)):
            return self._prepared(heappop(shelf))  # the oldest
        self.trim(IDLE_BUDGET)
        return self.create(size, usage)

    def give_back(self, buffer: Buffer) -> None:
        """Safe from any thread and from a finalizer."""
        self._returned.append(buffer)
        self.awaited.discard(buffer)

    def trim(self, budget: int = 0) -> None:
        """Free idle buffers, the longest unused first, until the rest fit in `budget` bytes."""
        shelves = self._shelves()
        idle = _total(shelves)
        for size, usage in list(shelves):
            if idle <= budget:
                break
            idle -= size * len(shelves.pop((size, usage)))

    def release(self) -> None:
        """Free all idle buffers. Safe from any thread and from a finalizer."""
        self._idle, self._returned = {}, deque()

    def _shelves(self) -> Shelves:
        """The idle buffers, with those that have just come back. `release` may replace both at any moment."""
        shelves, returned = self._idle, self._returned
        while returned:
            buffer = returned.popleft()
            key = buffer.size, buffer.usage
            shelves[key] = shelf = shelves.pop(key, [])
            heappush(shelf, buffer)
        return shelves

    def _prepared(self, buffer: Buffer) -> Buffer:
        if self._prepare and buffer.usage in (STORAGE, SHARED_OUTPUT):
            self._prepare(buffer)
        return buffer
