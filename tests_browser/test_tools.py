"""Profiling and tuning under Pyodide, and the site that `onnx-wgsl web` writes."""

import subprocess
import sys

import numpy as np
import onnx
from playwright.sync_api import sync_playwright

from onnx_wgsl.browser.launchers import playwright_options
from onnx_wgsl.browser.server import serve
from tests_native.models import model, normal

W = normal(64, 8, seed=1)
LAYER = model("(float[n, 64] x) => (float[n, 8] y) { [layer] y = MatMul(x, w) }", w=W)

SCRIPT = """
import numpy as np
import onnx_wgsl as ow
from helper import NAME

session = await ow.InferenceSession.create("models/my layer.onnx")
(y,) = await session.run_async(None, {"x": np.ones((1, 64), np.float32)})
np.save("y.npy", y)
print(NAME, y.shape)
raise ValueError("on purpose")
"""


def test_profile_and_inspect(tab):
    async def look(source, x):
        import onnx_wgsl as ow

        session = await ow.InferenceSession.create(source)
        profile = await ow.tools.profile_async(session, {"x": x}, runs=2)
        found = await ow.tools.inspect_async(source, {"x": x})
        return profile.to_dict(), "timestamp-query" in session.gpu.adapter.features, found.nodes[0].place

    profile, has_timestamps, place = tab.call(look, LAYER.SerializeToString(), normal(2000, 64))
    assert profile["method"] == ("timestamps" if has_timestamps else "submissions")
    assert [(it["nodes"], it["multiply_adds"]) for it in profile["kernels"]] == [(["MatMul 'layer'"], 2000 * 64 * 8)]
    assert min(profile["seconds"], *profile["ceilings"].values()) > 0
    assert place == "gpu"


def test_tuning_is_kept_where_a_worker_finds_it(tab):
    async def tune(source, x):
        import js

        import onnx_wgsl as ow
        from onnx_wgsl.runtime import store

        gpu = await ow.connect()
        earlier = {"another product": store.Choice(gpu.schedule.tiles[0], 8)}
        ow.tools.tuning.TILES_TRIED = 2
        try:
            await store.save(gpu, earlier)
            (outcome,) = (await ow.tools.tune_async(source, {"x": x})).outcomes
            return outcome.tried > 1, outcome.rejected, await store.load(gpu) == earlier | gpu.tuned
        finally:
            gpu.tuned = {}
            await js.caches.delete("onnx-wgsl-tuning")

    assert tab.call(tune, LAYER.SerializeToString(), normal(5, 64)) == (True, [], True)


def test_a_scripts_site_shows_what_it_prints_and_writes(tmp_path):
    (tmp_path / "models").mkdir()
    onnx.save(LAYER, tmp_path / "models" / "my layer.onnx")
    (tmp_path / "models" / ".token").write_text("private")
    (tmp_path / "a&b.py").write_text(SCRIPT)
    (tmp_path / "helper.py").write_text("NAME = '<b>layer</b>'")
    command = [sys.executable, "-c", "from onnx_wgsl.cli import main; main()", "web", "a&b.py", ".", "--no-serve"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert not list((tmp_path / "site").rglob(".token"))
    assert "--force" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    with serve(tmp_path / "site") as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(**playwright_options()).new_page()
        page.goto(url)
        page.wait_for_selector("#status.failed, #status.passed", timeout=300_000)
        assert page.title() == "a&b"
        assert "<b>layer</b> (1, 8)" in page.inner_text("#output")
        assert "ValueError: on purpose" in page.inner_text("#output")
        with page.expect_download() as download:
            page.click("text=y.npy")
        np.testing.assert_allclose(np.load(download.value.path()), W.sum(0)[None], atol=1e-4)
