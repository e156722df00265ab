"""Real models, downloaded or exported once into the user's cache."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import hf_hub_download

from onnx_wgsl.cache import cached

from . import Weights

ROOT = Path(__file__).parents[2]


def downloaded(repository: str, file: str) -> Callable[[Weights], Path]:
    return lambda _: Path(hf_hub_download(repository, file))


def exported(name: str, file: str = "model.onnx") -> Callable[[Weights], Path]:
    return lambda _: exported_folder(name) / file


def exported_folder(name: str) -> Path:
    """What the function `name` in benchmarks/export.py writes."""

    def export(folder: Path) -> None:
        environment = os.environ | {"PYTHONPATH": str(cached("exporters", _install_exporters))}
        _python("benchmarks.export", name, str(folder), environment=environment)

    return cached(f"model-{name}", export)


def _install_exporters(folder: Path) -> None:
    _python("pip", "install", "--quiet", "--group", "export", "--target", str(folder))


def _python(module: str, *arguments: str, environment: dict[str, str] | None = None) -> None:
    """Standard output is kept for the reports."""
    subprocess.run([sys.executable, "-m", module, *arguments], cwd=ROOT, env=environment, stdout=sys.stderr, check=True)
