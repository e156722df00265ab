"""On Linux without a GPU, print the path of a current software Vulkan driver, fetching it the first time.

Distributions ship old builds of lavapipe: Debian 12's is several times slower, and ONNX Runtime does not start on it.
"""

import asyncio
import sys
from pathlib import Path

import rattler
import wgpu

from onnx_wgsl.cache import cache_folder

PREFIX = cache_folder() / "lavapipe"


def has_gpu() -> bool:
    return any(adapter.info["adapter_type"] != "CPU" for adapter in wgpu.gpu.enumerate_adapters_sync())


def manifest() -> Path | None:
    return next(PREFIX.glob("share/vulkan/icd.d/lvp_icd*.json"), None)


async def fetch() -> None:
    print(f"setup: no GPU found; fetching lavapipe from conda-forge into {PREFIX}", file=sys.stderr)
    system = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["mesa-lavapipe>=26"], virtual_packages=system)
    await rattler.install(packages, PREFIX, show_progress=False)


if __name__ == "__main__" and not has_gpu():
    if not manifest():
        asyncio.run(fetch())
    print(manifest())
