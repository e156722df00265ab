"""Any version of Python from conda-forge, which has them for every platform."""

import asyncio
import os
from pathlib import Path

import rattler


def interpreter(prefix: Path) -> Path:
    return prefix / ("python.exe" if os.name == "nt" else "bin/python")


def install_python(prefix: Path, version: str) -> Path:
    """`version` is a pattern such as "3.11.*". The newest that matches is installed."""

    async def install() -> None:
        wanted = [f"python {version}", "pip"]
        packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(packages, prefix, show_progress=False)

    asyncio.run(install())
    return interpreter(prefix)
