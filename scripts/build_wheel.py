"""Build the wheel as a release does, but from a copy, so that no earlier build in the checkout can leak into it."""

import shutil
import sys
import tempfile
from pathlib import Path

from onnx_wgsl.browser.downloads import run

ROOT = Path(__file__).parent.parent


def copy_sources(folder: Path) -> Path:
    shutil.copytree(ROOT / "pkg", folder / "pkg", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def build_wheel(folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as sources:
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", str(folder.absolute())]
        run(command, copy_sources(Path(sources)))
    return max(folder.glob("onnx_wgsl-*.whl"), key=lambda path: path.stat().st_mtime)
