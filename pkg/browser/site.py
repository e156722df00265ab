"""Lay out Pyodide, the wheels and the worker as a static site that needs no CDN."""

import json
import os
import shutil
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from jinja2 import Template
from wheel.wheelfile import WheelFile

from ..errors import require
from . import downloads
from .script import FILES, LISTING

PACKAGE = Path(__file__).parents[1]
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
WHEEL_INFO = "Wheel-Version: 1.0\nGenerator: onnx-wgsl\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_site(folder: Path) -> Path:
    """Fill `folder`, and return it. A page there starts Python with `new Worker("worker.js?main=MODULE")`."""
    shutil.copytree(Path(__file__).with_name("static"), folder, dirs_exist_ok=True)
    for subfolder in ("pyodide", "wheels"):
        (folder / subfolder).mkdir(exist_ok=True)
    for name in PYODIDE_FILES:
        shutil.copyfile(downloads.pyodide() / name, folder / "pyodide" / name)
    wheels = [Path(shutil.copy(wheel, folder / "wheels")) for wheel in downloads.pyodide_wheels()]
    wheels.append(_own_wheel(folder / "wheels"))
    (folder / "wheels.json").write_text(json.dumps([f"wheels/{wheel.name}" for wheel in wheels]), encoding="utf-8")
    return folder


def build_script_site(folder: Path, script: Path, files: Sequence[Path]) -> Path:
    """A site whose index.html runs `script`, in a working folder that holds `files`."""
    named = _by_name([script, *files], folder)
    build_site(folder)
    for name, file in named.items():
        (folder / FILES / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / FILES / name)
    (folder / LISTING).write_text(json.dumps(list(named)), encoding="utf-8")
    page = Template(Path(__file__).with_name("script.html").read_text("utf-8"), autoescape=True)
    (folder / "index.html").write_text(page.render(title=script.stem), encoding="utf-8")
    return folder


def _by_name(paths: Sequence[Path], site: Path) -> dict[str, Path]:
    """Each keeps its place beside the first, or else goes by its own name. A folder's hidden files stay private."""
    home = Path(os.path.abspath(paths[0])).parent  # noqa: PTH100 - `resolve` would lose the name of a link
    named: dict[str, Path] = {}
    for path in (Path(os.path.abspath(it)) for it in paths):  # noqa: PTH100
        require(path.exists(), f"there is no file or folder {path}")
        root = home if path.is_relative_to(home) else path.parent
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            hidden = any(part.startswith((".", "__pycache__")) for part in file.relative_to(path).parts)
            if file.is_file() and not hidden and not file.resolve().is_relative_to(site.resolve()):
                name = file.relative_to(root).as_posix()
                require(named.setdefault(name, file) == file, f"{named[name]} and {file} would both be called {name}")
    require(paths[0].name in named, f"the script must lie outside the site's folder, {site}")
    return named


def _own_wheel(folder: Path) -> Path:
    """Pack the files that this process imported, so that the browser runs the same code, with or without a checkout."""
    distribution = metadata.distribution("onnx-wgsl")
    path = folder / f"onnx_wgsl-{distribution.version}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        for file in sorted(PACKAGE.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                wheel.write(str(file), f"onnx_wgsl/{file.relative_to(PACKAGE).as_posix()}")
        wheel.writestr(f"{wheel.dist_info_path}/METADATA", str(distribution.metadata))
        wheel.writestr(f"{wheel.dist_info_path}/WHEEL", WHEEL_INFO)
    return path
