"""WebGPU on this platform: wgpu-py natively, `navigator.gpu` under Pyodide. No other code knows which."""

import sys
from importlib import import_module
from typing import Protocol, cast

from .protocol import Adapter, Device, Download, Progress


class Platform(Protocol):
    """The functions of `native` and `browser`."""

    async def adapters(self) -> list[Adapter]:
        """The adapters on offer, best first."""

    async def open_device(self, choice: str | None, baseline: bool) -> Device: ...

    async def fetch(self, url: str, progress: Progress) -> Download:
        """Raises OSError on a failure."""

    def set_aside(self, data: bytes) -> Download | None:
        """A copy that takes no memory, where this platform has a disk with room for it."""

    async def remember(self, name: str, data: bytes) -> None:
        """Keep a small file for later runs of the program. Raises OSError on a failure."""

    async def recall(self, name: str) -> bytes | None: ...

    def location(self, name: str) -> str:
        """Where that file is, in words for a user."""


def platform() -> Platform:
    """Imported on first use, because loading wgpu takes a while."""
    return cast(Platform, import_module(".browser" if sys.platform == "emscripten" else ".native", __name__))
