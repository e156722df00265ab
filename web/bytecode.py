"""Compile a site's Python ahead of time with `pyodide py-compile`, which halves its start-up."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import rattler

from onnx_wgsl.browser.downloads import PYODIDE_PYTHON
from onnx_wgsl.cache import cache_folder

PYODIDE_BUILD = "0.39.2"


def precompile(site: Path) -> None:
    listing = site / "wheels.json"
    wheels: list[str] = json.loads(listing.read_bytes())
    python = _compiler()
    for archive in (*wheels, "pyodide/python_stdlib.zip"):
        subprocess.run([python, "-I", "-m", "pyodide_cli", "py-compile", "--silent", site / archive], check=True)
    tag = f"-cp{PYODIDE_PYTHON.replace('.', '')}-"  # A compiled wheel is renamed for the one version that it suits.
    listing.write_text(json.dumps([wheel.replace("-py3-", tag) for wheel in wheels]), encoding="utf-8")


def _compiler() -> Path:
    """Bytecode must come from Pyodide's own version of Python, which conda-forge has for every platform."""
    prefix = cache_folder() / f"pyodide-build-{PYODIDE_BUILD}-python-{PYODIDE_PYTHON}"
    python, complete = prefix / ("python.exe" if os.name == "nt" else "bin/python"), prefix / "complete"
    if not complete.exists():
        print(f"Fetching Python {PYODIDE_PYTHON} and pyodide-build into {prefix}")
        asyncio.run(_install_python(prefix))
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", f"pyodide-build=={PYODIDE_BUILD}"], check=True)
        complete.touch()
    return python


async def _install_python(prefix: Path) -> None:
    wanted = [f"python={PYODIDE_PYTHON}", "pip"]
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, show_progress=False)
