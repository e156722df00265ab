"""Remembers where a model came from, so that a session can be pickled without holding its weights on the host."""

import os
from pathlib import Path

from ..device import platform
from ..device.protocol import Download
from ..errors import Error
from .sources import Source, is_url

SMALL = 1 << 20  # bytes; a model up to this size is simply kept


class Origin:
    """A path or a URL if there is one. Otherwise the model's bytes, which wait on a disk if they are many."""

    def __init__(self, source: Source) -> None:
        self._kept: str | bytes | Download | None = None
        if isinstance(source, str | os.PathLike):
            self._kept = str(source if is_url(source) else Path(source).absolute())
        elif isinstance(source, bytes | bytearray | memoryview):
            self._kept = bytes(source) if len(source) <= SMALL else platform().set_aside(bytes(source))

    def source(self) -> str | bytes:
        if self._kept is None:
            raise Error("this session cannot be pickled: no disk could hold its bytes. Open the model by its path.")
        return self._kept if isinstance(self._kept, str | bytes) else self._kept.read(0, self._kept.size).tobytes()
