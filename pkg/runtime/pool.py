"""GPU buffers, kept for reuse."""

from collections import deque
from collections.abc import Callable
from itertools import count

from ..device.protocol import STORAGE, Device, Handle
from ..errors import LimitError
from ..layout import round_up

IDLE_BUDGET = 128 << 20
_GRANULE = 256  # also leaves room for kernels that write four elements at a time

_serials = count()


class Buffer:
    """A GPU buffer that frees itself when dropped."""

    def __init__(self, pool: "Pool", size: int, usage: int) -> None:
        self.handle: Handle = pool.device.create_buffer(size, usage)
        self.device, self.size, self.usage, self.serial = pool.device, size, usage, next(_serials)
        self._sizes = pool.sizes
        self._sizes[self.serial] = size

    def __del__(self) -> None:
        if hasattr(self, "_sizes"):
            del self._sizes[self.serial]
            self.device.destroy(self.handle)


class Pool:
    """Lends buffers. One may come back while the GPU still uses it, since the queue runs in order.

    Equal requests get the same buffers run after run, which keeps recorded bind groups valid.
    """

    def __init__(self, device: Device, prepare: Callable[[Buffer], None] | None) -> None:
        self.device = device
        self._prepare = prepare
        self.sizes: dict[int, int] = {}
        self.peak = 0
        self.largest = device.adapter.limits["maxBufferSize"] & -_GRANULE
        self._idle: dict[tuple[int, int], list[Buffer]] = {}  # by size and usage, least recently used first
        self._returned: deque[Buffer] = deque()
        # Buffers that a finalizer will give back. Unless held here, one in a garbage cycle would be finalized too.
        self.awaited: set[Buffer] = set()

    @property
    def held(self) -> int:
        """Bytes of GPU memory, in use or idle."""
        return sum(self.sizes.copy().values())

    def check_size(self, nbytes: int, owner: str = "") -> None:
        if nbytes > self.largest:
            raise LimitError(
                f"{owner}a tensor of {nbytes:,} bytes is larger than this adapter's limit of {self.largest:,} bytes "
                "for one buffer. Use a smaller batch or input."
            )

    def create(self, nbytes: int, usage: int = STORAGE) -> Buffer:
        """A buffer of its own for long-lived data."""
        self.check_size(nbytes)
        buffer = Buffer(self, round_up(max(nbytes, 1), _GRANULE), usage)
        self.peak = max(self.peak, self.held)
        return self._prepared(buffer)

    def borrow(self, nbytes: int, usage: int = STORAGE) -> Buffer:
        self._shelve_returned()
        size = self._size_class(nbytes)
        shelf = self._idle.get((size, usage))
        if shelf:
            oldest = min(shelf, key=lambda buffer: buffer.serial)
            shelf.remove(oldest)
            return self._prepared(oldest)
        self.trim(IDLE_BUDGET)
        return self.create(size, usage)

    def give_back(self, buffer: Buffer) -> None:
        """Safe from any thread and from a finalizer."""
        self._returned.append(buffer)
        self.awaited.discard(buffer)

    def trim(self, budget: int = 0) -> None:
        """Free idle buffers, the longest unused first, until the rest fit in `budget` bytes."""
        self._shelve_returned()
        idle = sum(size * len(shelf) for (size, _), shelf in self._idle.items())
        for size, usage in list(self._idle):
            if idle <= budget:
                break
            idle -= size * len(self._idle.pop((size, usage)))

    def _shelve_returned(self) -> None:
        while self._returned:
            buffer = self._returned.popleft()
            key = buffer.size, buffer.usage
            self._idle[key] = [*self._idle.pop(key, ()), buffer]

    def _size_class(self, nbytes: int) -> int:
        """At most an eighth more than asked, so that nearby sizes share buffers."""
        size = round_up(max(nbytes, 1), max(_GRANULE, 1 << max(nbytes.bit_length() - 4, 0)))
        return size if size <= self.largest else round_up(nbytes, _GRANULE)

    def _prepared(self, buffer: Buffer) -> Buffer:
        if self._prepare and buffer.usage == STORAGE:
            self._prepare(buffer)
        return buffer
