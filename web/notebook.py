"""Build JupyterLite with the example notebook, and a Pyodide whose packages are all local."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from onnx_wgsl.browser import downloads
from onnx_wgsl.browser.site import PYODIDE_FILES
from onnx_wgsl.cache import cached

JUPYTERLITE = "0.8.8"  # Each release of its kernel suits one version of Pyodide.
COMM = "comm==0.2.3"  # The kernel needs it, and Pyodide's distribution lacks it.
NOTEBOOK = Path(__file__).parent.parent / "examples" / "notebook.ipynb"
PIP = (sys.executable, "-m", "pip", "--quiet")


def build_jupyterlite(folder: Path, wheel: Path) -> Path:
    """In the result, `%pip install onnx-wgsl` finds `wheel`."""
    with tempfile.TemporaryDirectory() as scratch:
        local_pyodide(Path(scratch, "static", "pyodide"))  # where JupyterLite looks for one
        options = {"output-dir": folder, "contents": NOTEBOOK, "piplite-wheels": wheel}
        flags = ["--no-sourcemaps", *(f"--{name}={path.absolute()}" for name, path in options.items())]
        downloads.run([_jupyterlite_python(), "-I", "-m", "jupyterlite_core", "build", *flags], Path(scratch))
    return folder


def local_pyodide(folder: Path) -> Path:
    """Pyodide with micropip, IPython and this package's dependencies in its lock file, as its CDN has them."""
    folder.mkdir(parents=True)
    for name in PYODIDE_FILES:
        shutil.copy(downloads.pyodide() / name, folder)
    lock = json.loads((folder / "pyodide-lock.json").read_bytes())
    known, lock["packages"] = lock["packages"], {}
    for wheel in (*downloads.pyodide_wheels(), *_kernel_wheels(known)):
        shutil.copy(wheel, folder)
        spelled, version, *_ = wheel.name.split("-")
        name = _canonical(spelled)
        unlisted = known["micropip"] | {"name": name, "imports": [name], "depends": []}
        file = {"version": version, "file_name": wheel.name, "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest()}
        lock["packages"][name] = known.get(name, unlisted) | file
    (folder / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
    return folder


def _canonical(name: str) -> str:
    return name.lower().replace("_", "-")


def _kernel_wheels(known: dict[str, Any]) -> list[Path]:
    def pins(*names: str) -> Iterator[str]:
        for name in map(_canonical, names):
            yield f"{name}=={known[name]['version']}"
            yield from pins(*known[name]["depends"])

    def fetch(folder: Path) -> None:
        download = [*PIP, "download", "--no-deps", "--only-binary=:all:", *downloads.PYODIDE_TARGET]
        downloads.run([*download, "--dest", folder, COMM, *set(pins("micropip", "ipython", "jedi"))])

    return sorted(cached(f"kernel-wheels-{downloads.PYODIDE}", fetch).glob("*.whl"))


def _jupyterlite_python() -> Path:
    """It has an environment of its own, because it bundles every extension that it finds in one."""
    python = "Scripts/python.exe" if os.name == "nt" else "bin/python"

    def install(folder: Path) -> None:
        venv.create(folder, symlinks=os.name != "nt")
        wanted = [f"jupyterlite-core[contents]=={JUPYTERLITE}", f"jupyterlite-pyodide-kernel=={JUPYTERLITE}"]
        downloads.run([*PIP, "--python", folder / python, "install", *wanted])

    return cached(f"jupyterlite-{JUPYTERLITE}", install) / python
