"""Race in Chromium, against onnxruntime-web: the host's half."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from onnx_wgsl.browser.downloads import npm_package
from onnx_wgsl.browser.site import build_site
from onnx_wgsl.browser.tab import Tab, open_tab

from .race import Race, Result
from .trial import Forfeit, Trial

ONNXRUNTIME_WEB = "1.31.1"
TIMEOUT_SECONDS = 3600


@contextmanager
def benchmark_tab() -> Iterator[Tab]:
    """A new browser that can import this package."""
    with TemporaryDirectory() as folder, open_tab(build_site(Path(folder))) as tab:
        for module in Path(__file__).parent.glob("*.py"):
            tab.write(f"benchmarks/{module.name}", module.read_bytes())
        yield tab


def published(tab: Tab, trial: Trial) -> Trial:
    """With a URL in place of the model's path."""
    if not isinstance(trial.model, Path):
        return trial
    return replace(trial, model=f"{tab.publish(trial.model.parent)}/{trial.model.name}")


def race_in_browser(race: Race) -> Result | Forfeit:
    with benchmark_tab() as tab:
        peer = tab.publish(npm_package("onnxruntime-web", ONNXRUNTIME_WEB) / "dist")
        race = replace(race, trial=published(tab, race.trial), stand_in=race.stand_in and published(tab, race.stand_in))
        return tab.call(_race_there, race, f"{peer}/ort.webgpu.min.mjs", timeout=TIMEOUT_SECONDS)


async def _race_there(race: "Race", peer_url: str) -> "Result | Forfeit":
    from benchmarks.in_browser import race_here

    return await race_here(race, peer_url)
