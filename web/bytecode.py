"""Compile a site's Python ahead of time with `pyodide py-compile`, which halves its start-up."""

import json
import subprocess
from pathlib import Path

from onnx_wgsl.browser.downloads import PYODIDE_PYTHON
from onnx_wgsl.cache import cache_folder
from scripts.conda_python import install_python, interpreter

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
    """Bytecode must come from Pyodide's own version of Python."""
    prefix = cache_folder() / f"pyodide-build-{PYODIDE_BUILD}-python-{PYODIDE_PYTHON}"
    python, complete = interpreter(prefix), prefix / "complete"
    if not complete.exists():
        print(f"Fetching Python {PYODIDE_PYTHON} and pyodide-build into {prefix}")
        install_python(prefix, f"{PYODIDE_PYTHON}.*")
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", f"pyodide-build=={PYODIDE_BUILD}"], check=True)
        complete.touch()
    return python
