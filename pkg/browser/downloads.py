"""Fetch the browser's dependencies once, with npm and pip, so that the user's registry settings apply."""

import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path

from ..cache import cached
from ..errors import Error

PYODIDE = "314.0.8"
PYODIDE_PYTHON = "3.14"
PYODIDE_TARGET = ("--python-version", PYODIDE_PYTHON, "--platform", "pyemscripten_2026_0_wasm32")
WHEELS = ("jinja2==3.1.6", "numpy==2.6.0", "protobuf==7.37.1")
MARKUPSAFE = "markupsafe==3.0.4"


def npm_package(name: str, version: str) -> Path:
    """The folder of an npm package, unpacked without its dependencies and without running its scripts."""

    def fetch(folder: Path) -> None:
        if not (npm := shutil.which("npm")):
            raise Error(f"npm is needed to download {name}. Install Node.js, which includes it.")
        run([npm, "pack", f"{name}@{version}", "--pack-destination", folder])
        (tarball,) = folder.iterdir()
        with tarfile.open(tarball) as archive:
            archive.extractall(folder, filter="data")
        tarball.unlink()

    return cached(f"{name.replace('/', '-')}-{version}", fetch) / "package"


def pyodide() -> Path:
    return npm_package("pyodide", PYODIDE)


def pyodide_wheels() -> list[Path]:
    """What the package imports in a browser."""

    def fetch(folder: Path) -> None:
        pip = [sys.executable, "-m", "pip"]
        run([*pip, "download", "--no-deps", "--only-binary=:all:", *PYODIDE_TARGET, "--dest", folder, *WHEELS])
        # MarkupSafe publishes no wheel for WebAssembly, but it builds a pure one when its compiler fails.
        build = [*pip, "wheel", "--no-deps", "--no-binary=markupsafe", "--no-cache-dir"]
        run([*build, "--wheel-dir", folder, MARKUPSAFE], CC="false")

    versions = "-".join(pin.partition("==")[2] for pin in (*WHEELS, MARKUPSAFE))
    return sorted(cached(f"pyodide-wheels-{versions}", fetch).glob("*.whl"))


def run(command: Sequence[str | Path], folder: Path | None = None, **environment: str) -> None:
    """Run a tool, and show what it printed only if it fails."""
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise Error(f"`{' '.join(map(str, command))}` failed:\n{done.stderr.strip()}")
