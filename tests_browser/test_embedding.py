"""The built wheel in other people's pages: Pyodide with micropip, PyScript and JupyterLite, all from local files."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from onnx_wgsl import demo
from onnx_wgsl.browser.downloads import npm_package
from onnx_wgsl.browser.server import serve
from scripts.build_wheel import build_wheel
from tests_native.samples import BROWSER_PAGE, samples
from web.notebook import NOTEBOOK, build_jupyterlite

PYSCRIPT = "@pyscript/core", "0.7.31"
NO_JSPI = "delete WebAssembly.Suspending; delete WebAssembly.promising;"


@pytest.fixture(scope="module")
def url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """A site with the files that docs/browser.md names, served without isolation as most hosts do."""
    site = tmp_path_factory.mktemp("embedding")
    jupyter = build_jupyterlite(site / "jupyter", build_wheel(site))
    for worker in jupyter.rglob("co*.worker.*.js"):
        worker.write_bytes(NO_JSPI.encode() + worker.read_bytes())
    shutil.copy(demo.MODEL, site)
    for name, page in zip(("pyodide.html", "pyscript.html"), samples(BROWSER_PAGE, "html"), strict=True):
        (site / name).write_text(page, encoding="utf-8")
    files: dict[str, Path] = {"pyodide": jupyter / "static" / "pyodide", "pyscript": npm_package(*PYSCRIPT) / "dist"}
    with serve(site, files, isolated=False) as url:
        yield url


def test_micropip_installs_the_wheel_and_the_samples_run(page: Page, url: str) -> None:
    page.goto(f"{url}pyodide.html")
    expect(page.locator("output")).to_have_text("[0. 2.]")
    for sample in samples(BROWSER_PAGE):
        page.evaluate("async (code) => { await pyodide.runPythonAsync(code) }", sample)

    display = "from onnx_wgsl.printing import *; tensor_with_values(ow.ops.Neg(np.float32([3])))"
    assert page.evaluate("(code) => pyodide.runPythonAsync(code)", display).endswith("[-3.]")


def test_pyscript(page: Page, url: str) -> None:
    page.goto(f"{url}pyscript.html")
    expect(page.get_by_text("[0. 2.]", exact=True)).to_be_visible()


def test_the_notebook_runs_in_jupyterlite_without_jspi(page: Page, url: str) -> None:
    count = sum(cell["cell_type"] == "code" for cell in json.loads(NOTEBOOK.read_bytes())["cells"])
    page.goto(f"{url}jupyter/notebooks/index.html?path={NOTEBOOK.name}")
    page.set_viewport_size({"width": 1000, "height": 2400})  # Cells out of view are not drawn.
    expect(page.get_by_text("Python (Pyodide)").first).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    outputs = page.locator(".jp-OutputArea-output")
    expect(outputs.filter(has_text=re.compile("@compute|Traceback"))).to_have_count(1)

    shown = "\n".join(outputs.all_inner_texts())
    assert "Traceback" not in shown
    expect(page.locator(".jp-CodeCell .jp-InputPrompt").last).to_have_text(f"[{count}]:")
    assert "Tensor(shape=(2, 3), dtype=float32)\nRead its values with `await tensor.numpy_async()`." in shown
    assert "[ 0., 50.,  0.]" in shown
    assert "Shape (1, 3, 64, 64), grey level 0.5" in shown
    expect(outputs.get_by_role("row").first).to_have_text("Inputpictureuint8[batch, 3, height, width]")
