"""Race in Chromium, against onnxruntime-web: the host's half."""

from pathlib import Path
from tempfile import TemporaryDirectory

from onnx_wgsl.browser.downloads import npm_package
from onnx_wgsl.browser.site import build_site
from onnx_wgsl.browser.tab import open_tab

from .race import Race, Result

ONNXRUNTIME_WEB = "1.31.1"
TIMEOUT_SECONDS = 3600


def race_in_browser(race: Race) -> Result:
    with TemporaryDirectory() as folder, open_tab(build_site(Path(folder))) as tab:
        for module in Path(__file__).parent.glob("*.py"):
            tab.write(f"benchmarks/{module.name}", module.read_bytes())
        peer = tab.publish(npm_package("onnxruntime-web", ONNXRUNTIME_WEB) / "dist")
        return tab.call(_race_there, race, f"{peer}/ort.webgpu.min.mjs", timeout=TIMEOUT_SECONDS)


async def _race_there(race: "Race", peer_url: str) -> "Result":
    from benchmarks.in_browser import race_here

    return await race_here(race, peer_url)
