"""A new user's first minute, in a clean environment outside the checkout. scripts/test-install runs these."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from scripts.build_wheel import ROOT, build_wheel
from scripts.conda_python import install_python

# As on Windows, where the console and the default encoding of files are seldom UTF-8.
NOT_UTF8 = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C"}


def run(folder: Path, *command: str | Path, **variables: str) -> str:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")} | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["3.11.*", "*"], ids=["oldest", "newest"])
def python(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install_python(tmp_path_factory.mktemp("python"), request.param)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs(python: Path, source: str, tmp_path: Path) -> None:
    requirement = build_wheel(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}"
    environment = tmp_path / "with space"
    programs = environment / ("Scripts" if os.name == "nt" else "bin")
    run(tmp_path, python, "-m", "venv", "--without-pip", environment)
    run(tmp_path, python, "-m", "pip", "--python", environment, "install", "--no-compile", requirement)

    printed = run(tmp_path, programs / "onnx-wgsl", "demo", **NOT_UTF8)
    print(run(tmp_path, python, "--version"), printed, sep="")
    ours, bicubic = map(float, re.findall(r"([\d.]+) dB", printed))
    assert ours > bicubic + 2
    with Image.open(tmp_path / "astronaut-2x.png") as written:
        assert written.size == (384, 384)
    assert "demo" in run(tmp_path, programs / "onnx-wgsl", "--help", **NOT_UTF8)
