"""What the wheel holds. scripts/test-install installs it."""

import ast
import zipfile

import pytest

from scripts.build_wheel import ROOT, build_wheel

UNIX_ONLY = {"fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


def test_it_is_pure_and_under_700_kb(wheel):
    assert wheel.name.endswith("-py3-none-any.whl")
    assert wheel.stat().st_size < 700_000


def test_it_has_every_file_of_the_package(wheel):
    sources = (path for path in (ROOT / "pkg").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("onnx_wgsl/")}
    assert packed == {f"onnx_wgsl/{path.relative_to(ROOT / 'pkg').as_posix()}" for path in sources}


def test_it_imports_nothing_that_windows_lacks():
    nodes = [node for path in (ROOT / "pkg").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert not imported & UNIX_ONLY
