"""The bytes behind a tensor."""

import threading
from collections.abc import Hashable
from typing import TYPE_CHECKING, ClassVar

from ..dtypes import Array
from ..errors import InputError
from ..layout import ceil_div
from .faults import Verdict
from .gpu import Gpu
from .pool import Buffer

if TYPE_CHECKING:
    from ..kernels.steps import Step

HOST_LIMIT = 64 << 10  # bytes; larger data leaves the host once it is on the GPU


class Storage:
    """Bytes on the host or the GPU, or still to be computed by `writers`.

    A storage with none of these is a placeholder: it stands for an input while a plan is recorded.
    """

    __slots__ = (
        "__weakref__",
        "buffer",
        "constant",
        "gpu",
        "host",
        "nbytes",
        "repacked",
        "spent",
        "static",
        "verdicts",
        "writers",
    )

    _dropped: ClassVar[list[list["Step"]]] = []
    _dropping = threading.Lock()

    def __init__(self, nbytes: int, host: Array | None = None, *, constant: bool = False, static: bool = False) -> None:
        self.nbytes = nbytes
        self.host = host
        self.constant = constant  # the same in every run
        self.static = static  # a constant that stays on the host, where operators may read it
        self.spent = False
        self.gpu: Gpu | None = None
        self.buffer: Buffer | None = None
        self.writers: list[Step] = []
        self.verdicts: tuple[Verdict, ...] = ()
        self.repacked: dict[Hashable, Storage] = {}

    def pages(self, gpu: Gpu) -> int:
        """The bindings that it takes."""
        return max(ceil_div(self.nbytes, gpu.page), 1)

    def adopt(self, gpu: Gpu, buffer: Buffer, verdicts: tuple[Verdict, ...] = ()) -> None:
        self.gpu, self.buffer, self.verdicts, self.writers = gpu, buffer, verdicts, []
        if not self.constant:
            gpu.pool.awaited.add(buffer)

    def on(self, gpu: Gpu) -> Buffer:
        """The buffer with these bytes, uploaded on first use."""
        if self.buffer and self.buffer.device is gpu.device:
            return self.buffer
        if self.spent:
            raise InputError("this tensor was donated to a run, which has overwritten it")
        if self.buffer and self.host is None:
            raise InputError("this tensor is on another device: move it with Tensor(tensor.numpy())")
        buffer = gpu.pool.create(self.nbytes) if self.constant else gpu.pool.borrow(self.nbytes)
        if self.host is not None:
            gpu.queue.write(buffer, self.host)
        if self.nbytes > HOST_LIMIT and not self.static:
            self.host = None
        self.adopt(gpu, buffer)
        return buffer

    def surrender(self) -> None:
        """Let go of the buffer, which the caller now owns."""
        self.buffer, self.host, self.spent = None, None, True

    def __del__(self) -> None:
        if self.gpu and self.buffer and not self.constant:
            self.gpu.pool.give_back(self.buffer)
        if self.writers:
            self._drop_writers()

    def _drop_writers(self) -> None:
        """In a loop: a long chain of steps that freed one another would overflow a browser's stack."""
        self._dropped.append(self.writers)
        self.writers = []
        if self._dropping.acquire(blocking=False):
            try:
                while self._dropped:
                    self._dropped.pop()
            finally:
                self._dropping.release()
