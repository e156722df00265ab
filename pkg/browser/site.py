"""Lay out Pyodide, the wheels and the worker as a static site that needs no CDN."""

import json
import shutil
from importlib import metadata
from pathlib import Path

from wheel.wheelfile import WheelFile

from . import downloads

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
