"""The platform under a native Python: wgpu's adapters, downloads, and the user's cache folder."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from tempfile import TemporaryFile
from urllib.request import urlopen

import numpy as np

from ..cache import cache_folder
from ..dtypes import Array
from .native_adapters import adapters as adapters
from .native_adapters import open_device as open_device
from .protocol import Download, Progress
from .waiting import wait_for


class _Spooled:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()
        self.size = sum(map(self._file.write, pieces))
        self._file.flush()

    def read(self, offset: int, length: int) -> Array:
        with self._reading:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(length), np.uint8)


def _arriving(url: str, progress: Progress) -> Iterator[bytes]:
    done = 0
    try:
        with urlopen(url, timeout=60) as response:
            total = response.length
            while piece := response.read(1 << 20):
                yield piece
                progress(url, done := done + len(piece), total)
    except HTTPException as error:
        raise OSError(repr(error)) from error
    if done < (total or 0):
        raise OSError(f"the connection closed after {done:,} of {total:,} bytes")


async def fetch(url: str, progress: Progress) -> Download:
    return await wait_for(_Spooled, _arriving(url, progress))


def set_aside(data: bytes) -> Download | None:
    try:
        return _Spooled([data])
    except OSError:
        return None


def location(name: str) -> str:
    return str(cache_folder() / name)


async def recall(name: str) -> bytes | None:
    path = cache_folder() / name
    return path.read_bytes() if path.exists() else None


async def remember(name: str, data: bytes) -> None:
    cache_folder().mkdir(parents=True, exist_ok=True)
    staged = cache_folder() / f"{name}.{os.getpid()}"  # so that no reader finds half a file
    staged.write_bytes(data)
    staged.replace(cache_folder() / name)
