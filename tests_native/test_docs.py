"""The Python in the README and the docs runs. tests_browser/test_embedding.py runs that of docs/browser.md."""

import subprocess
import sys

import onnx
import pytest

from tests_native import samples
from tests_native.models import model, normal

PAGES = [page for page in samples.PAGES if page != samples.BROWSER_PAGE and samples.samples(page)]
CLASSIFIER = """(float[batch, 3, height, width] x) => (float[batch, 10] y) {
    edges = Conv<strides = [4, 4]>(x, filters)
    active = Relu(edges)
    pooled = GlobalAveragePool(active)
    features = Flatten(pooled)
    y = MatMul(features, classes)
}"""


def run(page, folder):
    """In a process of its own, since samples register operators and change settings."""
    return subprocess.run([sys.executable, "-P", samples.__file__, page], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_samples_run(page, tmp_path):
    onnx.save(model(CLASSIFIER, filters=normal(8, 3, 3, 3), classes=normal(8, 10)), tmp_path / "model.onnx")
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_wrong_sample_is_reported_by_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nimport asyncio\n```\n\n```python\nassert await asyncio.sleep(0, False)\n```\n")
    assert 'page.md", line 6' in run(page, tmp_path).stderr
