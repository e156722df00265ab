"""The user's cache folder, for downloads and for what `tune` finds."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "onnx-wgsl"


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, which `fill` writes the first time."""
    cache = cache_folder()
    folder = cache / name
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # Filled aside and then renamed, so that an interrupted download never looks complete.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            staged = Path(scratch, name)
            staged.mkdir()
            fill(staged)
            if not folder.exists():  # Another process may have been quicker.
                staged.rename(folder)
    return folder
